import numpy as np
import pytest
from scipy.signal import lfilter

from svlib import load_audio
from svlib.features import (
    compute_frame_features,
    estimate_residual_f0,
    interpolate_unvoiced,
    track_f0,
)


def synthesise_vowel(period, length=16_000):
    """Return a pulse train filtered by two resonances."""
    poles = 0.96 * np.exp(2j * np.pi * np.array([600, -600, 1700, -1700]) / 16_000)
    vowel = lfilter([1], np.poly(poles).real, np.arange(length) % period == 0)
    return 0.5 * vowel / np.abs(vowel).max()


@pytest.mark.parametrize("period", [160, 100, 64])
def test_f0_estimators_find_known_f0(period):
    vowel, expected = synthesise_vowel(period), pytest.approx(16_000 / period, rel=0.02)
    assert np.median(track_f0(vowel)) == expected
    assert estimate_residual_f0(vowel[800:1440]) == expected


def test_f0_estimators_agree_on_speech(signal):
    f0 = track_f0(signal)
    voiced_frames = np.flatnonzero(f0)[::5]
    residual_f0 = [estimate_residual_f0(signal[i - 320 : i + 320]) for i in 80 * voiced_frames]
    assert np.mean(np.abs(residual_f0 / f0[voiced_frames] - 1) < 0.1) > 0.75


def test_track_f0_is_invariant_to_level(signal):
    np.testing.assert_allclose(track_f0(signal / 1024), track_f0(signal), atol=0.01)


def test_track_f0_covers_long_signal():
    f0 = track_f0(np.r_[synthesise_vowel(160, 31 * 16_000), synthesise_vowel(80)])
    assert np.median(f0[-400:-200]) == pytest.approx(100, rel=0.02)
    assert np.median(f0[-200:]) == pytest.approx(200, rel=0.02)


def test_interpolate_unvoiced_equals_hand_calculation():
    f0 = interpolate_unvoiced(np.array([0.0, 100, 0, 0, 130, 0]))
    assert f0.tolist() == [100, 100, 110, 120, 130, 130]


@pytest.mark.parametrize("length", [1, 79, 400, 1601])
def test_compute_frame_features_is_finite_for_short_signal(signal, length):
    features = compute_frame_features(signal[8000 : 8000 + length])
    assert features.shape == (1 + length // 80, 16)
    assert np.isfinite(features).all()


def test_compute_frame_features_is_independent_of_earlier_calls(sample, signal):
    expected = compute_frame_features(signal)
    for length, utterance in enumerate(sample.utterances[10:14], 20_001):  # odd and even at 8 kHz
        compute_frame_features(load_audio(utterance.path)[:length])
        np.testing.assert_array_equal(compute_frame_features(signal), expected)
