import itertools
import json
import shutil
from pathlib import Path

import pytest

from svlib import equal_error_rate
from svlib.cli.main import main
from svlib.corpora import SAMPLE

SPEAKERS = ("dr1-fvmh0", "dr1-mcpm0", "dr2-faem0")


@pytest.fixture(autouse=True)
def enter_directory(tmp_path, monkeypatch):
    """Work beside a VoxCeleb-style list and two Kaldi-style score files."""
    monkeypatch.chdir(tmp_path)
    pairs = list(itertools.product(SPEAKERS, SPEAKERS))
    Path("key").write_text("".join(f"{int(a == b)} {a}/sa1.flac {b}/sa2.flac\n" for a, b in pairs))
    for name, scores in (("a", [5, 0, 1, 2, 6, 4, -1, -2, 3]), ("_$\\b$", range(9))):
        rows = zip(pairs, scores, strict=True)
        Path(name).write_text("".join(f"{a}-sa1 {b}-sa2 {score}\n" for (a, b), score in rows))


def test_score_writes_file_that_metrics_reads(capsys):
    for _ in range(2):  # the second run replaces the first one's output
        assert main(["score", "key", "--audio", str(SAMPLE), "--output", "out.tsv"]) == 0
    assert "9 scores of fusion" in capsys.readouterr().out
    header, *rows = (line.split("\t") for line in Path("out.tsv").read_text().splitlines())
    assert header == ["model", "test", "score", "label"]
    assert [row[:2] for row in rows] == [
        line.split()[1:] for line in Path("key").read_text().splitlines()
    ]
    assert main(["metrics", "out.tsv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["eer"] == 0


@pytest.mark.parametrize("output", ["key", "recording.flac", "absent/out.tsv", "."])
def test_score_rejects_unsafe_output(output, capsys):
    shutil.copy(SAMPLE / SPEAKERS[0] / "sa1.flac", "recording.flac")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["score", "key", "--audio", str(SAMPLE), "--output", output]) == 2
    assert output in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents


def test_metrics_json_worked_case(capsys):
    assert main(["metrics", "a", "--key", "key", "--prior", "0.5", "--json"]) == 0
    row = json.loads(capsys.readouterr().out)
    expected = {"eer": 1 / 6, "min_dcf": 1 / 6, "actual_dcf": 4 / 6, "threshold": 3, "speakers": 3}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert 0 < row["min_cllr"] < row["cllr"]


def test_metrics_against_compares_and_plots(capsys):
    arguments = ["metrics", "a", "--key", "key", "--against", "_$\\b$"]
    assert main([*arguments, "--json", "--plot", "det.svg"]) == 0
    expected = 1 / 6 - equal_error_rate([0, 4, 8], [1, 2, 3, 5, 6, 7])
    assert json.loads(capsys.readouterr().out)["difference"]["eer"] == pytest.approx(expected)
    assert "_$\\b$: EER" in Path("det.svg").read_text()
    assert main(arguments) == 0
    assert "First minus second" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--prior", "1"], "prior must be a number in (0, 1)"),
        (["--false-accept-rate", "5"], "false_accept_rate must be a number in [0, 1]"),
        (["--plot", "a"], ".png, .pdf, .svg"),
        (["--plot", "key.png", "--key", "key.png"], "overwrite an input"),
        ([], "--key"),
    ],
)
def test_metrics_names_invalid_option(arguments, message, capsys):
    shutil.copy("key", "key.png")
    assert main(["metrics", "a", *arguments]) == 2
    assert message in capsys.readouterr().err
