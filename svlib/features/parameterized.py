"""The paper's parameterized features: a cepstrum whose warp has two parameters (chapter 10)."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE
from svlib.errors import check_range
from svlib.features.cepstra import MelCepstrum, build_dct_matrix
from svlib.features.frames import Framing, map_power_spectra, to_decibels

PAPER_FRAMING = Framing(length=256, hop=160, fft_size=256)
NYQUIST_BIN = PAPER_FRAMING.fft_size // 2  # the paper's N/2
LIFTER_TAP_COUNT = 21
LIFTER_PASS_EDGE, LIFTER_STOP_EDGE = 0.12, 0.2  # cycles per bin
WARP_SAMPLE_COUNT = 64
PFS_COEFFICIENT_COUNT = 30


@dataclass(frozen=True)
class Warp:
    """``alpha`` regions of the spectrum, each ``beta`` times as wide as the one below.

    Every region gets the same number of samples. A fractional ``alpha`` ends with that fraction
    of one more region, in width and in samples, so the warp changes continuously with it.
    """

    alpha: float = 4
    beta: float = 1.7

    def __post_init__(self) -> None:
        check_range("alpha", self.alpha, 1, WARP_SAMPLE_COUNT)
        check_range("beta", self.beta, 0.01, 100)

    @property
    def knots(self) -> FloatArray:
        """The fraction of the samples that lies below each edge, from 0 to 1."""
        return np.append(np.arange(self.alpha), self.alpha) / self.alpha

    @property
    def widths(self) -> FloatArray:
        """The regions' widths in bins: the terms of the paper's equation 1.

        Examples
        --------
        >>> Warp(alpha=2, beta=3).widths
        array([32., 96.])
        """
        fractions = np.diff(self.knots)
        widths = fractions * float(self.beta) ** np.arange(len(fractions))
        return NYQUIST_BIN * widths / widths.sum()

    @property
    def edges(self) -> FloatArray:
        """The regions' edges in bins, from 0 to N/2."""
        return np.append(0, self.widths.cumsum())

    @property
    def positions(self) -> FloatArray:
        """The 64 positions at which the spectrum is sampled, in bins."""
        fractions = (np.arange(WARP_SAMPLE_COUNT) + 0.5) / WARP_SAMPLE_COUNT
        return np.interp(fractions, self.knots, self.edges)

    def sample_spectra(self, spectra: FloatArray) -> FloatArray:
        """Step 3: interpolate spectra of shape (..., N/2 + 1) at the positions: (..., 64)."""
        lower_bins = np.minimum(self.positions.astype(int), NYQUIST_BIN - 1)
        weights = self.positions - lower_bins
        return (1 - weights) * spectra[..., lower_bins] + weights * spectra[..., lower_bins + 1]


@dataclass(frozen=True, kw_only=True)
class WarpedCepstrum(MelCepstrum):
    """A filterbank cepstrum whose filters follow ``warp`` across the band, not the mel scale."""

    warp: Warp = Warp(beta=1)

    def build_filterbank(self, bin_count: int = 257) -> FloatArray:
        """Return triangular filters of area 1, of shape (bin_count, filters)."""
        edge_frequencies = np.interp(self.warp.edges, (0, NYQUIST_BIN), self.band)
        frequencies = np.linspace(0, SAMPLE_RATE / 2, bin_count)
        warped = np.interp(frequencies, edge_frequencies, self.warp.knots) * (self.filters + 1)
        distances = warped[:, np.newaxis] - np.arange(1, self.filters + 1)
        weights = np.maximum(0, 1 - np.abs(distances))
        return weights / weights.sum(axis=0)


def compute_log_spectra(signal: ArrayLike) -> FloatArray:
    """Step 1: return each frame's log magnitude in dB, of shape (frame_count, N/2 + 1)."""
    return map_power_spectra(to_decibels, signal, PAPER_FRAMING)


@functools.cache
def design_lifter() -> FloatArray:
    """Return the taps of the equiripple low-pass filter that runs along frequency."""
    from scipy.signal import remez  # slow to import

    taps = remez(LIFTER_TAP_COUNT, [0, LIFTER_PASS_EDGE, LIFTER_STOP_EDGE, 0.5], [1, 0], fs=1)
    return taps / taps.sum()


def smooth_spectra(spectra: FloatArray) -> FloatArray:
    """Step 2: remove the harmonics from spectra of shape (..., N/2 + 1), reflected at both ends."""
    bins = np.pad(np.arange(NYQUIST_BIN + 1), LIFTER_TAP_COUNT // 2, mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(spectra[..., bins], LIFTER_TAP_COUNT, -1)
    return windows @ design_lifter()


def compute_warped_cepstra(samples: FloatArray) -> FloatArray:
    """Step 4: apply the DCT to samples of shape (..., 64), and keep c1 to c30."""
    return samples @ build_dct_matrix(WARP_SAMPLE_COUNT, PFS_COEFFICIENT_COUNT)


@functools.lru_cache(maxsize=128)
def build_pfs_matrix(warp: Warp) -> FloatArray:
    """Return steps 2 to 4, which are linear, as one matrix of shape (N/2 + 1, 30)."""
    smoothed = smooth_spectra(np.eye(NYQUIST_BIN + 1))
    return compute_warped_cepstra(warp.sample_spectra(smoothed)).astype(np.float32)


def pfs(signal: ArrayLike, *, alpha: float = 4, beta: float = 1.7) -> FloatArray:
    """Compute the parameterized features, 100 frames a second.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz; floats with full scale at 1, or int16
    alpha : number of regions, from 1 to 64; see :class:`~svlib.features.Warp` for fractions
    beta : width of each region over that of the one below; 1 samples uniformly

    Returns
    -------
    Features in dB, of shape (frame_count, 30).

    Examples
    --------
    >>> pfs(np.sin(0.1 * np.arange(16_000))).shape
    (101, 30)
    """
    return compute_log_spectra(signal) @ build_pfs_matrix(Warp(alpha, beta))
