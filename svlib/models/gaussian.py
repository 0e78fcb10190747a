"""The one scorer of diagonal Gaussians, and the one MAP estimate of a mean (chapters 4 and 13)."""

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray

MIN_VARIANCE = 1e-8  # anything smaller is rounding error: the feature is constant


def expand_quadratic(features: FloatArray) -> FloatArray:
    """Map each row x to (x, x², 1), in which a diagonal Gaussian's log density is linear."""
    return np.hstack([features, features * features, np.ones_like(features[:, :1])])


def compute_natural_parameters(
    means: FloatArray, variances: FloatArray, log_weights: ArrayLike = 0
) -> FloatArray:
    """Return the coefficients of (x, x², 1) in log(weight × density).

    Parameters
    ----------
    means, variances : shape (..., dimension)
    log_weights : shape (...)

    Returns
    -------
    Shape (..., 2 * dimension + 1).
    """
    log_normalisers = -0.5 * np.sum(means**2 / variances + np.log(2 * np.pi * variances), axis=-1)
    constants = (log_normalisers + np.asarray(log_weights))[..., np.newaxis]
    return np.concatenate([means / variances, -0.5 / variances, constants], axis=-1)


def compute_log_densities(
    features: FloatArray, means: FloatArray, variances: FloatArray, log_weights: ArrayLike = 0
) -> FloatArray:
    """Compute log(weight × density) of every row under every Gaussian, as one matrix product.

    Parameters
    ----------
    features : shape (row_count, dimension); centre float32 first, or x² swamps the other terms
    means, variances : shape (..., dimension)

    Returns
    -------
    Shape (row_count, ...), in the precision of ``features``.

    Examples
    --------
    >>> compute_log_densities(np.zeros((1, 1)), np.zeros((1, 1)), np.ones((1, 1))).round(3)
    array([[-0.919]])
    """
    parameters = compute_natural_parameters(means, variances, log_weights)
    rows = parameters.reshape(-1, parameters.shape[-1]).astype(np.result_type(features, np.float32))
    return (expand_quadratic(features) @ rows.T).reshape(len(features), *parameters.shape[:-1])


def estimate_map_means(
    first_order_sums: FloatArray,
    occupancies: ArrayLike,
    prior_means: FloatArray,
    relevance_factor: float,
) -> FloatArray:
    """Return the MAP means (F + r m) / (N + r).

    Parameters
    ----------
    first_order_sums : F, of shape (..., dimension)
    occupancies : N, of shape (...)
    prior_means : m, broadcastable to F
    relevance_factor : r, the weight of the prior mean in observations
    """
    counts = np.asarray(occupancies)[..., np.newaxis]
    shifts = first_order_sums - counts * prior_means
    return prior_means + shifts / np.maximum(counts + relevance_factor, np.finfo(np.float32).eps)
