"""The measures by which the thesis's section 4.4.3 explains a feature set (chapter 7)."""

from collections.abc import Sequence

import numpy as np

from svlib.experiments import SubsetScorer
from svlib.metrics import (
    Estimate,
    Statistic,
    bootstrap_speakers,
    build_mean_statistic,
    build_rank_eer_statistic,
)
from svlib.models import COHORT_SIZE, compute_speaker_distances, select_nearest_cohorts


def build_subset_statistics(
    scorer: SubsetScorer, subset: Sequence[str], size: int = COHORT_SIZE
) -> dict[str, Statistic]:
    """Return five statistics of a subset, for ``bootstrap_speakers``.

    ``distance`` is the mean from a speaker to that speaker's cohort of ``size``. ``forced`` is the
    true speaker's score per segment, and ``gain`` its excess over the speaker-independent score.
    ``normalised_rank`` is the true speaker's mean rank in the cohort, over that of its members.
    """
    experiment, truth = scorer.build_cohort_experiment(subset), scorer.truth
    is_target = experiment.trials.is_target
    cohort_distances = [
        np.take_along_axis(distances, select_nearest_cohorts(distances, size), axis=1)
        for distances in map(compute_speaker_distances, experiment.models)
    ]
    mean_distances = np.mean(cohort_distances, axis=(0, 2))
    ranks = -experiment.apply_rules(size)["estimate"].scores
    tests, claims = np.nonzero((ranks <= size + 1) & ~is_target)
    target_rank = build_mean_statistic(ranks[is_target], truth)
    impostor_rank = build_mean_statistic(ranks[tests, claims], claims)
    forced_scores, _ = scorer.compute_forced_scores(subset)
    return {
        "rank_eer": build_rank_eer_statistic(experiment.trials),
        "distance": build_mean_statistic(mean_distances, np.arange(len(mean_distances))),
        "forced": build_mean_statistic(forced_scores[is_target], truth),
        "gain": build_mean_statistic(experiment.trials.targets, truth),
        "normalised_rank": lambda counts: target_rank(counts) / impostor_rank(counts),
    }


def analyse_subset(
    scorer: SubsetScorer, subset: Sequence[str], size: int = COHORT_SIZE
) -> dict[str, Estimate]:
    """Return each of :func:`build_subset_statistics` with its interval."""
    statistics = build_subset_statistics(scorer, subset, size)
    return {
        name: bootstrap_speakers(each, scorer.speaker_count) for name, each in statistics.items()
    }
