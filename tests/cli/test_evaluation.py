import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from svlib import equal_error_rate
from svlib.cli.main import main

PLUGIN_SOURCE = """
import numpy as np
import svlib
from svlib.systems import System

class Incomplete(System):
    def features(self, recording):
        return svlib.mfcc(recording.signal()).mean(axis=0)

class MeanCepstrum(Incomplete):
    name = "mean-cepstrum"

    def enrol(self, speakers):
        return np.array([np.mean(group, axis=0) for group in speakers])

    def score(self, models, tests):
        return -np.linalg.norm(self.enrol(tests)[:, None] - models, axis=-1)

class Unrelated:
    features = enrol = score = print

def override_score(transform):
    def score(self, models, tests):
        return transform(MeanCepstrum.score(self, models, tests))
    return type("Faulty", (MeanCepstrum,), {"score": score})

def build_failing_class(error):
    def raise_error(scores):
        raise error
    return override_score(raise_error)

NanTargets = override_score(lambda scores: np.where(np.eye(len(scores)), np.nan, scores))
Infinite = override_score(lambda scores: scores - np.inf)
Flat = override_score(np.ravel)
MissingColumn = override_score(lambda scores: scores[:, 1:])
Ragged = override_score(lambda scores: [[1], [1, 2]])
Empty = override_score(lambda scores: None)
OutOfMemory = build_failing_class(MemoryError())
Dividing = build_failing_class(ZeroDivisionError("division by zero"))
Interrupted = build_failing_class(KeyboardInterrupt())
Exiting = build_failing_class(SystemExit(1))
"""


@pytest.fixture
def corpus_directory(copy_sample):
    return copy_sample()


@pytest.fixture
def plugin_directory(tmp_path, monkeypatch):
    directory = tmp_path / "plugins"
    directory.mkdir()
    (directory / "example_systems.py").write_text(PLUGIN_SOURCE)
    (directory / "unimportable_systems.py").write_text("import absent_dependency")
    monkeypatch.syspath_prepend(directory)
    yield directory
    sys.modules.pop("example_systems", None)


def assert_failure(arguments, message, capsys):
    assert main(["evaluate", *map(str, arguments)]) == 2
    output, errors = capsys.readouterr()
    assert not output
    assert message in errors
    assert "Traceback" not in errors


def test_evaluate_defaults_to_sample(capsys):
    assert main(["evaluate"]) == 0
    report = capsys.readouterr().out
    assert "TIMIT sample, 16 speakers" in report
    assert "16 target and 240 impostor trials" in report


def test_evaluate_json_and_score_file_describe_same_trials(copy_sample, tmp_path, capsys):
    directory, score_path = copy_sample("p{s}/{n}.flac", speakers=4), tmp_path / "scores.tsv"
    (directory / "p3/0.flac").unlink()
    options = ["--channel", "mismatch", "--protocol", "rotate", "--json"]
    assert main(["evaluate", str(directory), *options, "--scores", str(score_path)]) == 0
    summary, table = json.loads(capsys.readouterr().out), pd.read_csv(score_path, sep="\t")
    expected = {"system": "segment", "speakers": 3, "target_trials": 15, "impostor_trials": 30}
    assert summary.items() >= (expected | {"line": "simulated"}).items()
    assert list(summary["left_out"]) == ["p3"]
    is_target = table.label == "target"
    ranks = table.groupby("test").score.rank(method="max", ascending=False)
    assert summary["identification"] == pytest.approx((ranks[is_target] == 1).mean())
    for name, scores in (("eer", table.score), ("rank_eer", -ranks)):
        expected_eer = equal_error_rate(scores[is_target], scores[~is_target])
        assert summary[name] == pytest.approx(expected_eer)
        assert expected_eer > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--protocol", "sessions"], "two speakers"),
        (["--scores", "absent/scores.tsv"], "an existing directory"),
        (["--speakers", "test"], "full TIMIT"),
        (["--alpha", "4"], "'alpha'. Its settings: subset"),
        (["--system", "pfs", "--alpha", "0.5"], "alpha must be a number in [1, 64], got 0.5"),
        (["--system", "pfs", "--beta", "nan"], "beta must be a number in"),
        (["--system", "absent"], "system must be one of segment"),
    ],
)
def test_evaluate_rejects_invalid_option(options, message, capsys):
    assert_failure(["--json", *options], message, capsys)


