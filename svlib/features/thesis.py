"""The thesis's frame features (chapter 2)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.errors import SvlibError
from svlib.features.cepstra import MelCepstrum, compute_cepstra_and_energy
from svlib.features.pitch import interpolate_unvoiced, track_f0

# The first 16 are measured on frames. Only a segment has a duration.
FEATURE_NAMES = (*(f"MFCC{order}" for order in range(1, 15)), "energy", "F0", "duration")
ENERGY_INDEX, F0_INDEX = FEATURE_NAMES.index("energy"), FEATURE_NAMES.index("F0")


def compute_frame_features(signal: ArrayLike, *, log_first: bool = True) -> FloatArray:
    """Return 14 MFCCs, energy in dB and F0 in Hz, 200 times a second: shape (frame_count, 16)."""
    cepstra_and_energy = compute_cepstra_and_energy(signal, MelCepstrum(log_first=log_first))
    return np.column_stack([cepstra_and_energy, interpolate_unvoiced(track_f0(signal))])


def get_feature_indices(subset: Sequence[str]) -> list[int]:
    """Return the index in ``FEATURE_NAMES`` of each name, which may occur only once."""
    if not subset or len(set(subset) & set(FEATURE_NAMES)) != len(subset):
        raise SvlibError(
            f"subset must hold distinct names from {', '.join(FEATURE_NAMES)}, got {subset!r}."
        )
    return [FEATURE_NAMES.index(name) for name in subset]
