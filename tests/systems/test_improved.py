from dataclasses import replace

import numpy as np
import pytest

from svlib import SvlibError, evaluate, load_audio
from svlib.audio import resample
from svlib.channel import STANDARD_LINE
from svlib.corpora import Recording, build_recording
from svlib.systems import ENROLMENT_LINES, ImprovedSegment, Segment


@pytest.mark.parametrize("boundaries", ["network", "labels"])
def test_from_thesis_equals_segment_system(small_corpus, boundaries):
    expected = evaluate(small_corpus, system=Segment(boundaries=boundaries)).trials.scores
    evaluation = evaluate(small_corpus, system=ImprovedSegment.from_thesis(boundaries=boundaries))
    np.testing.assert_allclose(evaluation.trials.scores, expected, atol=1e-3)


def test_improved_identifies_under_mismatch_where_segment_fails(small_corpus):
    segment, improved = (
        evaluate(small_corpus, system=name, channel="mismatch").identification.value
        for name in ("segment", "improved")
    )
    assert segment < improved == 1


def test_find_path_recovers_labelled_boundaries(extract_groups):
    system = ImprovedSegment()
    enrolment, tests = extract_groups(system)
    (models,), ((sentence,),) = system.fit_band(enrolment, "wide"), tests[0][0].versions["wide"]
    spans = system.find_path(models, replace(sentence, spans=np.zeros_like(sentence.spans)))
    assert np.median(abs(spans - sentence.spans)) <= 3  # frames


def test_features_measure_bandwidth_from_signal(utterance):
    system, signal = ImprovedSegment(), load_audio(utterance.path)
    upsampled = resample(resample(signal, 16_000, 8000), 8000, 16_000)
    assert not system.features(build_recording(upsampled / 4)).is_wide
    wide_line = replace(ENROLMENT_LINES[1], narrow=False, snr_db=30)
    assert system.features(Recording(utterance, wide_line)).is_wide


def test_enrolment_line_differs_from_test_line_of_same_recording(utterance):
    system = ImprovedSegment(lines=(STANDARD_LINE,))
    simulated, received = (
        system.features(Recording(utterance, line)).versions["narrow"][0][0].frames[:, :-1]
        for line in (None, STANDARD_LINE)
    )
    assert abs(simulated - received).mean() > 0.5


def test_mean_normalisation_cancels_constant_cepstral_offset(recording):
    (sentence,) = ImprovedSegment(normalise="mean").features(recording).versions["wide"][0]
    (reference,) = ImprovedSegment(normalise="level").features(recording).versions["wide"][0]
    cepstra, energy = reference.frames[:, :-2], reference.frames[:, -2]
    expected = cepstra - cepstra[energy > -25].mean(axis=0)
    np.testing.assert_allclose(sentence.frames[:, :-2], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("covariance", "round"),
        ("relevance", None),
        ("components", 2),
        ("part", (0.7, 0.3)),
        ("rich", False),
        ("tails", 0),
    ],
)
def test_improved_rejects_invalid_or_incompatible_setting(setting, value):
    with pytest.raises(SvlibError, match=setting):
        ImprovedSegment(**{setting: value})
