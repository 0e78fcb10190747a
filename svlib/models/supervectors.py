"""Embeddings from projected GMM supervectors, and scores between them (chapter 16)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.models.gaussian import expand_quadratic
from svlib.models.lda import compute_speaker_means, normalise_length
from svlib.models.mixture import GaussianMixture

_VARIANCE_WEIGHT = 0.4  # of a component's change in variance, relative to its change in mean
_TOP_COHORT_COUNT = 15
_PSEUDOCOUNT = 2  # frames added to every occupancy, so that an unoccupied component gives 0


def compute_supervector(ubm: GaussianMixture, features: FloatArray) -> FloatArray:
    """Describe how a recording shifts the mean and the variance of each component.

    With z as a frame's standardised offset from a component, it holds the sums of z and of
    z² - 1, weighted by the responsibilities and divided by the square root of the occupancy.

    Parameters
    ----------
    features : shape (frame_count, dimension)

    Returns
    -------
    A float32 unit vector of length component_count × 2 × dimension.
    """
    dimension = features.shape[1]
    sums = (ubm.compute_responsibilities(features).T @ expand_quadratic(features)).astype(float)
    first_order, second_order, occupancies = np.hsplit(sums, [dimension, 2 * dimension])
    offsets = (first_order - occupancies * ubm.means) / np.sqrt(ubm.variances)
    scatter = second_order - 2 * ubm.means * first_order + occupancies * ubm.means**2
    excess_scatter = scatter / ubm.variances - occupancies
    blocks = np.hstack([offsets, _VARIANCE_WEIGHT * excess_scatter])
    return normalise_length((blocks / np.sqrt(occupancies + _PSEUDOCOUNT)).ravel()).astype(
        np.float32
    )


@dataclass(frozen=True)
class SupervectorProjection:
    """Keeps the directions in which speakers differ, and shrinks those in which sessions do."""

    mean: FloatArray
    axes: FloatArray  # (supervector_length, dimension)
    cohort: FloatArray  # unit embeddings of training speakers

    def __call__(self, supervectors: FloatArray) -> FloatArray:
        """Return the embeddings, of shape (row_count, dimension)."""
        return (supervectors - self.mean) @ self.axes

    def score_embeddings(self, tests: FloatArray, speakers: FloatArray) -> FloatArray:
        """Return similarities of shape (test_count, speaker_count).

        The cosine is taken relative to each side's nearest cohort members. An unseen microphone
        shifts all its embeddings alike, which raises their cosines but not their distances, so
        the squared distance counts too.
        """
        cohort_means = [
            np.sort(normalise_length(side) @ self.cohort.T)[:, -_TOP_COHORT_COUNT:].mean(axis=1)
            for side in (tests, speakers)
        ]
        cosines = normalise_length(tests) @ normalise_length(speakers).T
        squared_norms = np.add.outer(np.sum(tests**2, axis=1), np.sum(speakers**2, axis=1))
        squared_distances = squared_norms - 2 * tests @ speakers.T
        return cosines - np.add.outer(*cohort_means) / 2 - squared_distances / 2


def fit_supervector_projection(
    supervectors: FloatArray, speakers: ArrayLike, dimension: int
) -> SupervectorProjection:
    """Fit PCA, whiten within speakers, and weight each axis by its between-speaker variance."""
    from sklearn.utils.extmath import randomized_svd

    mean = supervectors.mean(axis=0)
    centred = supervectors - mean
    axes = randomized_svd(centred, dimension, n_oversamples=30, n_iter=3, random_state=0)[2].T
    components = centred @ axes
    speaker_means, _, groups = compute_speaker_means(components, speakers)
    within_variances, rotation = np.linalg.eigh(np.cov((components - speaker_means[groups]).T))
    whitener = rotation / np.sqrt(within_variances + 0.1 * within_variances.mean())
    # The training speakers do not span all voices, so part of the total variance is added.
    between = np.cov(speaker_means.T) + 0.2 * np.cov(components.T)
    between_variances, rotation = np.linalg.eigh(whitener.T @ between @ whitener)
    axis_weights = (np.maximum(between_variances, 0) / (between_variances + 1)) ** 0.75
    projection = whitener @ rotation * axis_weights
    projection /= np.sqrt(np.mean(np.sum((speaker_means @ projection) ** 2, axis=1)))
    cohort = normalise_length(speaker_means @ projection).astype(np.float32)
    return SupervectorProjection(mean, (axes @ projection).astype(np.float32), cohort)
