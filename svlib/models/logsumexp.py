"""The compiled inner loop of mixture scoring (chapter 9). It vectorises along the frames."""

import math

import numpy as np
from numba import njit

from svlib.arrays import FloatArray

# The Taylor series of 2^x, highest power first: as exact as float32 for |x| ≤ 1/2.
_SERIES = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(7, -1, -1))


@njit(cache=True, fastmath={"contract"})
def _exp(x: float) -> float:
    """Return e^x for x ≤ 0. ``math.exp`` does not vectorise, so float32 uses a polynomial."""
    if not isinstance(x, np.float32):
        return math.exp(x)
    exponent = max(x * np.float32(1 / math.log(2)), np.float32(-100))  # 2^-100 adds nothing to 1
    integer_part = np.rint(exponent)
    mantissa = np.float32(0)
    for coefficient in _SERIES:
        mantissa = mantissa * (exponent - integer_part) + coefficient
    power_of_two = np.int32((np.int32(integer_part) + 127) << 23).view(np.float32)
    return mantissa * power_of_two


@njit(cache=True, fastmath={"contract"}, nogil=True)
def sum_shifted_exponentials(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Reduce scores of shape (mixture_count, component_count, frame_count) over the components.

    Returns
    -------
    The maxima, and Σ exp(score − maximum), both of shape (mixture_count, frame_count).
    """
    maxima = scores[:, 0].copy()
    sums = np.zeros_like(maxima)
    for mixture in range(len(scores)):
        block, maximum, total = scores[mixture], maxima[mixture], sums[mixture]
        for k in range(len(block)):
            for t in range(len(maximum)):
                maximum[t] = np.maximum(maximum[t], block[k, t])  # max() compiles to slow stores
        for k in range(len(block)):
            for t in range(len(maximum)):
                total[t] += _exp(block[k, t] - maximum[t])
    return maxima, sums
