"""The diarization error rate, computed exactly from the boundaries of the turns (chapter 17)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.errors import SvlibError, check_range


class Turn(NamedTuple):
    """An interval, in seconds, in which one speaker speaks."""

    start: float
    end: float
    speaker: str


class DiarizationErrors(NamedTuple):
    """Durations in seconds. Time in which two speakers overlap counts once for each."""

    missed: float
    false_alarm: float
    confusion: float
    total: float  # of the reference's scored speech

    @property
    def rate(self) -> float:
        """The diarization error rate, which can exceed 1. It is NaN if ``total`` is 0."""
        errors = self.missed + self.false_alarm + self.confusion
        return errors / self.total if self.total else float("nan")


def compute_diarization_errors(
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    *,
    collar: float = 0.0,
    skip_overlap: bool = False,
) -> DiarizationErrors:
    """Compare two sets of turns under the one-to-one mapping of speakers with the least error.

    Parameters
    ----------
    reference, hypothesis : in any order; overlapping turns of one speaker count once
    collar : seconds that are not scored on each side of every reference boundary;
        pyannote.metrics takes the whole width, which is twice this value
    skip_overlap : whether to leave out the time in which the reference has several speakers

    Examples
    --------
    >>> compute_diarization_errors([Turn(0, 3, "Ann"), Turn(3, 4, "Bo")], [Turn(0, 4, "1")]).rate
    0.25
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    check_range("collar", collar, 0, 1e6)
    for turn in (*reference, *hypothesis):
        if not -np.inf < turn.start <= turn.end < np.inf:
            raise SvlibError(f"A turn must have finite times with start <= end, got {turn}.")
    boundaries = [time for turn in reference if turn.start < turn.end for time in turn[:2]]
    collars = [Turn(time - collar, time + collar, "") for time in boundaries]

    # Between two successive edges, nobody starts or stops.
    edges = np.unique([time for turn in (*reference, *hypothesis, *collars) for time in turn[:2]])
    midpoints = (edges[:-1] + edges[1:]) / 2
    is_speaking, is_detected = (_mark_speakers(each, midpoints) for each in (reference, hypothesis))
    reference_counts, hypothesis_counts = is_speaking.sum(axis=0), is_detected.sum(axis=0)
    is_skipped = _mark_speakers(collars, midpoints).any(axis=0)
    if skip_overlap:
        is_skipped |= reference_counts > 1
    durations = np.where(is_skipped, 0.0, np.diff(edges))

    shared_durations = (is_speaking * durations) @ is_detected.T
    rows, columns = linear_sum_assignment(shared_durations, maximize=True)
    correct_counts = np.sum(is_speaking[rows] & is_detected[columns], axis=0)
    detected_counts = np.minimum(reference_counts, hypothesis_counts)
    return DiarizationErrors(
        missed=float(durations @ (reference_counts - detected_counts)),
        false_alarm=float(durations @ (hypothesis_counts - detected_counts)),
        confusion=float(durations @ (detected_counts - correct_counts)),
        total=float(durations @ reference_counts),
    )


def _mark_speakers(turns: Sequence[Turn], times: FloatArray) -> BoolArray:
    """Mark who is active at the sorted ``times``, in shape (speaker_count, time_count)."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns))
    is_active = np.zeros((len(speakers), len(times)), bool)
    for start, end, speaker in turns:
        is_active[speakers.index(speaker), times.searchsorted(start) : times.searchsorted(end)] = (
            True
        )
    return is_active
