"""Errors at a threshold that was fixed beforehand (chapter 16)."""

import numpy as np

from svlib.arrays import BoolArray
from svlib.metrics import (
    Estimate,
    Trials,
    bootstrap_speakers,
    build_mean_statistic,
    build_pair_mean_statistic,
)


def estimate_decision_errors(
    trials: Trials, threshold: float, is_included: BoolArray | None = None
) -> dict[str, Estimate]:
    """Return ``false_accepts`` and ``false_rejects`` among the speakers marked ``is_included``."""
    speaker_count, is_accepted = trials.scores.shape[1], trials.scores >= threshold
    is_included = np.ones(speaker_count, bool) if is_included is None else is_included
    is_tested = is_included[trials.truth]
    is_impostor = is_tested[:, np.newaxis] & is_included & ~trials.is_target
    is_rejected = ~is_accepted[trials.is_target]
    statistics = {
        "false_accepts": build_pair_mean_statistic(trials, is_accepted, is_impostor),
        "false_rejects": build_mean_statistic(is_rejected[is_tested], trials.truth[is_tested]),
    }
    return {name: bootstrap_speakers(each, speaker_count) for name, each in statistics.items()}


def estimate_open_set_rates(trials: Trials, threshold: float) -> dict[str, Estimate]:
    """Return how often ``identify`` names the true speaker, and anyone if that one is absent."""
    best_impostors = np.where(trials.is_target, -np.inf, trials.scores).max(axis=1)
    outcomes = {
        "named": (trials.targets > best_impostors) & (trials.targets >= threshold),
        "strangers_named": best_impostors >= threshold,
    }
    return {
        name: bootstrap_speakers(
            build_mean_statistic(outcome, trials.truth), trials.scores.shape[1]
        )
        for name, outcome in outcomes.items()
    }
