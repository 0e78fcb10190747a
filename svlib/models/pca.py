"""Principal components of standardised features (chapter 4; thesis section 2.5)."""

from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray
from svlib.models.gaussian import MIN_VARIANCE


@dataclass(frozen=True)
class LinearTransform:
    """Subtracts a mean and multiplies by a matrix."""

    mean: FloatArray  # (dimension,)
    axes: FloatArray  # (dimension, output_dimension)

    def __call__(self, features: FloatArray) -> FloatArray:
        """Transform features of shape (..., dimension)."""
        return (features - self.mean) @ self.axes


def fit_pca(features: FloatArray) -> LinearTransform:
    """Fit the transform that standardises and decorrelates (row_count, dimension) features.

    Components come in order of falling variance, and none is dropped.
    """
    mean = features.mean(axis=0)
    covariance = (features - mean).T @ (features - mean) / len(features)
    return LinearTransform(mean, compute_principal_axes(covariance))


def compute_principal_axes(covariance: FloatArray) -> FloatArray:
    """Return the axes of :func:`fit_pca` for covariances of shape (..., dimension, dimension)."""
    variances = np.diagonal(covariance, axis1=-2, axis2=-1)
    scales = 1 / np.sqrt(np.where(variances > MIN_VARIANCE, variances, 1))[..., np.newaxis]
    _, eigenvectors = np.linalg.eigh(covariance * scales * scales.swapaxes(-1, -2))
    return scales * eigenvectors[..., ::-1]
