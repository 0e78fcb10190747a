"""Writing the result tables, and checking them by recomputing one job of each."""

import functools
import io
import os
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from svbook.paths import IS_CHECKOUT
from svbook.tables.files import BOOK_RESULTS_DIRECTORY, list_table_paths
from svbook.tables.recipe import Job, Recipe
from svbook.tables.tolerances import find_differences
from svlib.cache import cached
from svlib.corpora import (
    OPEN_CORPORA,
    Recording,
    get_data_directory,
    is_corpus_present,
    read_corpus,
)
from svlib.errors import SvlibError, check_choice
from svlib.files import hash_bytes, write_atomically
from svlib.parallel import map_parallel
from svlib.sources import PACKAGE_DIRECTORY, hash_sources

PROVENANCE_COLUMNS = ("corpus", "protocol", "settings", "seed")
_BOOK_COPY = Path("speaker-recognition")  # where `svlib book` puts an installed book
_SVBOOK_DIRECTORY = Path(__file__).parents[1]
_MIN_PARALLEL_JOBS = 4


class CheckReport(NamedTuple):
    """The outcome of :func:`check_tables`."""

    row_counts: dict[str, int]  # table: the number of rows recomputed
    unchecked: dict[str, list[str]]  # table: the corpora that are absent
    differences: list[str]


