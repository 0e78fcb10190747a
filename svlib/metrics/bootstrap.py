"""Confidence intervals from resampling speakers (chapter 5).

Trials that share a speaker are not independent, so speakers are drawn, not trials. A target
trial counts as often as its speaker was drawn; a non-target trial, the product of both counts.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.errors import SvlibError, check_choice
from svlib.metrics.costs import compute_log_loss
from svlib.metrics.detection import count_rejections, interpolate_eer
from svlib.metrics.trials import Trials

RESAMPLE_COUNT = 1000

Statistic = Callable[[IntArray], float]
"""Maps how often each speaker was drawn to a value, or to NaN if the draw holds no trial."""


class Estimate(NamedTuple):
    """A rate and its 95% interval, whose ends are NaN if unknown. It prints in percent."""

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        is_large = max(abs(self.low), abs(self.high)) >= 0.02
        is_narrow = 0 < self.high - self.low < 0.002
        return self._format(100, 1 if is_large and not is_narrow else 2, "%")

    def _format(self, scale: float, digits: int, unit: str) -> str:
        value, low, high = (f"{scale * number:z.{digits}f}".replace("-", "−") for number in self)
        return f"{value}{unit}" if np.isnan(self.low) else f"{value}{unit} ({low} to {high})"

    def to_columns(self, name: str) -> dict[str, float]:
        """Return the three numbers as the columns ``name``, ``name_low`` and ``name_high``."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


class CostEstimate(Estimate):
    """A Cllr or a detection cost, and its 95% interval. It prints as a plain number."""

    def __repr__(self) -> str:
        return self._format(1, 3, "")


def draw_speaker_counts(speaker_count: int) -> IntArray:
    """Draw speakers with replacement, from a fixed seed: shape (RESAMPLE_COUNT, speaker_count)."""
    probabilities = [1 / speaker_count] * speaker_count
    return np.random.default_rng(0).multinomial(speaker_count, probabilities, RESAMPLE_COUNT)


def build_estimate(value: float, resampled_values: FloatArray) -> Estimate:
    """Attach the central 95% of ``resampled_values`` to ``value``, skipping undefined draws."""
    if np.isnan(value):
        raise SvlibError("The statistic is NaN: its trials are empty or hold NaN.")
    low, high = np.nanpercentile(resampled_values, [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def bootstrap_speakers(statistic: Statistic, speaker_count: int) -> Estimate:
    """Estimate ``statistic`` and its 95% interval by drawing the speakers with replacement."""
    resampled_values = [statistic(counts) for counts in draw_speaker_counts(speaker_count)]
    return build_estimate(statistic(np.ones(speaker_count, int)), np.array(resampled_values))


def build_mean_statistic(values: np.ndarray, speakers: IntArray) -> Statistic:
    """Build the mean of ``values``, where ``speakers`` holds each value's speaker index."""

    def compute_mean(counts: IntArray) -> float:
        weights = counts[speakers]
        return float(weights @ values / weights.sum()) if weights.any() else np.nan

    return compute_mean


def build_pair_mean_statistic(trials: Trials, values: np.ndarray, mask: BoolArray) -> Statistic:
    """Build the mean of ``values`` over the non-target trials selected by ``mask``.

    Parameters
    ----------
    values, mask : shape (test_count, speaker_count)
    """
    membership = trials.is_target.T.astype(float)  # (speaker_count, test_count)
    pair_sums, pair_sizes = membership @ np.where(mask, values, 0), membership @ mask

    def compute_mean(counts: IntArray) -> float:
        trial_count = counts @ pair_sizes @ counts
        return float(counts @ pair_sums @ counts / trial_count) if trial_count else np.nan

    return compute_mean


def build_eer_statistic(trials: Trials) -> Statistic:
    """Build the equal error rate of one threshold on the score."""
    targets, nontargets = trials.targets, trials.impostors
    target_order, nontarget_order = np.argsort(targets), np.argsort(nontargets)
    thresholds = np.unique(targets)
    target_corners = count_rejections(targets[target_order], thresholds)
    nontarget_corners = count_rejections(nontargets[nontarget_order], thresholds)
    tests, claimed_speakers = np.argwhere(~trials.is_target)[nontarget_order].T.copy()
    target_speakers, nontarget_speakers = trials.truth[target_order], trials.truth[tests]

    def compute_eer(counts: IntArray) -> float:
        nontarget_weights = counts[nontarget_speakers] * counts[claimed_speakers]
        rejected_targets = np.append(0, np.cumsum(counts[target_speakers]))[target_corners]
        rejected_nontargets = np.append(0, np.cumsum(nontarget_weights))[nontarget_corners]
        if rejected_targets[-1] == 0 or rejected_nontargets[-1] == 0:
            return np.nan
        false_accept_rates = 1 - rejected_nontargets / rejected_nontargets[-1]
        return float(interpolate_eer(false_accept_rates, rejected_targets / rejected_targets[-1]))

    return compute_eer


def build_rank_eer_statistic(trials: Trials) -> Statistic:
    """Build the equal error rate of the top-N rule, which is the thesis's figure."""
    return build_eer_statistic(trials.ranked())


def build_identification_statistic(trials: Trials) -> Statistic:
    """Build the fraction of tests in which the true speaker alone has the highest score."""
    target_ranks = (trials.scores >= trials.targets[:, np.newaxis]).sum(axis=1)
    return build_mean_statistic(target_ranks == 1, trials.truth)


RATE_STATISTICS: dict[str, Callable[[Trials], Statistic]] = {
    "identification": build_identification_statistic,
    "eer": build_eer_statistic,
    "rank_eer": build_rank_eer_statistic,
}


def estimate_rate(trials: Trials, name: str) -> Estimate:
    """Estimate ``"identification"``, ``"eer"`` or ``"rank_eer"``, with its interval."""
    check_choice("name", name, RATE_STATISTICS)
    return bootstrap_speakers(RATE_STATISTICS[name](trials), trials.scores.shape[1])


def estimate_cllr(trials: Trials) -> CostEstimate:
    """Estimate the Cllr of natural-log likelihood ratios, in bits, with its interval."""
    target_loss = build_mean_statistic(compute_log_loss(trials.targets), trials.truth)
    nontarget_losses = compute_log_loss(-trials.scores)
    nontarget_loss = build_pair_mean_statistic(trials, nontarget_losses, ~trials.is_target)
    estimate = bootstrap_speakers(
        lambda counts: (target_loss(counts) + nontarget_loss(counts)) / 2, trials.scores.shape[1]
    )
    return CostEstimate(*estimate)


def difference(first: Trials, second: Trials, name: str) -> Estimate:
    """Estimate a rate on ``first`` minus the same rate on ``second``, from paired draws.

    Parameters
    ----------
    first, second : two sets of scores for the same trials
    name : ``"identification"``, ``"eer"`` or ``"rank_eer"``

    Returns
    -------
    The difference and its 95% interval. An interval that excludes 0 is significant at 5%.
    """
    check_choice("name", name, RATE_STATISTICS)
    if (
        first.scores.shape != second.scores.shape
        or not np.array_equal(first.truth, second.truth)
        or (first.test_ids and second.test_ids and first.test_ids != second.test_ids)
    ):
        raise SvlibError(
            "A paired difference needs the same trials, but first and second differ in their "
            f"tests or speakers (shapes {first.scores.shape} and {second.scores.shape})."
        )
    first_rate, second_rate = RATE_STATISTICS[name](first), RATE_STATISTICS[name](second)
    return bootstrap_speakers(
        lambda counts: first_rate(counts) - second_rate(counts), first.scores.shape[1]
    )
