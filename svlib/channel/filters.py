"""Linear filters that the simulated line and the simulated rooms share."""

import numpy as np

from svlib.arrays import FloatArray


def apply_frequency_response(signal: FloatArray, gains_db: FloatArray) -> FloatArray:
    """Filter ``signal`` with zero phase.

    Parameters
    ----------
    signal : shape (sample_count,)
    gains_db : gains at evenly spaced frequencies from 0 to half the sample rate, interpolated
    """
    from scipy import fft

    fft_size = fft.next_fast_len(len(signal) + 256, real=True)
    spectrum = fft.rfft(signal, fft_size)
    bin_positions = np.linspace(0, 1, len(spectrum))
    response_db = np.interp(bin_positions, np.linspace(0, 1, len(gains_db)), gains_db)
    return fft.irfft(spectrum * 10 ** (response_db / 20), fft_size)[: len(signal)]
