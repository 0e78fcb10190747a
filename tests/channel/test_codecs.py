"""Round trips through real codecs."""

import numpy as np
import pytest
from scipy.signal import correlate

from svlib.channel.codecs import CODEC_NAMES, apply_codec
from svlib.errors import SvlibError

NARROW_CODECS = {"g711", "g723_1", "g726", "mp3_narrow", "opus_narrow"}


@pytest.mark.parametrize("name", CODEC_NAMES)
def test_apply_codec_is_lossy_and_keeps_length_and_level(signal, name):
    decoded = apply_codec(signal, name)
    assert (decoded.shape, decoded.dtype) == (signal.shape, np.float32)
    correlations = correlate(decoded, signal) / np.linalg.norm(signal) / np.linalg.norm(decoded)
    assert 0.7 < correlations.max() < 0.9999
    assert 0 <= correlations.argmax() - (len(signal) - 1) < 0.07 * 16_000
    assert decoded.std() == pytest.approx(signal.std(), rel=0.25)
    np.testing.assert_array_equal(apply_codec(signal, name), decoded)


@pytest.mark.parametrize("name", CODEC_NAMES)
def test_apply_codec_has_documented_bandwidth(name):
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000)
    power = np.abs(np.fft.rfft(apply_codec(noise, name))) ** 2  # bins of 1 Hz
    assert (power[4800:].sum() < 1e-3 * power.sum()) == (name in NARROW_CODECS)


@pytest.mark.parametrize("name", CODEC_NAMES)
def test_apply_codec_accepts_short_silence(name):
    decoded = apply_codec(np.zeros(7), name)
    assert decoded.shape == (7,)
    assert np.abs(decoded).max() < 0.01


def test_apply_codec_rejects_unknown_name(signal):
    with pytest.raises(SvlibError, match="must be one of aac, .*got 'gsm'"):
        apply_codec(signal, "gsm")
