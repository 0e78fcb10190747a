"""How proposed boundaries compare with a corpus's own (chapter 3)."""

from collections.abc import Iterable

from svlib.arrays import BoolArray, FloatArray
from svlib.audio import Seconds
from svlib.corpora import Labels
from svlib.features import THESIS_FRAME_RATE
from svlib.segmentation import connect_landmarks, find_landmarks

BOUNDARY_TOLERANCE: Seconds = 0.02


def match_boundaries(
    boundaries: FloatArray, proposed: FloatArray, tolerance: Seconds = BOUNDARY_TOLERANCE
) -> BoolArray:
    """Mark each boundary that has a proposed time near it. Both are sorted, in seconds."""
    tolerance += 1e-9
    earlier_counts = proposed.searchsorted(boundaries - tolerance)
    return proposed.searchsorted(boundaries + tolerance) > earlier_counts


def measure_network_quality(
    sentences: Iterable[tuple[FloatArray, Labels]], *, sensitivity: float = 1.0
) -> dict[str, float]:
    """Return the size and recall of the networks for (frame features, labels) pairs.

    A recording's two ends count neither as landmarks nor as boundaries.
    """
    landmark_count = segment_count = match_count = boundary_count = phone_count = 0
    for features, labels in sentences:
        landmarks = find_landmarks(features, sensitivity=sensitivity)
        inner_times = landmarks.frames[1:-1] / THESIS_FRAME_RATE
        landmark_count += len(inner_times)
        segment_count += len(connect_landmarks(landmarks).starts)
        match_count += int(match_boundaries(labels.boundaries, inner_times).sum())
        boundary_count += len(labels.boundaries)
        phone_count += len(labels.phones)
    return {
        "landmarks per boundary": landmark_count / boundary_count,
        "segments per phone": segment_count / phone_count,
        "recall": match_count / boundary_count,
    }
