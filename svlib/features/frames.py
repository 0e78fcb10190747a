"""The one framing routine, and the short-time power spectrum (chapter 2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, Signal, as_signal, compute_peak
from svlib.errors import check_range
from svlib.parallel import map_row_blocks

_BLOCK_SIZE = 256  # frames transformed together: few enough to stay in the processor's cache
_POWER_FLOOR = 1e-10  # relative to the squared peak sample, so that silence has a logarithm


@dataclass(frozen=True, kw_only=True)
class Framing:
    """Frame length, hop and FFT size, in samples at 16 kHz. The defaults are the thesis's."""

    length: int = 328  # 20.5 ms
    hop: int = 80  # 5 ms
    fft_size: int = 512
    pre_emphasis: float = 0.97

    def __post_init__(self) -> None:
        check_range("fft_size", self.fft_size, 2, 2**16, integer=True)
        check_range("length", self.length, 2, self.fft_size, integer=True)
        check_range("hop", self.hop, 1, SAMPLE_RATE, integer=True)
        check_range("pre_emphasis", self.pre_emphasis, 0, 1)

    @property
    def window(self) -> FloatArray:
        """The periodic Hamming window, of shape (length,)."""
        return np.hamming(self.length + 1)[:-1].astype(np.float32)

    @property
    def frequencies(self) -> FloatArray:
        """The frequency of each bin in Hz, of shape (fft_size // 2 + 1,)."""
        return fft.rfftfreq(self.fft_size, 1 / SAMPLE_RATE)


THESIS_FRAMING = Framing()
STANDARD_FRAMING = Framing(length=400, hop=160)  # 25 ms every 10 ms
THESIS_FRAME_RATE = SAMPLE_RATE // THESIS_FRAMING.hop


def frame_signal(signal: Signal, framing: Framing = THESIS_FRAMING) -> FloatArray:
    """Pre-emphasise ``signal`` and cut it into frames, without windowing them.

    Frame ``t`` is centred on sample ``t * hop``, and the signal is zero beyond its ends.

    Returns
    -------
    A read-only view of shape (1 + sample_count // hop, length).
    """
    padding = framing.length // 2
    padded = np.zeros(len(signal) + framing.length, np.float32)
    emphasised = padded[padding : padding + len(signal)]
    np.multiply(signal[:-1], -framing.pre_emphasis, out=emphasised[1:])
    emphasised += signal
    return np.lib.stride_tricks.sliding_window_view(padded, framing.length)[:: framing.hop]


def map_power_spectra(
    function: Callable[[FloatArray], FloatArray],
    signal: ArrayLike,
    framing: Framing = THESIS_FRAMING,
) -> FloatArray:
    """Apply ``function`` to the power spectra one block of frames at a time, to bound memory.

    Parameters
    ----------
    function : takes power of shape (block_frame_count, bin_count)
    signal : shape (sample_count,), at 16 kHz

    Returns
    -------
    The results of all blocks, concatenated along the first axis.
    """
    signal = as_signal(signal)
    power_floor = np.float32(max(_POWER_FLOOR * compute_peak(signal) ** 2, 1e-30))
    window = framing.window

    def transform_frames(frames: FloatArray) -> FloatArray:
        padded = np.zeros((_BLOCK_SIZE, framing.fft_size), np.float32)
        results = []
        for start in range(0, len(frames), _BLOCK_SIZE):
            block = frames[start : start + _BLOCK_SIZE]
            np.einsum("ij,j->ij", block, window, out=padded[: len(block), : framing.length])
            power = np.abs(fft.rfft(padded[: len(block)]))
            power *= power
            power += power_floor
            results.append(function(power))
        return np.concatenate(results)

    return map_row_blocks(transform_frames, frame_signal(signal, framing), _BLOCK_SIZE)


def compute_power_spectrum(signal: ArrayLike, framing: Framing = THESIS_FRAMING) -> FloatArray:
    """Return the power of a 16 kHz signal, of shape (frame_count, fft_size // 2 + 1)."""
    return map_power_spectra(lambda power: power, signal, framing)


def to_decibels(power: FloatArray) -> FloatArray:
    """Return 10 log10(``power``)."""
    return np.log(power) * np.float32(10 / np.log(10))


def compute_energy(power: FloatArray) -> FloatArray:
    """Sum power of shape (frame_count, bin_count) over the bins, and return it in dB."""
    return to_decibels(power.sum(axis=1))


def append_deltas(features: FloatArray, order: int = 1) -> FloatArray:
    """Append regression coefficients over five frames: deltas, and for order 2 double deltas.

    Parameters
    ----------
    features : shape (frame_count, dimension)

    Returns
    -------
    Shape (frame_count, (order + 1) * dimension).
    """
    blocks = [features]
    for _ in range(order):
        padded = np.pad(blocks[-1], ((2, 2), (0, 0)), mode="edge")
        blocks.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return np.hstack(blocks)
