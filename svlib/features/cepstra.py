"""Mel-frequency cepstral coefficients (chapter 2; thesis section 2.3.1 and appendix A)."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE
from svlib.errors import SvlibError, check_choice, check_range
from svlib.features.frames import THESIS_FRAMING, Framing, compute_energy, map_power_spectra

_LOG_STEP = np.log(6.4) / 27  # above 1 kHz, 27 mels multiply the frequency by 6.4


def hertz_to_mel(frequencies: ArrayLike) -> FloatArray:
    """Convert to Slaney's mel scale: linear up to 1 kHz, which is 15 mels, then logarithmic."""
    hertz = np.asarray(frequencies, float)
    return np.minimum(hertz, 1000) * 0.015 + np.log(np.maximum(hertz, 1000) / 1000) / _LOG_STEP


def mel_to_hertz(mels: ArrayLike) -> FloatArray:
    """Invert :func:`hertz_to_mel`."""
    mel = np.asarray(mels, float)
    return np.minimum(mel, 15) / 0.015 * np.exp(_LOG_STEP * np.maximum(mel - 15, 0))


def build_dct_matrix(input_count: int, coefficient_count: int) -> FloatArray:
    """Return the orthonormal DCT-II without c0, of shape (input_count, coefficient_count)."""
    positions = np.arange(input_count)[:, np.newaxis] + 0.5
    orders = np.arange(1, coefficient_count + 1)
    return np.sqrt(2 / input_count) * np.cos(np.pi * orders * positions / input_count)


@dataclass(frozen=True, kw_only=True)
class MelCepstrum:
    """The transform from power spectra to MFCCs. The defaults are the thesis's.

    Parameters
    ----------
    coefficients : number of MFCCs, starting at c1
    filters : number of mel filters
    band : outer edges of the filterbank, in Hz
    log_first : take the logarithm before the filters, as the thesis does, instead of after
    """

    coefficients: int = 14
    filters: int = 40
    band: tuple[float, float] = (133.0, 6855.0)
    log_first: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "band", tuple(self.band))  # a list is not hashable
        check_range("filters", self.filters, 2, 256, integer=True)
        check_range("coefficients", self.coefficients, 1, self.filters - 1, integer=True)
        check_range("band[1]", self.band[1], 1, SAMPLE_RATE / 2)
        check_range("band[0]", self.band[0], 0, self.band[1] - 1)
        check_choice("log_first", self.log_first, (True, False))

    def build_filterbank(self, bin_count: int = 257) -> FloatArray:
        """Return triangular filters of area 1, of shape (bin_count, filters)."""
        low_mel, high_mel = hertz_to_mel(self.band)
        corners = mel_to_hertz(np.linspace(low_mel, high_mel, self.filters + 2))
        frequencies = np.linspace(0, SAMPLE_RATE / 2, bin_count)[:, np.newaxis]
        rising = (frequencies - corners[:-2]) / np.diff(corners)[:-1]
        falling = (corners[2:] - frequencies) / np.diff(corners)[1:]
        weights = np.maximum(0, np.minimum(rising, falling))
        if not weights.any(axis=0).all():
            raise SvlibError(
                f"With filters={self.filters}, one lies between two of the {bin_count} bins. "
                "Use fewer filters or a longer FFT."
            )
        return weights / weights.sum(axis=0)

    def __call__(self, power: FloatArray) -> FloatArray:
        """Map (frame_count, bin_count) power to MFCCs in dB: (frame_count, coefficients)."""
        filterbank, dct_matrix, combined = _build_matrices(self, power.shape[1])
        if self.log_first:
            return np.log(power) @ combined
        return np.log(power @ filterbank) @ dct_matrix


@functools.lru_cache(maxsize=32)
def _build_matrices(cepstrum: MelCepstrum, bin_count: int) -> list[FloatArray]:
    filterbank = cepstrum.build_filterbank(bin_count)
    dct_matrix = build_dct_matrix(cepstrum.filters, cepstrum.coefficients) * 10 / np.log(10)
    matrices = (filterbank, dct_matrix, filterbank @ dct_matrix)
    return [matrix.astype(np.float32) for matrix in matrices]


def mfcc(
    signal: ArrayLike,
    *,
    coefficients: int = 14,
    log_first: bool = True,
    framing: Framing = THESIS_FRAMING,
) -> FloatArray:
    """Compute mel-frequency cepstral coefficients.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz; floats with full scale at 1, or int16
    coefficients : number of MFCCs, starting at c1
    log_first : take the logarithm before the mel filters, as the thesis does; ``False`` is
        today's convention

    Returns
    -------
    MFCCs in dB, of shape (frame_count, coefficients).

    Examples
    --------
    >>> mfcc(np.sin(0.1 * np.arange(16_000))).shape
    (201, 14)
    """
    cepstrum = MelCepstrum(coefficients=coefficients, log_first=log_first)
    return map_power_spectra(cepstrum, signal, framing)


def compute_cepstra_and_energy(
    signal: ArrayLike, *cepstra: MelCepstrum, framing: Framing = THESIS_FRAMING
) -> FloatArray:
    """Return a row for each frame: the coefficients of each of ``cepstra``, then energy in dB."""

    def compute_rows(power: FloatArray) -> FloatArray:
        return np.column_stack([*(cepstrum(power) for cepstrum in cepstra), compute_energy(power)])

    return map_power_spectra(compute_rows, signal, framing)
