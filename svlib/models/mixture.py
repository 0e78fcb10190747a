"""Mixtures of diagonal Gaussians: fitting, adaptation and scoring (chapters 9 and 13).

Frames are processed in their own precision, so float32 is twice as fast. Parameters are float64.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svlib.arrays import FloatArray
from svlib.errors import SvlibError, check_range
from svlib.models.gaussian import (
    MIN_VARIANCE,
    compute_natural_parameters,
    estimate_map_means,
    expand_quadratic,
)
from svlib.models.kmeans import encode_one_hot, fit_kmeans
from svlib.parallel import map_row_blocks

DEFAULT_VARIANCE_FLOOR = 0.01  # fraction of each feature's variance over all frames
MAX_COMPONENT_COUNT = 4096
_PSEUDOCOUNT = 1e-6  # of an average frame, given to every component so that none is empty
_BLOCK_GAUSSIANS, _BLOCK_FRAMES = 256, 512  # a block of scores that fits the processor's cache
_BATCH_SIZE = 16  # sequences scored together


@dataclass(frozen=True)
class GaussianMixture:
    """A weighted sum of diagonal Gaussians."""

    weights: FloatArray  # (component_count,)
    means: FloatArray  # (component_count, dimension)
    variances: FloatArray  # (component_count, dimension)

    def compute_log_likelihoods(self, features: FloatArray) -> FloatArray:
        """Return the log density of (frame_count, dimension) features, of shape (frame_count,)."""
        return score_mixtures([self], features)[:, 0]

    def compute_responsibilities(self, features: FloatArray) -> FloatArray:
        """Return each component's posterior probability: shape (frame_count, component_count)."""
        return _e_step(self, *_expand_centred(features, self.weights @ self.means)).T


def check_mixture_settings(component_count: int, em_iterations: int, variance_floor: float) -> None:
    """Raise :class:`~svlib.SvlibError` if a setting of :func:`fit_mixture` is out of range."""
    check_range("component_count", component_count, 1, MAX_COMPONENT_COUNT, integer=True)
    check_range("em_iterations", em_iterations, 0, 10_000, integer=True)
    check_range("variance_floor", variance_floor, 0, 100)


def fit_mixture(
    features: FloatArray,
    component_count: int = 32,
    *,
    em_iterations: int = 0,
    seed: int = 0,
    variance_floor: float = DEFAULT_VARIANCE_FLOOR,
) -> GaussianMixture:
    """Fit a Gaussian to each k-means cluster, then refine the mixture by EM.

    Parameters
    ----------
    features : shape (frame_count, dimension)
    component_count : always reached; the component of an empty cluster has almost no weight
    variance_floor : minimum variance, as a fraction of that feature's over all frames

    Examples
    --------
    >>> mixture = fit_mixture(np.array([[0.0], [2.0], [10.0], [12.0]]), 2)
    >>> mixture.weights.round(3), mixture.variances.ravel().round(3)
    (array([0.5, 0.5]), array([1., 1.]))
    """
    check_mixture_settings(component_count, em_iterations, variance_floor)
    if not len(features) or not np.isfinite(features).all():
        raise SvlibError("features must have at least one row, and no NaN or infinity.")
    origin, terms = _expand_centred(features)
    _, labels = fit_kmeans(terms[:, : len(origin)], component_count, seed=seed)
    mixture = _m_step(encode_one_hot(labels, component_count), origin, terms, variance_floor)
    for _ in range(em_iterations):
        mixture = _m_step(_e_step(mixture, origin, terms), origin, terms, variance_floor)
    return mixture


def run_em_step(
    mixture: GaussianMixture,
    features: FloatArray,
    *,
    variance_floor: float = DEFAULT_VARIANCE_FLOOR,
) -> GaussianMixture:
    """Return ``mixture`` after one EM iteration on (frame_count, dimension) features."""
    origin, terms = _expand_centred(features)
    return _m_step(_e_step(mixture, origin, terms), origin, terms, variance_floor)


def map_adapt_means(
    ubm: GaussianMixture, features: FloatArray, *, relevance_factor: float = 16.0
) -> GaussianMixture:
    """Move the means of ``ubm`` towards ``features`` by maximum a posteriori estimation.

    Parameters
    ----------
    features : shape (frame_count, dimension)
    relevance_factor : the number of frames that each mean of ``ubm`` counts as

    Returns
    -------
    The adapted mixture. Its weights and variances are unchanged.
    """
    check_range("relevance_factor", relevance_factor, 0, np.inf)
    responsibilities = ubm.compute_responsibilities(features).T
    occupancies = responsibilities.sum(axis=1, dtype=float)
    means = estimate_map_means(
        responsibilities @ features, occupancies, ubm.means, relevance_factor
    )
    return replace(ubm, means=means)


