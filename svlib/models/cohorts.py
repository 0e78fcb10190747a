"""Distances between speaker models, and the cohorts that they give (chapter 6)."""

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.errors import check_range
from svlib.models.classes import ClassModels
from svlib.models.gaussian import MIN_VARIANCE

COHORT_SIZE = 14  # the thesis's


def compute_speaker_distances(models: ClassModels, *, weighted: bool = False) -> FloatArray:
    """Compute the squared Mahalanobis distance of every pair of speakers (thesis section 4.3).

    Parameters
    ----------
    weighted : weight each class by its speaker-independent prior, instead of equally; either
        way the weights sum to the number of classes

    Returns
    -------
    Shape (speaker_count, speaker_count).
    """
    gaussians = models.speakers
    class_count, speaker_count = gaussians.counts.shape
    priors = models.speaker_independent.priors[:, 0]
    weights = class_count * priors if weighted else np.ones(class_count)
    distances = np.zeros((speaker_count, speaker_count))
    for class_index, weight in enumerate(weights):
        means = gaussians.means[class_index]
        counts = np.maximum(gaussians.counts[class_index, :, np.newaxis], 1)
        scatters = counts * gaussians.variances[class_index]
        pooled_variances = (scatters[:, np.newaxis] + scatters) / (counts[:, np.newaxis] + counts)
        differences = means[:, np.newaxis] - means
        distances += weight * np.sum(differences**2 / pooled_variances, axis=-1)
    return distances


def select_nearest_cohorts(distances: FloatArray, size: int = COHORT_SIZE) -> IntArray:
    """Return each speaker's ``size`` nearest others, nearest first: shape (speaker_count, size).

    Examples
    --------
    >>> select_nearest_cohorts(np.array([[0, 1, 4], [1, 0, 2], [4, 2, 0]]), 1).ravel()
    array([1, 0, 1])
    """
    check_range("size", size, 1, len(distances) - 1, integer=True)
    to_others = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    return np.argsort(to_others, axis=1, kind="stable")[:, :size]


def select_spread_cohorts(distances: FloatArray, size: int = COHORT_SIZE) -> IntArray:
    """Return cohorts that surround each speaker, of shape (speaker_count, size).

    After the nearest, each new member is the one furthest from the closest member so far,
    relative to its own distance from the speaker.
    """
    cohorts = select_nearest_cohorts(distances, size)
    speakers = np.arange(len(distances))
    to_closest_member = np.full(distances.shape, np.inf)
    for count in range(1, size):
        to_closest_member = np.minimum(to_closest_member, distances[cohorts[:, count - 1]])
        ratios = to_closest_member / np.maximum(distances, MIN_VARIANCE)
        ratios[speakers, speakers] = ratios[speakers[:, np.newaxis], cohorts[:, :count]] = -1
        cohorts[:, count] = ratios.argmax(axis=1)
    return cohorts


def compute_cohort_ranks(scores: FloatArray, cohorts: IntArray) -> IntArray:
    """Rank each claim among the claimed speaker and that speaker's cohort. Ties count against it.

    ``scores`` and the result have shape (test_count, speaker_count).
    """
    return 1 + np.sum(scores[:, cohorts] >= scores[..., np.newaxis], axis=-1)
