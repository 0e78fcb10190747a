"""A table's recipe: a function, and the jobs on which it runs."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

Job: TypeAlias = dict[str, Any]
Rows: TypeAlias = pd.DataFrame | list[dict[str, Any]]


@dataclass(frozen=True)
class Recipe:
    """How one file is computed. Each recipe module lists its recipes in ``RECIPES``.

    Parameters
    ----------
    name : the file's name, without ``.csv``
    compute : called as ``compute(**job)``. Its rows need the columns ``corpus``, ``protocol`` and
        ``settings``; ``seed`` is 0 unless given.
    jobs : with four or more, the jobs share the cores; with fewer, each may use them all
    check : the job that ``--check`` recomputes
    corpora : the corpora that a job reads, besides the one in its ``corpus`` argument
    downloads : other directories of the data directory that it reads, such as room responses
    requires_labels : whether those corpora are phone-labelled before the jobs start
    trial_count : the number of target trials behind a rate, if the rows do not give it
    is_optional : whether the table, while it has no file, is written only when it is named
    """

    name: str
    compute: Callable[..., Rows]
    jobs: list[Job]
    check: Job
    corpora: tuple[str, ...] = ()
    downloads: tuple[str, ...] = ()
    requires_labels: bool = True
    trial_count: int | None = None
    is_optional: bool = False

    def list_corpora(self, jobs: Iterable[Job]) -> list[str]:
        """Return the names of the corpora that ``jobs`` read."""
        return sorted({*self.corpora, *(job["corpus"] for job in jobs if "corpus" in job)})


def build_grid(**choices: Iterable[Any]) -> list[Job]:
    """Return a job for every combination of ``choices``.

    Examples
    --------
    >>> build_grid(corpus=["test"], size=[1, 2])
    [{'corpus': 'test', 'size': 1}, {'corpus': 'test', 'size': 2}]
    """
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]
