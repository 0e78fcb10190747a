"""Candidate phone boundaries (chapter 3; thesis section 2.4)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.errors import check_range
from svlib.features.thesis import ENERGY_INDEX

CONTEXT_FRAMES = 3  # averaged on each side of a candidate: 15 ms
ENERGY_WEIGHT = 2.0  # relative to an MFCC; a level change shows in no other coefficient
PRIMARY_THRESHOLD = 2.0  # in multiples of the median spectral change in speech
SECONDARY_THRESHOLD = 1.0
MAX_GAP_FRAMES = 12  # of speech without a landmark, before a weaker peak is taken: 60 ms
PAUSE_MARGIN_DB = 4.0  # a frame this close to the noise floor is in a pause


@dataclass(frozen=True)
class Landmarks:
    """Candidate boundaries. The first is frame 0, and the last is one past the final frame."""

    frames: IntArray  # (landmark_count,)
    is_primary: BoolArray


def compute_spectral_change(features: FloatArray) -> FloatArray:
    """Return the distance in dB between the mean spectra before and after each frame.

    Parameters
    ----------
    features : the thesis's frame features, of shape (frame_count, 16)
    """
    spectra = features[:, : ENERGY_INDEX + 1] * np.append(np.ones(ENERGY_INDEX), ENERGY_WEIGHT)
    padded = np.pad(spectra, ((CONTEXT_FRAMES + 1, CONTEXT_FRAMES), (0, 0)), mode="edge")
    sums = np.cumsum(padded, axis=0)
    means = (sums[CONTEXT_FRAMES:] - sums[:-CONTEXT_FRAMES]) / CONTEXT_FRAMES
    return np.linalg.norm(means[CONTEXT_FRAMES:-1] - means[: -CONTEXT_FRAMES - 1], axis=1)


def detect_pauses(features: FloatArray) -> BoolArray:
    """Mark the frames whose whole context lies at the noise floor, and so gets no landmark."""
    energy = features[:, ENERGY_INDEX]
    # Digital silence says nothing about the noise, so the floor is never far below the speech.
    peak_level = np.percentile(energy, 99.5)
    noise_floor = max(np.percentile(energy[energy > peak_level - 70], 5), peak_level - 55)
    is_loud = energy > noise_floor + PAUSE_MARGIN_DB
    loud_counts = np.convolve(is_loud, np.ones(2 * CONTEXT_FRAMES + 1))
    return loud_counts[CONTEXT_FRAMES:-CONTEXT_FRAMES] == 0


def find_landmarks(features: FloatArray, *, sensitivity: float = 1.0) -> Landmarks:
    """Find primary landmarks at abrupt changes, and secondary ones that maintain a density.

    Parameters
    ----------
    features : the thesis's frame features, of shape (frame_count, 16)
    sensitivity : above 1 finds more landmarks, and below 1 fewer
    """
    check_range("sensitivity", sensitivity, 0.01, 100)
    change, is_speech = compute_spectral_change(features), ~detect_pauses(features)
    peaks = 1 + np.flatnonzero((change[1:-1] > change[:-2]) & (change[1:-1] >= change[2:]))
    peaks = peaks[is_speech[peaks]]
    median_change = np.median(change[is_speech]) if len(peaks) else 1
    strengths = change[peaks] * sensitivity / median_change

    is_selected = strengths >= SECONDARY_THRESHOLD
    gaps = list(pairwise([0, *peaks[is_selected], len(features)]))
    while gaps:  # split each long gap at its strongest peak, if it has one
        left, right = gaps.pop()
        if right - left > MAX_GAP_FRAMES / sensitivity:
            start, stop = peaks.searchsorted(left, "right"), peaks.searchsorted(right)
            if start < stop:
                strongest = start + strengths[start:stop].argmax()
                is_selected[strongest] = True
                gaps += [(left, peaks[strongest]), (peaks[strongest], right)]
    return Landmarks(
        np.concatenate([[0], peaks[is_selected], [len(features)]]),
        np.concatenate([[True], strengths[is_selected] >= PRIMARY_THRESHOLD, [True]]),
    )
