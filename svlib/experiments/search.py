"""The greedy and the exhaustive search for features, by rank EER (chapter 7)."""

from collections.abc import Sequence
from itertools import combinations, groupby
from typing import TypeAlias

import numpy as np
import pandas as pd

from svlib.arrays import FloatArray
from svlib.errors import check_range
from svlib.experiments.subsets import SubsetScorer
from svlib.features.thesis import FEATURE_NAMES, get_feature_indices
from svlib.parallel import map_parallel

Subset: TypeAlias = tuple[str, ...]

_SUBSETS_PER_TASK = 2048


def evaluate_subsets(scorer: SubsetScorer, subsets: Sequence[Subset]) -> FloatArray:
    """Return each subset's rank EER. A long list goes to joblib's current backend."""
    tasks = []
    for _, same_size in groupby(subsets, len):
        indices = np.array([sorted(get_feature_indices(subset)) for subset in same_size])
        tasks += np.split(indices, range(_SUBSETS_PER_TASK, len(indices), _SUBSETS_PER_TASK))
    return np.concatenate(map_parallel(scorer.compute_rank_eers, tasks, "Subsets"))


def search_greedily(
    scorer: SubsetScorer, candidates: Sequence[str] = FEATURE_NAMES, *, prune_count: int = 0
) -> pd.DataFrame:
    """Add the feature that gives the lowest rank EER, stage by stage, until none remains.

    Parameters
    ----------
    candidates : feature names; a tie goes to the earlier one
    prune_count : this many of the worst single features take no part after stage one

    Returns
    -------
    A row for every subset tried, each stage's best first: its ``size``, the ``feature`` added,
    the ``subset`` and its ``rank_eer``.
    """
    check_range(
        "prune_count", prune_count, 0, len(get_feature_indices(candidates)) - 1, integer=True
    )
    selected: Subset = ()
    remaining, rows = list(candidates), []
    while remaining:
        eers = evaluate_subsets(scorer, [(*selected, name) for name in remaining])
        ranking = [remaining[index] for index in np.argsort(eers, kind="stable")]
        for name, eer in zip(ranking, np.sort(eers), strict=True):
            rows.append((len(selected) + 1, name, " ".join((*selected, name)), eer))
        survivors = ranking[1:] if selected else ranking[1 : len(ranking) - prune_count]
        selected = (*selected, ranking[0])
        remaining = [name for name in remaining if name in survivors]
    return pd.DataFrame(rows, columns=["size", "feature", "subset", "rank_eer"])


def search_exhaustively(
    scorer: SubsetScorer, candidates: Sequence[str] = FEATURE_NAMES, *, sizes: Sequence[int] = ()
) -> pd.DataFrame:
    """Return the ``size``, ``subset`` and ``rank_eer`` of every subset, or of some ``sizes``."""
    max_size = len(get_feature_indices(candidates))
    subsets: list[Subset] = []
    for size in sizes or range(1, max_size + 1):
        check_range("size", size, 1, max_size, integer=True)
        subsets += combinations(candidates, size)
    rows = pd.DataFrame({"size": map(len, subsets), "subset": map(" ".join, subsets)})
    return rows.assign(rank_eer=evaluate_subsets(scorer, subsets))


def select_best_by_size(search: pd.DataFrame) -> pd.DataFrame:
    """Return a search's best row of each size."""
    return search.loc[search.groupby("size")["rank_eer"].idxmin()].reset_index(drop=True)


def select_best_subset(search: pd.DataFrame) -> Subset:
    """Return a search's best subset. A tie goes to the smaller one."""
    best_rows = select_best_by_size(search)
    return tuple(best_rows["subset"][best_rows["rank_eer"].idxmin()].split())


def draw_random_subsets(size: int, count: int, *, seed: int = 0) -> list[Subset]:
    """Return ``count`` independent subsets of ``size`` features."""
    check_range("size", size, 1, len(FEATURE_NAMES), integer=True)
    draws = np.random.default_rng(seed).random((count, len(FEATURE_NAMES))).argsort()[:, :size]
    return [tuple(FEATURE_NAMES[index] for index in sorted(draw)) for draw in draws]
