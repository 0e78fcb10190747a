import numpy as np
import pytest
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from svlib.errors import SvlibError
from svlib.metrics import Turn, compute_diarization_errors


def draw_turns(rng, prefix):
    """Return turns in which different speakers overlap, and no speaker overlaps themselves."""
    turns = []
    for speaker in range(rng.integers(1, 5)):
        spans = np.sort(rng.uniform(0, 30, 2 * rng.integers(1, 5))).reshape(-1, 2)
        turns += [Turn(start, end, f"{prefix}{speaker}") for start, end in spans]
    return turns


def build_annotation(turns):
    annotation = Annotation()
    for index, (start, end, speaker) in enumerate(turns):
        annotation[Segment(start, end), index] = speaker
    return annotation


@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("skip_overlap", [False, True])
def test_compute_diarization_errors_matches_pyannote(collar, skip_overlap):
    metric = DiarizationErrorRate(collar=2 * collar, skip_overlap=skip_overlap)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        reference, hypothesis = draw_turns(rng, "r"), draw_turns(rng, "h")
        annotations = map(build_annotation, (reference, hypothesis))
        expected = metric(*annotations, uem=Timeline([Segment(-1, 31)]), detailed=True)
        errors = compute_diarization_errors(
            reference, hypothesis, collar=collar, skip_overlap=skip_overlap
        )
        names = ("missed detection", "false alarm", "confusion", "total")
        assert errors == pytest.approx([expected[name] for name in names], abs=1e-5)
        assert errors.rate == pytest.approx(expected["diarization error rate"])


def test_compute_diarization_errors_mapping_is_optimal_not_greedy():
    reference = [Turn(0, 9, "Ann"), Turn(9, 13, "Bo")]
    hypothesis = [Turn(0, 4, "x"), Turn(4, 13, "y")]  # greedy matching pairs Ann with y, for 5 s
    assert compute_diarization_errors(reference, hypothesis) == (0, 0, 5, 13)


def test_compute_diarization_errors_self_overlap_counts_once():
    reference = [Turn(0, 3, "Ann"), Turn(2, 5, "Ann")]
    assert compute_diarization_errors(reference, [Turn(0, 5, "x")]) == (0, 0, 0, 5)


def test_compute_diarization_errors_empty_sides():
    turns = [Turn(1, 3, "Ann")]
    assert compute_diarization_errors(turns, []) == (2, 0, 0, 2)
    assert compute_diarization_errors([], turns) == (0, 2, 0, 0)
    assert np.isnan(compute_diarization_errors([], []).rate)


@pytest.mark.parametrize("turn", [Turn(2, 1, "a"), Turn(0, np.inf, "a"), Turn(np.nan, 1, "a")])
def test_compute_diarization_errors_invalid_turn(turn):
    with pytest.raises(SvlibError, match="start <= end"):
        compute_diarization_errors([Turn(0, 1, "a")], [turn])


def test_compute_diarization_errors_negative_collar():
    with pytest.raises(SvlibError, match="collar"):
        compute_diarization_errors([], [], collar=-1)
