"""Feature subsets on fixed boundaries, and the paired statistics that compare them."""

import functools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from svbook.analysis import build_subset_statistics
from svbook.tables.experiments import describe_experiment, get_experiment
from svbook.tables.recipe import Rows
from svlib.experiments import (
    Subset,
    SubsetScorer,
    build_subset_scorer,
    search_greedily,
    select_best_by_size,
)
from svlib.features import FEATURE_NAMES
from svlib.metrics import Statistic, bootstrap_speakers

FIXED_BOUNDARIES = "boundaries='labels'"
SUBSET_SIZES = range(1, len(FEATURE_NAMES) + 1)
THESIS_SUBSET_SIZES = {"clean": 10, "telephone": 6}  # where the thesis's searches ended
MFCC_NAMES = FEATURE_NAMES[:14]


@functools.cache
def get_scorer(corpus: str, channel: str) -> SubsetScorer:
    """Return the subset scorer of an open corpus, built once in each process."""
    return build_subset_scorer(get_experiment(corpus, channel))


@functools.cache
def get_greedy_search(corpus: str, channel: str, prune_count: int = 0) -> pd.DataFrame:
    """Return the greedy search on an open corpus, run once in each process."""
    return search_greedily(get_scorer(corpus, channel), prune_count=prune_count)


def get_greedy_subset(size: int, channel: str, corpus: str = "development") -> Subset:
    """Return the greedy search's choice at one stage."""
    return tuple(select_best_by_size(get_greedy_search(corpus, channel))["feature"][:size])


def memoise_statistic(statistic: Statistic) -> Statistic:
    """Store the value for each draw of speakers, since many contrasts share a statistic."""
    memoised = functools.cache(lambda *counts: statistic(np.array(counts)))
    return lambda counts: memoised(*counts.tolist())


@functools.cache
def get_statistic(channel: str, subset: Subset, name: str = "rank_eer") -> Statistic:
    """Return one of ``build_subset_statistics`` on the test speakers."""
    return memoise_statistic(build_subset_statistics(get_scorer("test", channel), subset)[name])


def subtract_statistics(first: Statistic, second: Statistic) -> Statistic:
    """Return the paired difference ``first`` minus ``second``."""
    return lambda counts: first(counts) - second(counts)


def average_rank_eers(channel: str, subsets: list[Subset]) -> Statistic:
    """Return the mean rank EER of ``subsets`` on the test speakers."""
    statistics = [get_statistic(channel, subset) for subset in subsets]
    return lambda counts: float(np.mean([statistic(counts) for statistic in statistics]))


def build_order_statistic(statistics: Iterable[Statistic], index: int) -> Statistic:
    """Return the value at ``index`` when the values of ``statistics`` are sorted, lowest first."""
    statistic_list = list(statistics)
    return lambda counts: sorted(statistic(counts) for statistic in statistic_list)[index]


def estimate_contrasts(channel: str, contrasts: dict[str, Statistic]) -> Rows:
    """Return a row for each named statistic of the test speakers."""
    speaker_count = get_scorer("test", channel).speaker_count
    return [
        describe_experiment("test", channel, FIXED_BOUNDARIES)
        | {"contrast": name}
        | bootstrap_speakers(statistic, speaker_count).to_columns("value")
        for name, statistic in contrasts.items()
    ]