def score_mixtures(mixtures: Sequence[GaussianMixture], features: FloatArray) -> FloatArray:
    """Compute every frame's log-likelihood under mixtures of one size, in blocked matrix products.

    Parameters
    ----------
    features : shape (frame_count, dimension)

    Returns
    -------
    Shape (frame_count, mixture_count).
    """
    from svlib.models.logsumexp import sum_shifted_exponentials  # numba is slow to import

    weights = np.array([mixture.weights for mixture in mixtures])
    means = np.array([mixture.means for mixture in mixtures])
    variances = np.array([mixture.variances for mixture in mixtures])
    origin, terms = _expand_centred(features, np.average(means, axis=(0, 1), weights=weights))
    parameters = compute_natural_parameters(means - origin, variances, np.log(weights))
    parameters = parameters.astype(terms.dtype)
    mixtures_per_block = max(1, _BLOCK_GAUSSIANS // weights.shape[1])

    def score_rows(rows: FloatArray) -> FloatArray:
        scores = np.empty((len(mixtures), len(rows)), rows.dtype)
        for first_frame in range(0, len(rows), _BLOCK_FRAMES):
            frames = slice(first_frame, first_frame + _BLOCK_FRAMES)
            columns = np.ascontiguousarray(rows[frames].T)
            for first_mixture in range(0, len(mixtures), mixtures_per_block):
                block = slice(first_mixture, first_mixture + mixtures_per_block)
                products = parameters[block].reshape(-1, len(columns)) @ columns
                component_scores = products.reshape(-1, weights.shape[1], columns.shape[1])
                maxima, sums = sum_shifted_exponentials(component_scores)
                scores[block, frames] = maxima + np.log(sums)
        return scores.T

    return map_row_blocks(score_rows, terms, _BLOCK_FRAMES)


def compute_mean_log_likelihoods(
    mixtures: Sequence[GaussianMixture], sequences: Sequence[FloatArray]
) -> FloatArray:
    """Average :func:`score_mixtures` over each sequence: (sequence_count, mixture_count)."""
    rows = []
    for start in range(0, len(sequences), _BATCH_SIZE):
        batch = sequences[start : start + _BATCH_SIZE]
        scores = score_mixtures(mixtures, np.concatenate(batch))
        boundaries = np.cumsum([len(sequence) for sequence in batch])[:-1]
        rows += [part.mean(axis=0, dtype=float) for part in np.split(scores, boundaries)]
    return np.array(rows)


def _expand_centred(
    features: FloatArray, origin: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return an origin near the frames, and (x, x², 1) relative to it, for float32's sake."""
    origin = features.mean(axis=0, dtype=float) if origin is None else origin
    origin = origin.astype(np.result_type(features, np.float32))
    return origin, expand_quadratic(features - origin)


def _e_step(mixture: GaussianMixture, origin: FloatArray, terms: FloatArray) -> FloatArray:
    """Return the responsibilities, of shape (component_count, frame_count)."""
    log_weights = np.log(mixture.weights)
    parameters = compute_natural_parameters(mixture.means - origin, mixture.variances, log_weights)
    responsibilities = parameters.astype(terms.dtype) @ terms.T
    responsibilities -= responsibilities.max(axis=0)
    np.exp(responsibilities, out=responsibilities)
    responsibilities /= responsibilities.sum(axis=0)
    return responsibilities


def _m_step(
    responsibilities: FloatArray, origin: FloatArray, terms: FloatArray, variance_floor: float
) -> GaussianMixture:
    """Return the mixture of greatest likelihood for these responsibilities."""
    dimension = len(origin)
    sums = (responsibilities @ terms).astype(float)  # of x, x² and 1
    global_moments = sums.sum(axis=0) / len(terms)
    sums += _PSEUDOCOUNT * global_moments
    first_order, second_order, occupancies = np.hsplit(sums, [dimension, 2 * dimension])
    means = first_order / occupancies
    min_variances = np.maximum(variance_floor * global_moments[dimension:-1], MIN_VARIANCE)
    variances = np.maximum(second_order / occupancies - means**2, min_variances)
    return GaussianMixture(occupancies[:, 0] / occupancies.sum(), means + origin, variances)
