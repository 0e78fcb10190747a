"""A full matrix of trials, and its error rates at a threshold or a rank (chapters 1 and 5)."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.errors import SvlibError, check_range
from svlib.metrics.detection import as_scores, compute_operating_point


@dataclass(frozen=True)
class Trials:
    """Every test scored against every enrolled speaker.

    Parameters
    ----------
    scores : shape (test_count, speaker_count), without NaN
    truth : shape (test_count,), the column index of each test's true speaker
    test_ids : one id for each test, with which :func:`difference` checks that trials are paired
    """

    scores: np.ndarray
    truth: IntArray
    test_ids: tuple[str, ...] | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        scores, truth = np.asarray(self.scores), np.asarray(self.truth)
        if scores.ndim != 2 or truth.shape != scores.shape[:1]:
            raise SvlibError(
                "scores must have shape (test_count, speaker_count) and truth shape "
                f"(test_count,), got {scores.shape} and {truth.shape}."
            )
        as_scores(scores, "scores")
        speaker_count = scores.shape[1]
        if truth.dtype.kind not in "iu" or truth.min() < 0 or truth.max() >= speaker_count:
            raise SvlibError(f"truth must hold integers in [0, {speaker_count - 1}], got {truth}.")
        object.__setattr__(self, "scores", scores)
        object.__setattr__(self, "truth", truth)

    @property
    def is_target(self) -> BoolArray:
        """Whether each trial is a target trial, in the shape of ``scores``."""
        return self.truth[:, np.newaxis] == np.arange(self.scores.shape[1])

    @property
    def targets(self) -> FloatArray:
        """The scores of the target trials, one for each test."""
        return self.scores[self.is_target]

    @property
    def impostors(self) -> FloatArray:
        """The scores of the non-target trials, in row-major order."""
        return self.scores[~self.is_target]

    def ranked(self) -> "Trials":
        """Return the same trials scored by negated rank, as the thesis decides them."""
        return replace(self, scores=-compute_ranks(self.scores))


def compute_ranks(scores: ArrayLike) -> IntArray:
    """Rank each score within its row. The highest has rank 1; tied scores share the worst rank.

    Parameters
    ----------
    scores : shape (test_count, speaker_count)

    Examples
    --------
    >>> compute_ranks([[0.2, 0.9, 0.2]])
    array([[3, 1, 3]])
    """
    rows = as_scores(scores, "scores").reshape(np.shape(scores))
    return np.array([len(row) - np.sort(row).searchsorted(row) for row in rows])


def compute_error_rates(trials: Trials, threshold: float) -> tuple[float, float]:
    """Return (false-accept rate, false-reject rate) for accepting ``threshold`` or more."""
    return compute_operating_point(trials.targets, trials.impostors, threshold)


def compute_top_n_rates(trials: Trials, n: int) -> tuple[float, float]:
    """Return (false-accept rate, false-reject rate) for accepting the top ``n`` ranks."""
    check_range("n", n, 1, trials.scores.shape[1], integer=True)
    return compute_error_rates(trials.ranked(), -n)
