import numpy as np
import pytest

from svlib.features import compute_frame_features
from svlib.segmentation import compute_spectral_change, find_landmarks


def test_compute_spectral_change_equals_naive_version():
    features = np.random.default_rng(0).normal(size=(20, 16))
    spectra = features[:, :15] * [*[1] * 14, 2]
    differences = [
        spectra[t : t + 3].mean(axis=0) - spectra[t - 3 : t].mean(axis=0) for t in range(3, 18)
    ]
    expected = np.linalg.norm(differences, axis=1)
    np.testing.assert_allclose(compute_spectral_change(features)[3:18], expected)


def test_find_landmarks_marks_tone_change_as_primary():
    phases = 2 * np.pi * np.arange(8000) / 16_000
    tones = np.r_[np.zeros(8000), np.sin(500 * phases), np.sin(3000 * phases)] / 2
    noise = np.random.default_rng(0).normal(0, 1e-3, len(tones))
    landmarks = find_landmarks(compute_frame_features(tones + noise))
    for boundary_frame in (100, 200):
        assert np.abs(landmarks.frames[landmarks.is_primary] - boundary_frame).min() <= 4


@pytest.mark.parametrize("noise_gain", [0, 0.5])
def test_find_landmarks_adds_few_in_long_pause(signal, noise_gain):
    pause = np.random.default_rng(0).normal(0, noise_gain * signal[200:1500].std(), 160_000)
    original_count, padded_count = (
        len(find_landmarks(compute_frame_features(samples)).frames)
        for samples in (signal, np.r_[signal, pause])
    )
    assert padded_count < 1.3 * original_count


def test_find_landmarks_count_rises_with_sensitivity(signal):
    features = compute_frame_features(signal)
    counts = [len(find_landmarks(features, sensitivity=value).frames) for value in (0.5, 1, 2)]
    assert counts[0] < counts[1] < counts[2]
