"""The log-mel filterbank, against kaldi-native-fbank."""

import kaldi_native_fbank
import numpy as np
import pytest

from svlib.errors import SvlibError
from svlib.features.filterbank import compute_filterbank


def compute_reference(signal, band_count=80):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.window_type = "hamming"
    options.mel_opts.num_bins = band_count
    extractor = kaldi_native_fbank.OnlineFbank(options)
    extractor.accept_waveform(16_000, signal * 32768)
    extractor.input_finished()
    frames = [extractor.get_frame(index) for index in range(extractor.num_frames_ready)]
    return np.reshape(frames, (-1, band_count))


@pytest.mark.parametrize("band_count", [23, 64, 80])
def test_compute_filterbank_matches_kaldi_on_speech(signal, band_count):
    actual = compute_filterbank(signal, band_count=band_count)
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, compute_reference(signal, band_count), atol=2e-3)


@pytest.mark.parametrize("sample_count", [1, 399, 400, 559, 560, 20_720, 20_880])
def test_compute_filterbank_matches_kaldi_with_offset_at_boundary_lengths(sample_count):
    signal = np.random.default_rng(0).normal(0.2, 0.05, sample_count).astype(np.float32)
    actual, expected = compute_filterbank(signal), compute_reference(signal)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_compute_filterbank_floors_digital_silence_like_kaldi():
    silence = np.zeros(1000, np.float32)
    np.testing.assert_allclose(compute_filterbank(silence), compute_reference(silence), atol=1e-5)


def test_compute_filterbank_rejects_invalid_band_count(signal):
    with pytest.raises(SvlibError, match="band_count must be an integer"):
        compute_filterbank(signal, band_count=0)
