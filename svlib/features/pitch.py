"""Fundamental frequency by RAPT, the ESPS tracker's algorithm (chapter 2)."""

import sys
import types

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, as_signal, normalise_peak, resample
from svlib.features.frames import THESIS_FRAME_RATE, THESIS_FRAMING

# pysptk imports pkg_resources, which setuptools has dropped, only to find its example file.
_placeholder_module = types.ModuleType("pkg_resources")
sys.modules.setdefault("pkg_resources", _placeholder_module)
try:
    import pysptk
finally:
    if sys.modules["pkg_resources"] is _placeholder_module:
        del sys.modules["pkg_resources"]

MIN_F0, MAX_F0 = 60.0, 500.0  # Hz
DEFAULT_F0 = 150.0  # Hz, for a recording with no voiced frame
_TRACKER_SAMPLE_RATE = 8_000  # the harmonics that matter lie below 4 kHz, at a third of the cost
_CHUNK_LENGTH = 30 * _TRACKER_SAMPLE_RATE  # samples tracked at a time, which keeps the cost linear


def track_f0(signal: ArrayLike) -> FloatArray:
    """Return F0 in Hz for each of the thesis's frames of a 16 kHz signal, and 0 where unvoiced."""
    signal = as_signal(signal)
    resampled = resample(signal - signal.mean(), SAMPLE_RATE, _TRACKER_SAMPLE_RATE)
    samples = normalise_peak(resampled, 16_000)  # RAPT finds no voicing below 16-bit levels
    hop = _TRACKER_SAMPLE_RATE // THESIS_FRAME_RATE
    f0 = np.zeros(1 + len(signal) // THESIS_FRAMING.hop, np.float32)
    for start in range(0, len(samples), _CHUNK_LENGTH):
        chunk = samples[start : start + _CHUNK_LENGTH]
        # Leading zeros centre RAPT's window on our frame. Trailing zeros make short input long
        # enough, and the length even: an odd one leaves state behind that changes the next call.
        padded = np.pad(chunk, (hop, 20 * hop + len(chunk) % 2))
        estimates = pysptk.rapt(padded, _TRACKER_SAMPLE_RATE, hop, min=MIN_F0, max=MAX_F0)
        chunk_f0 = f0[start // hop : (start + _CHUNK_LENGTH) // hop]
        chunk_f0[:] = estimates[: len(chunk_f0)]
    return f0


def interpolate_unvoiced(f0: FloatArray) -> FloatArray:
    """Replace the zeros in ``f0``, of shape (frame_count,), by linear interpolation."""
    voiced_frames = np.flatnonzero(f0)
    if not len(voiced_frames):
        return np.full_like(f0, DEFAULT_F0)
    return np.interp(np.arange(len(f0)), voiced_frames, f0[voiced_frames]).astype(f0.dtype)