def load_recipes(names: Sequence[str] = ()) -> dict[str, Recipe]:
    """Return the named recipes, or all but the optional ones that have no file."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    recipes = {
        recipe.name: recipe
        for module in modules
        for recipe in getattr(import_module(f"svbook.tables.{module.name}"), "RECIPES", ())
    }
    for name in names:
        check_choice("table", name, recipes)
    if names:
        return {name: recipes[name] for name in names}
    paths = list_table_paths()
    return {name: each for name, each in recipes.items() if name in paths or not each.is_optional}


def write_tables(
    names: Sequence[str] = (), *, output_directory: Path | None = None, corpus: str | None = None
) -> dict[str, list[str]]:
    """Write the named tables, or all of them. A stopped run resumes from the cache.

    Parameters
    ----------
    output_directory : by default ``book/results`` in a checkout, and elsewhere ``results`` in the
        copy that ``svlib book`` made
    corpus : a corpus to use in place of the recipes' own, for tables that read only one

    Returns
    -------
    The tables that were not written, each with the corpora that it lacks.
    """
    recipes = load_recipes(names)
    if corpus is not None:
        if not names or output_directory is None:
            raise SvlibError("--corpus needs a TABLE and --output, so the book's tables are kept.")
        recipes = {name: _substitute_corpus(recipe, corpus) for name, recipe in recipes.items()}
    directory = _resolve_output_directory(output_directory)
    skipped = {}
    with _override_results_directory(directory):  # some recipes read an earlier table
        for name, recipe in recipes.items():
            if absent := _list_absent_corpora(recipe, recipe.jobs):
                skipped[name] = absent
                continue
            _label_corpora([(recipe, job) for job in recipe.jobs])
            tasks = [(name, job, _hash_inputs(recipe, job)) for job in recipe.jobs]
            parts = map_parallel(_run_task, tasks, name, min_item_count=_MIN_PARALLEL_JOBS)
            with write_atomically(directory / f"{name}.csv") as temporary_path:
                temporary_path.write_text(_format_csv(pd.concat(parts)), encoding="utf-8")
            print(f"Wrote {directory / name}.csv", flush=True)
    return skipped


def check_tables(names: Sequence[str] = ()) -> CheckReport:
    """Recompute the check job of the named tables, or of all, and compare it with the file."""
    recipes, paths = load_recipes(names), list_table_paths()
    report = CheckReport({}, {}, [])
    if not names:
        report.differences.extend(f"{n}.csv has no recipe" for n in sorted(paths.keys() - recipes))
    checkable = []
    for name, recipe in recipes.items():
        if name not in paths:
            report.differences.append(f"{name}.csv is missing")
        elif absent := _list_absent_corpora(recipe, [recipe.check]):
            report.unchecked[name] = absent
        else:
            checkable.append(recipe)
    _label_corpora([(recipe, recipe.check) for recipe in checkable])
    tasks = [(r.name, r.check, _hash_inputs(r, r.check)) for r in checkable]
    parts = map_parallel(_run_task, tasks, "Tables", min_item_count=_MIN_PARALLEL_JOBS)
    for recipe, rows in zip(checkable, parts, strict=True):
        stored = pd.read_csv(paths[recipe.name])
        stored = stored[stored["job"] == _format_job(recipe.check)]
        fresh, stored = (pd.read_csv(io.StringIO(_format_csv(part))) for part in (rows, stored))
        differences = find_differences(fresh, stored, recipe.trial_count)
        report.differences.extend(f"{recipe.name}.csv: {text}" for text in differences)
        report.row_counts[recipe.name] = len(fresh)
    return report


def _resolve_output_directory(output_directory: Path | None) -> Path:
    if output_directory is None:
        if not IS_CHECKOUT and not _BOOK_COPY.is_dir():
            raise SvlibError("svlib is installed, not a checkout: pass --output DIRECTORY.")
        output_directory = BOOK_RESULTS_DIRECTORY if IS_CHECKOUT else _BOOK_COPY / "results"
    directory = output_directory.expanduser().resolve()
    packages = (PACKAGE_DIRECTORY.resolve(), _SVBOOK_DIRECTORY.resolve())
    if any(directory.is_relative_to(package) for package in packages):
        raise SvlibError(f"{directory} is inside the package. Pass another --output DIRECTORY.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SvlibError(f"{directory}: {error.strerror}. Pass another --output.") from error
    return directory


@contextmanager
def _override_results_directory(directory: Path) -> Iterator[None]:
    previous = os.environ.get("SVLIB_RESULTS")
    os.environ["SVLIB_RESULTS"] = str(directory)
    try:
        yield
    finally:
        del os.environ["SVLIB_RESULTS"]
        if previous is not None:
            os.environ["SVLIB_RESULTS"] = previous


def _substitute_corpus(recipe: Recipe, corpus: str) -> Recipe:
    if recipe.corpora or len(recipe.list_corpora(recipe.jobs)) != 1:
        raise SvlibError(f"--corpus cannot apply to {recipe.name}, whose corpora are fixed.")
    return replace(recipe, jobs=[job | {"corpus": corpus} for job in recipe.jobs])


def _list_absent_corpora(recipe: Recipe, jobs: list[Job]) -> list[str]:
    names = recipe.list_corpora(jobs)
    corpora = [name for name in names if name in OPEN_CORPORA and not is_corpus_present(name)]
    return corpora + [
        name for name in recipe.downloads if not (get_data_directory() / name).is_dir()
    ]


def _label_corpora(tasks: list[tuple[Recipe, Job]]) -> None:
    """Label first, or two jobs that start together would each align the same recordings."""
    names = {
        n for recipe, job in tasks if recipe.requires_labels for n in recipe.list_corpora([job])
    }
    for name in sorted(names):
        recordings = map(Recording, read_corpus(name).utterances)
        map_parallel(Recording.labels, recordings, f"Labels of {name}")


def _hash_inputs(recipe: Recipe, job: Job) -> str:
    """Return a digest of what a job depends on besides svlib's code, which the cache covers."""
    model_paths = [path for path in (PACKAGE_DIRECTORY / "data").glob("*") if path.is_file()]
    code_paths = [
        p for name in ("tables", "analysis") for p in _SVBOOK_DIRECTORY.glob(f"{name}/*.py")
    ]
    corpus_hashes = map(_hash_corpus, recipe.list_corpora([job]))
    return " ".join([hash_sources([*model_paths, *code_paths]), *corpus_hashes])


@functools.cache
def _hash_corpus(name: str) -> str:
    corpus = read_corpus(name, speakers="all")
    utterances = [u.over_ntimit or u for u in corpus.utterances]
    keys = [(u.id, u.speaker, u.session, Recording(u).cache_key) for u in utterances]
    return hash_bytes(str([keys, corpus.sex, corpus.age]).encode())


def _run_task(task: tuple[str, Job, str]) -> pd.DataFrame:
    return _compute_rows(*task)


@cached
def _compute_rows(name: str, job: Job, input_hash: str) -> pd.DataFrame:
    """Return one job's rows. ``input_hash`` serves only as part of the cache key."""
    rows = pd.DataFrame(load_recipes([name])[name].compute(**job))
    rows["seed"] = rows.get("seed", 0)
    rows["job"] = _format_job(job)
    if missing := [column for column in PROVENANCE_COLUMNS if column not in rows]:
        raise ValueError(f"The rows of {name} lack the columns {missing}.")
    return rows


def _format_job(job: Job) -> str:
    return " ".join(f"{key}={value}" for key, value in job.items()) or "all"


def _format_csv(rows: pd.DataFrame) -> str:
    return rows.to_csv(index=False, float_format="%.6g", lineterminator="\n")
