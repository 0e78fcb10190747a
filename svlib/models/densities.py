"""Densities of one phone class for many speakers, adapted from their pooled tokens (chapter 12).

Calling a density on (row_count, dimension) features gives log densities of shape
(row_count, model_count).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import linalg, special

from svlib.arrays import FloatArray, IntArray
from svlib.models.gaussian import MIN_VARIANCE, compute_log_densities, estimate_map_means
from svlib.models.kmeans import fit_kmeans
from svlib.models.pca import LinearTransform

Density: TypeAlias = Callable[[FloatArray], FloatArray]

_PRIOR_TOKEN_COUNT = 20  # weight of all classes' covariance in each class's, for rare classes


@dataclass(frozen=True)
class DiagonalDensity:
    """A diagonal Gaussian for each model."""

    means: FloatArray  # (model_count, dimension)
    variances: FloatArray

    def __call__(self, features: FloatArray) -> FloatArray:
        return compute_log_densities(features, self.means, self.variances)


class FullDensity:
    """A full-covariance Gaussian for each model, or with ``degrees_of_freedom`` a Student's t.

    Parameters
    ----------
    means : shape (model_count, dimension)
    covariances : shape (model_count, dimension, dimension)
    """

    def __init__(
        self, means: FloatArray, covariances: FloatArray, degrees_of_freedom: float | None = None
    ) -> None:
        factors = np.linalg.cholesky(covariances)
        inverse_factors = [linalg.lapack.dtrtri(factor, lower=True)[0] for factor in factors]
        self.means = means.astype(np.float32)
        self.whiteners = np.array(inverse_factors, np.float32)
        self.degrees_of_freedom = degrees_of_freedom

    def __call__(self, features: FloatArray) -> FloatArray:
        dimension = self.means.shape[1]
        whitened = features @ self.whiteners.reshape(-1, dimension).T
        whitened = whitened.reshape(len(features), *self.means.shape)
        whitened -= (self.whiteners @ self.means[..., np.newaxis])[..., 0]
        squared_distances = np.einsum("nmd,nmd->nm", whitened, whitened)
        log_determinants = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        freedom = self.degrees_of_freedom
        if freedom is None:
            return log_determinants - (squared_distances + dimension * np.log(2 * np.pi)) / 2
        exponent = (freedom + dimension) / 2
        constant = special.gammaln(exponent) - special.gammaln(freedom / 2)
        constant -= dimension / 2 * np.log(freedom * np.pi)
        return log_determinants + constant - exponent * np.log1p(squared_distances / freedom)


class PooledStatistics(NamedTuple):
    """The mean and covariances of many speakers' tokens."""

    mean: FloatArray
    within_covariance: FloatArray  # about each speaker's own mean
    total_covariance: FloatArray

    def compute_discriminant_axes(self) -> LinearTransform:
        """Return the transform that whitens ``within_covariance`` and diagonalises the total."""
        _, axes = linalg.eigh(self.total_covariance, self.within_covariance)
        return LinearTransform(self.mean, axes)

    def apply_transform(self, transform: LinearTransform) -> "PooledStatistics":
        """Return the statistics of the same tokens after ``transform``."""
        axes = transform.axes
        return PooledStatistics(
            transform(self.mean),
            axes.T @ self.within_covariance @ axes,
            axes.T @ self.total_covariance @ axes,
        )


def compute_pooled_statistics(
    features: FloatArray, speakers: IntArray, prior: PooledStatistics | None = None
) -> PooledStatistics:
    """Pool (token_count, dimension) features, smoothed by ``prior`` in case they are few."""
    if prior is None:
        diagonal = np.diag(features.var(axis=0) + MIN_VARIANCE)
        prior = PooledStatistics(features.mean(axis=0), diagonal, diagonal)
    if not len(features):
        return prior
    _, groups, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    speaker_means = np.array([features[groups == i].mean(axis=0) for i in range(len(counts))])
    mean, residuals = features.mean(axis=0), features - speaker_means[groups]
    within = residuals.T @ residuals + _PRIOR_TOKEN_COUNT * prior.within_covariance
    within /= len(features) - len(counts) + _PRIOR_TOKEN_COUNT
    offsets = speaker_means - mean
    between = offsets.T @ (offsets * counts[:, np.newaxis]) / len(features)
    return PooledStatistics(mean, within, within + between)


def map_adapt_gaussian(
    features: FloatArray, prior: PooledStatistics, mean_weight: float, covariance_weight: float
) -> tuple[FloatArray, FloatArray]:
    """Return one speaker's mean and covariance. The weights count ``prior`` as so many tokens.

    Examples
    --------
    >>> prior = PooledStatistics(np.zeros(1), np.eye(1), np.eye(1))
    >>> map_adapt_gaussian(np.array([[2.0], [4.0]]), prior, 4, 8)
    (array([1.]), array([[1.8]]))
    """
    mean = estimate_map_means(features.sum(axis=0), len(features), prior.mean, mean_weight)
    scatter = (features - mean).T @ (features - mean) + covariance_weight * prior.within_covariance
    return mean, scatter / (len(features) + covariance_weight)


def cluster_phones(features: FloatArray, phones: IntArray, class_count: int) -> dict[int, int]:
    """Map each phone to a class, by k-means on tokens that are replaced by their phone's mean."""
    distinct_phones, first_tokens, groups = np.unique(
        phones, return_index=True, return_inverse=True
    )
    means = np.array([features[phones == phone].mean(axis=0) for phone in distinct_phones])
    standardised_means = means / (features.std(axis=0) + MIN_VARIANCE)
    _, labels = fit_kmeans(standardised_means[groups], class_count, seed=0)
    return dict(zip(distinct_phones.tolist(), labels[first_tokens].tolist(), strict=True))
