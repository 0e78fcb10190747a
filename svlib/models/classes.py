"""One diagonal Gaussian and one prior for each speaker and broad class (chapter 4)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.models.gaussian import MIN_VARIANCE, compute_log_densities

MIN_TOKEN_COUNT = 25  # a class with fewer takes the missing tokens from the pooled statistics
VARIANCE_FLOOR = 0.4  # fraction of the class's variance over all speakers


class Tokens(NamedTuple):
    """Segments whose class and speaker are known."""

    features: FloatArray  # (token_count, dimension)
    classes: IntArray  # (token_count,)
    speakers: IntArray  # (token_count,), numbered from 0

    def sum_by_class(self, values: FloatArray, class_count: int) -> FloatArray:
        """Sum ``values`` of shape (token_count, ...) into (class_count, speaker_count, ...)."""
        sums = np.zeros((class_count, self.speakers.max() + 1, *values.shape[1:]))
        np.add.at(sums, (self.classes, self.speakers), values)
        return sums


@dataclass(frozen=True)
class ClassGaussians:
    """A Gaussian and a prior for each class and model."""

    means: FloatArray  # (class_count, model_count, dimension)
    variances: FloatArray
    priors: FloatArray  # (class_count, model_count)
    counts: FloatArray  # the tokens behind each Gaussian

    def compute_log_likelihoods(self, features: FloatArray) -> FloatArray:
        """Return log(prior × density), of shape (row_count, class_count, model_count)."""
        return compute_log_densities(features, self.means, self.variances, np.log(self.priors))

    def select_models(self, indices: IntArray | list[int]) -> "ClassGaussians":
        """Return the models at ``indices``, in that order."""
        return ClassGaussians(*(array[:, indices] for array in vars(self).values()))


class ClassModels(NamedTuple):
    """A model for each speaker, and one model of all their tokens together."""

    speakers: ClassGaussians
    speaker_independent: ClassGaussians


def fit_class_models(
    tokens: Tokens,
    class_count: int,
    *,
    variance_floor: float = VARIANCE_FLOOR,
    min_token_count: int = MIN_TOKEN_COUNT,
) -> ClassModels:
    """Fit the models to ``tokens``. The settings are those of :func:`estimate_class_models`."""
    moments = (np.ones(len(tokens.features)), tokens.features, tokens.features**2)
    counts, sums, squares = (tokens.sum_by_class(moment, class_count) for moment in moments)
    return estimate_class_models(
        counts, sums, squares, variance_floor=variance_floor, min_token_count=min_token_count
    )


def estimate_class_models(
    counts: FloatArray,
    sums: FloatArray,
    squares: FloatArray,
    *,
    variance_floor: float = VARIANCE_FLOOR,
    min_token_count: int = MIN_TOKEN_COUNT,
) -> ClassModels:
    """Estimate the models from sufficient statistics, by maximum likelihood with back-off.

    Parameters
    ----------
    counts : shape (class_count, speaker_count)
    sums, squares : of the tokens and of their squares: (class_count, speaker_count, dimension)
    variance_floor : minimum variance, as a fraction of the speaker-independent one
    min_token_count : a class with fewer tokens takes the rest from the pooled statistics
    """
    pooled_counts = counts.sum(axis=1, keepdims=True)

    def back_off(totals: FloatArray, token_counts: FloatArray, fallback: FloatArray) -> FloatArray:
        missing_counts = np.maximum(min_token_count - token_counts, 0)[..., np.newaxis]
        return (totals + missing_counts * fallback) / (token_counts[..., None] + missing_counts)

    def estimate_moment(totals: FloatArray) -> tuple[FloatArray, FloatArray]:
        pooled_totals = totals.sum(axis=1, keepdims=True)
        global_moment = pooled_totals.sum(axis=0) / pooled_counts.sum()  # for an unseen class
        class_moment = back_off(pooled_totals, pooled_counts, global_moment)
        speaker_moment = back_off(totals, counts, class_moment)
        return speaker_moment, back_off(pooled_totals, pooled_counts, class_moment)

    speaker_means, pooled_means = estimate_moment(sums)
    speaker_squares, pooled_squares = estimate_moment(squares)
    min_variances = np.maximum(variance_floor * (pooled_squares - pooled_means**2), MIN_VARIANCE)

    def build_gaussians(
        means: FloatArray, mean_squares: FloatArray, token_counts: FloatArray
    ) -> ClassGaussians:
        variances = np.maximum(mean_squares - means**2, min_variances)
        prior_counts = np.maximum(token_counts, 1)  # an unseen class must not be impossible
        priors = prior_counts / prior_counts.sum(axis=0)
        return ClassGaussians(means, variances, priors, token_counts)

    return ClassModels(
        build_gaussians(speaker_means, speaker_squares, counts),
        build_gaussians(pooled_means, pooled_squares, pooled_counts),
    )