@pytest.mark.parametrize("suffix", [".flac", ".phn", ".txt"])
@pytest.mark.parametrize("is_link", [False, True])
def test_evaluate_scores_never_overwrites_input(corpus_directory, suffix, is_link, capsys):
    input_path = output_path = min(corpus_directory.rglob(f"*{suffix}"))
    content = input_path.read_bytes()
    if is_link:
        output_path = corpus_directory.with_name("scores.tsv")
        output_path.symlink_to(input_path)
    assert_failure([corpus_directory, "--scores", output_path], output_path.name, capsys)
    assert input_path.read_bytes() == content


def test_evaluate_scores_replaces_earlier_score_file(corpus_directory, tmp_path):
    score_path = tmp_path / "scores.tsv"
    score_path.write_text("model\ttest\tscore\tlabel\n")
    options = ["--protocol", "thesis", "--scores", str(score_path)]
    assert main(["evaluate", str(corpus_directory), *options]) == 0
    assert len(pd.read_csv(score_path, sep="\t")) == 4


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("example_systems:Incomplete", "lacks a method enrol and a method score"),
        ("example_systems:Unrelated", "lacks the base class svlib.systems.System"),
        ("example_systems:Absent", "has no class Absent"),
        ("absent_systems:System", "Cannot import the module absent_systems"),
        ("unimportable_systems:System", "absent_dependency"),
        ("example_systems:NanTargets", "NaN or infinity for 2 of 4 trials"),
        ("example_systems:Infinite", "NaN or infinity for 4 of 4 trials"),
        ("example_systems:Flat", "(2, 2), got (4,)"),
        ("example_systems:MissingColumn", "(2, 2), got (2, 1)"),
        ("example_systems:Ragged", "must return a matrix of numbers"),
        ("example_systems:Empty", "(2, 2), got ()"),
        ("example_systems:OutOfMemory", "out of memory"),
        ("example_systems:Dividing", "ZeroDivisionError in"),
        ("example_systems:Exiting", "SystemExit in"),
    ],
)
@pytest.mark.usefixtures("plugin_directory")
def test_evaluate_names_fault_of_plugin(corpus_directory, reference, message, capsys):
    options = ["--protocol", "thesis", "--enrolment-count", "1", "--system", reference]
    assert_failure([corpus_directory, *options], message, capsys)


@pytest.mark.usefixtures("plugin_directory")
def test_evaluate_exits_130_on_interrupt(corpus_directory):
    options = ["--protocol", "thesis", "--system", "example_systems:Interrupted"]
    assert main(["evaluate", str(corpus_directory), *options]) == 130


def test_evaluate_runs_plugin_and_names_bad_file_on_any_console(corpus_directory, plugin_directory):
    speaker_directory = min(corpus_directory.iterdir()).rename(corpus_directory / "李明")
    (speaker_directory / "broken.flac").write_bytes(b"not audio")
    options = ["--system", "example_systems:MeanCepstrum", "--protocol", "thesis"]
    process = subprocess.run(
        [
            sys.executable,
            "-P",
            "-m",
            "svlib",
            "evaluate",
            corpus_directory,
            *options,
            "--scores=out",
        ],
        cwd=plugin_directory,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert (process.returncode, process.stderr) == (0, "")
    for text in ("mean-cepstrum", "Identification  100", r"\u674e\u660e", "broken.flac"):
        assert text in process.stdout
    assert "李明" in set(pd.read_csv(plugin_directory / "out", sep="\t").model)
