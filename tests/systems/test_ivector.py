from dataclasses import replace

import numpy as np
import pytest

from svlib.channel.line import STANDARD_LINE
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.features.front_ends import NARROW_BAND, WIDE_BAND, FrontEnd, build_linear_cepstrum
from svlib.systems.ivector import IVectorSystem
from svlib.systems.subsystems import embed_signal, pool_embeddings, score_subsystems
from svlib.systems.training_data import draw_training_signals

SMALL_SYSTEM = IVectorSystem(components=8, rank=20, dimension=12)


def score_unseen_speakers(subsystems, sample, line):
    """Scores of shape (6, 6, subsystem_count), in which the diagonal holds the targets."""
    enrolment, tests = [], []
    for utterances in list(sample.by_speaker().values())[10:]:
        signals = [Recording(each).signal() for each in utterances[2:6]]
        enrolment.append([embed_signal(signal, subsystems) for signal in signals])
        tests.append([embed_signal(Recording(utterances[0], line).signal(), subsystems)])
    return score_subsystems(subsystems, pool_embeddings(tests), pool_embeddings(enrolment))


def compute_ordered_fraction(scores):
    """The fraction of (target, non-target) pairs in which the target has the higher score."""
    return np.mean(np.diag(scores)[:, None] > scores[~np.eye(len(scores), dtype=bool)])


def test_learn_subsystems_separates_unseen_speakers(sample):
    arrays = SMALL_SYSTEM.learn_subsystems(sample.only(sample.speakers[:10]).utterances)
    subsystems = SMALL_SYSTEM.load_subsystems(arrays)
    assert [subsystem.front_end.is_wide for subsystem in subsystems.values()] == [False, True]
    clean, mismatched = (
        score_unseen_speakers(subsystems, sample, x) for x in (None, STANDARD_LINE)
    )
    assert compute_ordered_fraction(clean[..., 0]) > 0.8
    assert compute_ordered_fraction(clean[..., 1]) > 0.8
    assert compute_ordered_fraction(mismatched[..., 0]) > 0.75


def test_learn_subsystems_other_front_end(small_corpus):
    front_end = FrontEnd(cepstrum=build_linear_cepstrum(9, 20, NARROW_BAND), delta_order=2)
    system = replace(SMALL_SYSTEM, front_end=front_end, wide_front_end=None)
    (subsystem,) = system.load_subsystems(system.learn_subsystems(small_corpus.utterances)).values()
    assert subsystem.extractor.matrix.shape == (8, 30, 20)


def test_learn_subsystems_too_little_speech(small_corpus):
    with pytest.raises(SvlibError, match="rank=100 needs more speech"):
        IVectorSystem().learn_subsystems(small_corpus.utterances[:20:10])


@pytest.mark.parametrize(
    "settings",
    [
        {"front_end": FrontEnd(cepstrum=build_linear_cepstrum(9, 20, WIDE_BAND))},
        {"wide_front_end": FrontEnd(cepstrum=build_linear_cepstrum(9, 20, NARROW_BAND))},
        {"dimension": 1000},
    ],
)
def test_ivector_system_invalid_setting(settings):
    with pytest.raises(SvlibError, match=f"^{next(iter(settings))} must be"):
        IVectorSystem(**settings)


def test_draw_training_signals_is_seeded_and_varied(sample):
    first, second = (list(draw_training_signals(sample.utterances[:2])) for _ in range(2))
    np.testing.assert_equal(first, second)
    assert len({label for label, _ in first}) == 5  # a class for each speed
    assert len({signal.tobytes() for _, signal in first}) == len(first) == 5 * 2 * 4


def test_draw_training_signals_keeps_single_words_at_one_speed(sample):
    words = [replace(each, time_range=(0.5, 1.2)) for each in sample.utterances[:10]]
    assert {label for label, _ in draw_training_signals(words)} == {
        f"{words[0].speaker} at speed 1.0"
    }
