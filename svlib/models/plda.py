"""Two-covariance probabilistic linear discriminant analysis, or PLDA (chapter 12).

A speaker is a point y ~ N(mean, between), and each of their embeddings is x ~ N(y, within).
Along the axes that diagonalise both covariances, every formula is one-dimensional.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.errors import check_range
from svlib.models.lda import compute_covariances, compute_speaker_means, diagonalise_jointly


@dataclass(frozen=True)
class Plda:
    """A PLDA model in diagonal form: along ``axes``, the within-speaker variance is 1."""

    mean: FloatArray  # (dimension,)
    axes: FloatArray  # (dimension, dimension), one in each column
    between_variances: FloatArray  # (dimension,)

    def infer_speakers(
        self, enrolment_means: FloatArray, enrolment_counts: ArrayLike
    ) -> tuple[FloatArray, FloatArray]:
        """Return the posterior means and variances of the speakers' points, along ``axes``.

        The parameters are those of :meth:`score`. Both results have the shape of the first.
        """
        counts = np.broadcast_to(enrolment_counts, len(enrolment_means))[:, np.newaxis]
        variances = self.between_variances / (1 + counts * self.between_variances)
        return counts * variances * ((enrolment_means - self.mean) @ self.axes), variances

    def score(
        self, enrolment_means: FloatArray, enrolment_counts: ArrayLike, tests: FloatArray
    ) -> FloatArray:
        """Compare "the test is of this speaker" with "the test is of an unknown speaker".

        Parameters
        ----------
        enrolment_means : shape (speaker_count, dimension), the mean of each speaker's embeddings
        enrolment_counts : shape (speaker_count,) or scalar, the number of embeddings in each mean
        tests : shape (test_count, dimension)

        Returns
        -------
        Natural-log likelihood ratios, of shape (test_count, speaker_count).
        """
        speaker_means, speaker_variances = self.infer_speakers(enrolment_means, enrolment_counts)
        target_variances = 1 + speaker_variances
        nontarget_variances = 1 + self.between_variances
        points = (tests - self.mean) @ self.axes

        # log N(x; speaker_mean, target_variance) - log N(x; 0, nontarget_variance), by powers of x.
        quadratic = (1 / nontarget_variances - 1 / target_variances) / 2
        linear = speaker_means / target_variances
        constant = (np.log(nontarget_variances / target_variances) - speaker_means * linear) / 2
        return points**2 @ quadratic.T + points @ linear.T + constant.sum(axis=1)


def fit_plda(vectors: FloatArray, speakers: ArrayLike, *, iteration_count: int = 10) -> Plda:
    """Estimate both covariances by expectation-maximisation, starting from the sample ones.

    Parameters
    ----------
    vectors : shape (vector_count, dimension)
    speakers : shape (vector_count,), the speaker of each vector
    iteration_count : number of EM iterations
    """
    check_range("iteration_count", iteration_count, 0, 10_000, integer=True)
    sample_means, counts, _ = compute_speaker_means(vectors, speakers)
    sample_between, sample_within = compute_covariances(vectors, speakers)
    plda = Plda(sample_means.mean(axis=0), *diagonalise_jointly(sample_between, sample_within))
    for _ in range(iteration_count):
        # E step: where each speaker's point is, mapped back from the diagonal axes.
        posterior_means, posterior_variances = plda.infer_speakers(sample_means, counts)
        inverse_axes = np.linalg.inv(plda.axes)
        points = plda.mean + posterior_means @ inverse_axes

        # M step: each covariance is the scatter of the estimates plus their uncertainty.
        mean = points.mean(axis=0)
        offsets, errors = points - mean, sample_means - points
        between = offsets.T @ offsets / len(counts)
        between += (inverse_axes.T * posterior_variances.mean(axis=0)) @ inverse_axes
        weights = counts / counts.sum()
        within = sample_within + (errors.T * weights) @ errors
        within += (inverse_axes.T * (weights @ posterior_variances)) @ inverse_axes
        plda = Plda(mean, *diagonalise_jointly(between, within))
    return plda
