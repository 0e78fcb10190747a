"""Linear prediction, and F0 from its residual (chapter 2; thesis appendix B)."""

import numpy as np
from scipy import fft

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE
from svlib.errors import check_range
from svlib.features.pitch import MAX_F0, MIN_F0


def compute_autocorrelation(frames: FloatArray) -> FloatArray:
    """Return R[k] = Σ s[n] s[n + k] along the last axis, in the shape of ``frames``."""
    length = frames.shape[-1]
    fft_size = fft.next_fast_len(2 * length, real=True)
    return fft.irfft(np.abs(fft.rfft(frames.astype(float), fft_size)) ** 2, fft_size)[..., :length]


def compute_lpc(frames: FloatArray, order: int = 16) -> FloatArray:
    """Find by Levinson's recursion the a[k] that best predict s[n] as Σ a[k] s[n - k].

    Parameters
    ----------
    frames : windowed, of shape (..., length)

    Returns
    -------
    a[1] to a[order], of shape (..., order).
    """
    check_range("order", order, 1, frames.shape[-1] - 1, integer=True)
    autocorrelation = compute_autocorrelation(frames)
    lpc = np.zeros((*frames.shape[:-1], order))
    error = autocorrelation[..., 0] * (1 + 1e-9) + 1e-30  # positive for silence and pure tones
    for i in range(order):
        prediction = np.sum(lpc[..., :i] * autocorrelation[..., i:0:-1], axis=-1)
        reflection = (autocorrelation[..., i + 1] - prediction) / error
        lpc[..., :i] -= reflection[..., np.newaxis] * lpc[..., :i][..., ::-1]
        lpc[..., i] = reflection
        error = error * (1 - reflection**2)
    return lpc


def compute_residual(frame: FloatArray, lpc: FloatArray) -> FloatArray:
    """Return one frame's prediction error e[n] = s[n] - Σ a[k] s[n - k], of the same length."""
    return np.convolve(frame, np.append(1, -lpc))[: len(frame)]


def estimate_residual_f0(frame: FloatArray, order: int = 16) -> float:
    """Return the F0 in Hz of one voiced frame, from the peak of its residual's autocorrelation.

    The frame should hold about three periods at 16 kHz; 40 ms suits most voices.
    """
    min_lag, max_lag = int(SAMPLE_RATE / MAX_F0), int(SAMPLE_RATE / MIN_F0)
    check_range("len(frame)", len(frame), max_lag + 1, SAMPLE_RATE)
    windowed = frame * np.hamming(len(frame))
    residual = compute_residual(windowed, compute_lpc(windowed, order))
    # A millisecond of smoothing aligns pulses that are not exactly periodic.
    autocorrelation = compute_autocorrelation(np.convolve(residual, np.hanning(16)))
    return SAMPLE_RATE / (min_lag + int(np.argmax(autocorrelation[min_lag : max_lag + 1])))


def compute_lpc_cepstra(lpc: FloatArray) -> FloatArray:
    """Return c[1] to c[order] of the all-pole filter with ``lpc``; both have shape (..., order)."""
    cepstra = lpc.copy()
    for n in range(1, lpc.shape[-1]):
        weights = np.arange(1, n + 1) / (n + 1)
        cepstra[..., n] += np.sum(weights * cepstra[..., :n] * lpc[..., :n][..., ::-1], axis=-1)
    return cepstra
