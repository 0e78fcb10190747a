import pandas as pd
import pytest

import svlib
from svbook.tables import check_tables, get_estimate, results, runner, write_tables
from svbook.tables.files import list_table_paths
from svbook.tables.recipe import Recipe, build_grid
from svbook.tables.tolerances import find_differences
from svlib import SvlibError
from svlib.cli.main import main
from svlib.sources import PACKAGE_DIRECTORY

ROW = {
    "corpus": "a",
    "target_trials": 500,
    "impostor_trials": 49_500,
    "eer": 0.004,
    "eer_high": 0.008,
    "false_accepts": 0.0024,
    "cllr": 0.06,
    "marks": "..x..",
    "seconds": 1.0,
}


@pytest.mark.parametrize(
    ("change", "is_different"),
    [
        ({}, False),
        ({"seconds": 9.0}, False),
        ({"eer": 0.006}, False),  # one target trial
        ({"eer": 0.0064}, True),
        ({"eer": float("nan")}, True),
        ({"eer_high": 0.012}, False),
        ({"eer_high": 0.0125}, True),
        ({"false_accepts": 0.0024 + 1 / 49_500}, False),
        ({"false_accepts": 0.0026}, True),  # ten non-target trials
        ({"cllr": 0.06001}, False),
        ({"cllr": 0.061}, True),
        ({"marks": "....."}, False),
        ({"marks": ".x..."}, True),
        ({"target_trials": 501}, True),
        ({"corpus": "b"}, True),
        ({"extra": 1}, True),
    ],
    ids=str,
)
def test_find_differences_tolerance(change, is_different):
    assert bool(find_differences(pd.DataFrame([ROW | change]), pd.DataFrame([ROW]))) == is_different


def test_find_differences_scales_with_trial_count():
    def compare(row, trial_count=None):
        return find_differences(
            pd.DataFrame([row | {"eer": 0.005}]), pd.DataFrame([row]), trial_count
        )

    assert compare(ROW | {"target_trials": 5000}) and not compare(ROW)
    assert compare({"eer": 0.004}) and not compare({"eer": 0.004}, 500)
    assert find_differences(pd.DataFrame([ROW]), pd.DataFrame([ROW, ROW]))


def test_load_recipes_jobs_match_stored_tables():
    recipes = runner.load_recipes()
    assert recipes.keys() == list_table_paths().keys()
    for name, recipe in recipes.items():
        assert recipe.check in recipe.jobs
        assert list(results(name).job.unique()) == list(map(runner._format_job, recipe.jobs))


def test_get_estimate_invalid_selection():
    with pytest.raises(SvlibError, match="Exactly one row of baseline"):
        get_estimate("baseline", "eer", channel="clean")
    with pytest.raises(SvlibError, match="no column 'chanel'"):
        results("baseline", chanel="clean")


def compute_toy_rows(corpus, size):
    row = {"corpus": svlib.read_corpus(corpus).name, "protocol": "none", "settings": ""}
    return [row | {"target_trials": 500, "eer": 0.004 * size}]


@pytest.fixture
def toy_directory(tmp_path, monkeypatch):
    """Replace the recipes by one on the sample and one on an absent corpus."""
    recipes = {}
    for name, corpus in (("toy", "sample"), ("absent", "harper-valley")):
        jobs = build_grid(corpus=[corpus], size=[1, 2])
        recipes[name] = Recipe(name, compute_toy_rows, jobs, jobs[0], requires_labels=False)
    monkeypatch.setattr(runner, "load_recipes", lambda names=(): {n: recipes[n] for n in names})
    monkeypatch.setenv("SVLIB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("SVLIB_RESULTS", str(tmp_path / "results"))
    return tmp_path / "results"


def test_results_command_check_fails_on_changed_eer(toy_directory, capsys):
    assert main(["results", "toy", "--output", str(toy_directory)]) == 0
    assert results("toy").eer.tolist() == [0.004, 0.008]
    assert main(["results", "toy", "--check"]) == 0
    path = toy_directory / "toy.csv"
    path.write_text(path.read_text().replace("0.004", "0.0064"))
    assert main(["results", "toy", "--check"]) == 1
    assert "toy.csv: row 0, eer: computed 0.004, stored 0.0064" in capsys.readouterr().out


def test_check_tables_absent_corpus(toy_directory):
    skipped = write_tables(["toy", "absent"], output_directory=toy_directory)
    assert skipped == {"absent": ["harper-valley"]}
    assert check_tables(["absent"]).differences == ["absent.csv is missing"]
    (toy_directory / "absent.csv").write_text("job\n")
    assert check_tables(["toy", "absent"]) == ({"toy": 1}, skipped, [])
    assert main(["results", "absent", "--check"]) == 2


def test_write_tables_never_into_installed_package(toy_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "IS_CHECKOUT", False)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SvlibError, match="--output"):
        write_tables(["toy"])
    with pytest.raises(SvlibError, match="inside the package"):
        write_tables(["toy"], output_directory=PACKAGE_DIRECTORY / "results")
    (tmp_path / "speaker-recognition").mkdir()
    write_tables(["toy"])
    assert (tmp_path / "speaker-recognition" / "results" / "toy.csv").is_file()


def test_write_tables_substituted_corpus(toy_directory):
    with pytest.raises(SvlibError, match="--output"):
        write_tables(["absent"], corpus="sample")
    write_tables(["absent"], output_directory=toy_directory, corpus="sample")
    assert set(results("absent").corpus) == {"TIMIT sample"}
