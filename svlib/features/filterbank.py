"""Kaldi's log-mel filterbank, the input of neural speaker encoders."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, as_signal
from svlib.errors import check_range

FILTERBANK_FRAME_LENGTH = 400  # 25 ms
FILTERBANK_HOP = 160  # 10 ms

_FFT_SIZE = 512
_PRE_EMPHASIS = 0.97
_MIN_FREQUENCY = 20.0  # Hz
_INT16_SCALE = 32768  # Kaldi does not scale 16-bit samples to [-1, 1]
_BLOCK_SIZE = 128  # frames; a block fits the processor's cache


def compute_filterbank(signal: ArrayLike, *, band_count: int = 80) -> FloatArray:
    """Compute log-mel energies as Kaldi does with a Hamming window and no dither.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz, with full scale at 1
    band_count : number of mel triangles from 20 Hz to 8 kHz

    Returns
    -------
    Natural logarithms as float32, shape (frame_count, band_count). Frame ``t`` covers samples
    ``160 * t`` to ``160 * t + 400``, so a signal shorter than 25 ms has no frames.

    Examples
    --------
    >>> compute_filterbank(np.sin(0.4 * np.arange(16_000))).shape
    (98, 80)
    """
    check_range("band_count", band_count, 3, 120, integer=True)
    samples = as_signal(signal)
    frame_count = max(0, 1 + (len(samples) - FILTERBANK_FRAME_LENGTH) // FILTERBANK_HOP)
    energies = np.empty((frame_count, band_count), np.float32)
    window = np.hamming(FILTERBANK_FRAME_LENGTH).astype(np.float32) * _INT16_SCALE
    padded = np.zeros((min(frame_count, _BLOCK_SIZE), _FFT_SIZE), np.float32)
    for start in range(0, frame_count, _BLOCK_SIZE):
        stop = min(start + _BLOCK_SIZE, frame_count)
        end_sample = (stop - 1) * FILTERBANK_HOP + FILTERBANK_FRAME_LENGTH
        frames = _emphasise_frames(samples[start * FILTERBANK_HOP : end_sample])
        np.multiply(frames, window, out=padded[: len(frames), :FILTERBANK_FRAME_LENGTH])
        power = np.abs(fft.rfft(padded[: len(frames)]))
        power *= power
        np.matmul(power, _build_mel_weights(band_count), out=energies[start:stop])
    np.maximum(energies, np.finfo(np.float32).eps, out=energies)
    return np.log(energies, out=energies)


def _emphasise_frames(samples: FloatArray) -> FloatArray:
    """Remove each frame's mean, then pre-emphasise it with its first sample repeated.

    Both steps are linear, so the filter runs once over ``samples`` and not once for each frame.
    """
    filtered = samples.copy()
    filtered[1:] -= _PRE_EMPHASIS * samples[:-1]
    raw_frames, filtered_frames = sliding_window_view(
        np.stack([samples, filtered]), FILTERBANK_FRAME_LENGTH, axis=1
    )[:, ::FILTERBANK_HOP]
    means = np.einsum("ij->i", raw_frames) / FILTERBANK_FRAME_LENGTH
    frames = filtered_frames - (1 - _PRE_EMPHASIS) * means[:, np.newaxis]
    frames[:, 0] = (1 - _PRE_EMPHASIS) * (raw_frames[:, 0] - means)
    return frames


@functools.cache
def _build_mel_weights(band_count: int) -> FloatArray:
    """Return triangles of unit height that are linear in mel, shape (bin_count, band_count)."""
    bin_mels = np.log1p(fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    edges = np.linspace(np.log1p(_MIN_FREQUENCY / 700), bin_mels[-1], band_count + 2)
    distances = np.abs(bin_mels[:, np.newaxis] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - distances, 0).astype(np.float32)
