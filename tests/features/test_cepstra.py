import librosa
import numpy as np
import pytest
from scipy import fft
from scipy.signal import get_window, lfilter

from svlib import SvlibError, mfcc
from svlib.features import MelCepstrum, append_deltas, compute_energy, compute_power_spectrum

MEL_SETTINGS = {"sr": 16_000, "n_fft": 512, "n_mels": 40, "fmin": 133, "fmax": 6855, "norm": 1}


def compute_naive_power(signal):
    padded = np.pad(lfilter([1, -0.97], 1, signal), 164)
    window = get_window("hamming", 328)
    starts = range(0, len(signal) + 1, 80)
    return np.array([abs(np.fft.rfft(padded[i : i + 328] * window, 512)) ** 2 for i in starts])


def test_mfcc_conventional_order_equals_librosa(signal):
    power = librosa.feature.melspectrogram(
        y=lfilter([1, -0.97], 1, signal),
        win_length=328,
        hop_length=80,
        window="hamming",
        pad_mode="constant",
        **MEL_SETTINGS,
    )
    levels = librosa.power_to_db(power, amin=1e-30, top_db=None)
    expected = librosa.feature.mfcc(S=levels, n_mfcc=15)[1:].T
    np.testing.assert_allclose(mfcc(signal, log_first=False), expected, atol=0.01)


def test_mfcc_thesis_order_equals_naive_version(signal):
    power = compute_naive_power(signal) + 1e-10 * np.abs(signal).max() ** 2
    filtered = 10 * np.log10(power) @ librosa.filters.mel(**MEL_SETTINGS).T
    np.testing.assert_allclose(mfcc(signal), fft.dct(filtered, norm="ortho")[:, 1:15], atol=0.01)


def test_compute_energy_equals_naive_version(signal):
    expected = 10 * np.log10(compute_naive_power(signal).sum(axis=1))
    np.testing.assert_allclose(compute_energy(compute_power_spectrum(signal)), expected, atol=0.01)


@pytest.mark.parametrize("log_first", [True, False])
def test_mfcc_is_invariant_to_level(signal, log_first):
    quiet, loud = (mfcc(gain * signal, log_first=log_first) for gain in (0.001, 3))
    np.testing.assert_allclose(quiet, loud, atol=0.02)


def test_append_deltas_equals_librosa(signal):
    cepstra = mfcc(signal)
    expected = librosa.feature.delta(cepstra, width=5, axis=0, mode="nearest")
    np.testing.assert_allclose(append_deltas(cepstra)[:, 14:], expected, atol=1e-3)


@pytest.mark.parametrize("coefficients", [40, 0, 13.0, np.nan, "13"])
def test_mfcc_rejects_invalid_coefficient_count(signal, coefficients):
    with pytest.raises(SvlibError, match=r"coefficients must be an integer in \[1, 39\]"):
        mfcc(signal, coefficients=coefficients)


def test_build_filterbank_rejects_empty_filter():
    with pytest.raises(SvlibError, match="filters=250"):
        MelCepstrum(filters=250).build_filterbank()
