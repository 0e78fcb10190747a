"""The warp that is closest to a frequency scale (chapter 10)."""

from collections.abc import Callable

import numpy as np

from svlib.arrays import FloatArray
from svlib.features import NYQUIST_BIN, PAPER_FRAMING, Warp


def find_nearest_beta(scale: Callable[[FloatArray], FloatArray], alpha: float = 4) -> float:
    """Return the beta in [1, 5] whose warp fits ``scale``, a function of Hz, by least squares."""
    values, bins = scale(PAPER_FRAMING.frequencies), np.arange(NYQUIST_BIN + 1)
    warps = [Warp(alpha, beta / 100) for beta in range(100, 501)]
    errors = [np.interp(bins, warp.edges, warp.knots) - values / values[-1] for warp in warps]
    return warps[np.square(errors).sum(axis=1).argmin()].beta
