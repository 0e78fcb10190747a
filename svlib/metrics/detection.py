"""The ROC curve, the equal error rate and thresholds, from flat scores (chapter 1)."""

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray, IntArray
from svlib.errors import SvlibError, check_range


def as_scores(scores: ArrayLike, name: str) -> FloatArray:
    """Return ``scores`` as a flat float array; raise if it is empty or holds NaN."""
    try:
        array = np.asarray(scores, float).ravel()
    except (TypeError, ValueError) as error:
        raise SvlibError(f"{name} must be an array of numbers: {error}.") from error
    nan_count = np.count_nonzero(np.isnan(array))
    if array.size == 0 or nan_count:
        raise SvlibError(
            f"{name} must hold at least one score and no NaN, "
            f"got {array.size:,} scores of which {nan_count:,} are NaN."
        )
    return array


def as_score_pair(targets: ArrayLike, nontargets: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Apply :func:`as_scores` to the target and the non-target scores."""
    return as_scores(targets, "target_scores"), as_scores(nontargets, "nontarget_scores")


def compute_operating_point(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, threshold: float
) -> tuple[float, float]:
    """Return (false-accept rate, false-reject rate) for accepting ``threshold`` or more."""
    check_range("threshold", threshold, -np.inf, np.inf)
    targets, nontargets = as_score_pair(target_scores, nontarget_scores)
    return float(np.mean(nontargets >= threshold)), float(np.mean(targets < threshold))


def count_rejections(sorted_scores: FloatArray, thresholds: FloatArray) -> IntArray:
    """Count the scores rejected by each of a rising series of thresholds.

    The series is: below every score, just below and just above each of ``thresholds``, and above
    every score. With the distinct target scores as ``thresholds``, these are all the ROC's corners.
    """
    below = sorted_scores.searchsorted(thresholds, "left")
    above = sorted_scores.searchsorted(thresholds, "right")
    return np.concatenate([[0], np.column_stack([below, above]).ravel(), [len(sorted_scores)]])


def compute_roc(
    target_scores: ArrayLike, nontarget_scores: ArrayLike
) -> tuple[FloatArray, FloatArray]:
    """Compute the corners of the ROC curve, for a rising threshold. Tied scores move together.

    Returns
    -------
    false_accept_rates : shape (corner_count,), falling from 1 to 0
    false_reject_rates : shape (corner_count,), rising from 0 to 1
    """
    targets, nontargets = map(np.sort, as_score_pair(target_scores, nontarget_scores))
    thresholds = np.unique(targets)
    false_accept_rates = 1 - count_rejections(nontargets, thresholds) / len(nontargets)
    return false_accept_rates, count_rejections(targets, thresholds) / len(targets)


def interpolate_eer(false_accept_rates: FloatArray, false_reject_rates: FloatArray) -> FloatArray:
    """Find where the straight lines between ROC points cross the line of equal rates.

    Parameters
    ----------
    false_accept_rates, false_reject_rates : shape (..., point_count)
        Curves for a rising threshold, from accepting every trial to rejecting every trial.

    Returns
    -------
    The equal error rate of each curve, shape (...).
    """
    gaps = false_accept_rates - false_reject_rates  # falls from 1 to -1
    after = np.argmax(gaps <= 0, axis=-1, keepdims=True)
    segment = np.concatenate([after - 1, after], axis=-1)
    gap = np.take_along_axis(gaps, segment, axis=-1)
    rate = np.take_along_axis(np.broadcast_to(false_reject_rates, gaps.shape), segment, axis=-1)
    fraction = gap[..., 0] / (gap[..., 0] - gap[..., 1])
    return rate[..., 0] + fraction * (rate[..., 1] - rate[..., 0])


def equal_error_rate(target_scores: ArrayLike, impostor_scores: ArrayLike) -> float:
    """Compute the rate, from 0 to 1, at which false accepts equal false rejects.

    It is where the straight lines between ROC points cross that diagonal. Tied scores move
    together, so separated scores give 0 and equal scores give 0.5.

    Parameters
    ----------
    target_scores, impostor_scores : the scores of each kind of trial, of any shape, without NaN

    Examples
    --------
    >>> equal_error_rate([2, 3], [0, 1]), equal_error_rate([1, 1], [1, 1])
    (0.0, 0.5)
    """
    return float(interpolate_eer(*compute_roc(target_scores, impostor_scores)))


def find_false_accept_threshold(nontarget_scores: ArrayLike, false_accept_rate: float) -> float:
    """Find the lowest threshold that accepts at most ``false_accept_rate`` of the non-targets.

    Examples
    --------
    >>> round(find_false_accept_threshold([1, 2, 3, 4], 0.25), 9)  # just above 3
    3.0
    """
    check_range("false_accept_rate", false_accept_rate, 0, 1)
    descending = np.sort(as_scores(nontarget_scores, "nontarget_scores"))[::-1]
    accepted_count = int(round(false_accept_rate * len(descending), 6))  # 0.29 * 100 < 29
    if accepted_count == len(descending):
        return float(descending[-1])
    return float(np.nextafter(descending[accepted_count], np.inf))
