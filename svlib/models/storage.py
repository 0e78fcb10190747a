"""Compact named arrays for saved models."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svlib.arrays import FloatArray
from svlib.models.mixture import GaussianMixture

NamedArrays: TypeAlias = Mapping[str, NDArray[Any]]


def pack_matrix(name: str, matrix: FloatArray, max_code: int = 127) -> NamedArrays:
    """Quantise ``matrix`` to 8-bit integers in ±``max_code``, with a scale for each row."""
    scales = np.maximum(np.abs(matrix).max(axis=-1, keepdims=True), 1e-12) / max_code
    codes = np.round(matrix / scales).astype(np.int8)
    return {name: codes, f"{name} scale": scales.astype(np.float32)}


def unpack_matrix(name: str, arrays: NamedArrays) -> FloatArray:
    """Return the float32 matrix that :func:`pack_matrix` stored under ``name``."""
    return arrays[name] * arrays[f"{name} scale"]


def pack_mixtures(
    name: str, mixtures: Sequence[GaussianMixture], dtype: DTypeLike = np.float32
) -> NamedArrays:
    """Stack mixtures of one size. Log weights and deviations stay within float16's range."""
    return {
        f"{name} log weights": np.log([mixture.weights for mixture in mixtures]).astype(dtype),
        f"{name} means": np.array([mixture.means for mixture in mixtures], dtype),
        f"{name} deviations": np.sqrt([mixture.variances for mixture in mixtures]).astype(dtype),
    }


def unpack_mixtures(name: str, arrays: NamedArrays) -> list[GaussianMixture]:
    """Return the mixtures that :func:`pack_mixtures` stored under ``name``."""
    log_weights, means, deviations = (
        arrays[f"{name} {part}"].astype(float) for part in ("log weights", "means", "deviations")
    )
    return list(map(GaussianMixture, np.exp(log_weights), means, deviations**2))
