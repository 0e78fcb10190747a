"""Total variability: a recording's i-vector (chapter 12).

A recording moves the UBM's means by T w, in units of each component's standard deviations, where
w ~ N(0, I). Its i-vector is the posterior mean of w.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svlib.arrays import FloatArray
from svlib.errors import SvlibError, check_range
from svlib.models.mixture import GaussianMixture

_BATCH_SIZE = 256  # recordings, each with a (rank, rank) matrix
_FRAME_BLOCK_SIZE = 4096
_RIDGE = 1e-6  # keeps the M step solvable for a component that no frame visits


@dataclass(frozen=True)
class BaumWelchStatistics:
    """All that the model needs of a recording."""

    occupancies: FloatArray  # (component_count,), in frames
    offset_sums: FloatArray  # (component_count, dimension): frame - mean, in standard deviations


def compute_statistics(ubm: GaussianMixture, features: FloatArray) -> BaumWelchStatistics:
    """Accumulate ``features``, of shape (frame_count, dimension), under each component."""
    occupancies, sums = np.zeros(len(ubm.means)), np.zeros(ubm.means.shape)
    for start in range(0, len(features), _FRAME_BLOCK_SIZE):
        block = features[start : start + _FRAME_BLOCK_SIZE]
        responsibilities = ubm.compute_responsibilities(block)
        occupancies += responsibilities.sum(axis=0)
        sums += responsibilities.T @ block
    offset_sums = (sums - occupancies[:, np.newaxis] * ubm.means) / np.sqrt(ubm.variances)
    return BaumWelchStatistics(occupancies.astype(np.float32), offset_sums.astype(np.float32))


@dataclass(frozen=True)
class TotalVariability:
    """The matrix T, as one block for each component."""

    matrix: FloatArray  # (component_count, dimension, rank)

    def extract_ivectors(self, statistics: Sequence[BaumWelchStatistics]) -> FloatArray:
        """Return one i-vector for each recording, in shape (recording_count, rank)."""
        ivectors = [np.empty((0, self.matrix.shape[2]), np.float32)]
        for occupancies, offset_sums in _stack_batches(statistics):
            precisions, projections = self._compute_posteriors(occupancies, offset_sums)
            ivectors.append(np.linalg.solve(precisions, projections[..., np.newaxis])[..., 0])
        return np.concatenate(ivectors)

    def _compute_posteriors(
        self, occupancies: FloatArray, offset_sums: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each posterior's precision, I + Σ N Tᵀ T, and its precision times mean, Tᵀ F."""
        identity = np.eye(self.matrix.shape[2], dtype=np.float32)
        precisions = identity + np.tensordot(occupancies, self._gram_matrices, axes=1)
        return precisions, np.tensordot(offset_sums, self.matrix, axes=2)

    @cached_property
    def _gram_matrices(self) -> FloatArray:
        return self.matrix.mT @ self.matrix


def fit_total_variability(
    statistics: Sequence[BaumWelchStatistics], rank: int, *, iteration_count: int = 5, seed: int = 0
) -> TotalVariability:
    """Estimate T by expectation-maximisation from a random start. No speaker label is needed.

    Parameters
    ----------
    statistics : one for each training recording
    rank : dimension of the i-vectors
    iteration_count : number of EM iterations
    seed : selects the starting matrix
    """
    if not statistics:
        raise SvlibError("statistics must hold at least 1 recording, got 0.")
    supervector_shape = statistics[0].offset_sums.shape
    check_range("rank", rank, 1, statistics[0].offset_sums.size, integer=True)
    check_range("iteration_count", iteration_count, 0, 10_000, integer=True)
    matrix = np.random.default_rng(seed).standard_normal((*supervector_shape, rank), np.float32)
    model = TotalVariability(matrix * np.float32(0.1 / np.sqrt(rank)))
    for _ in range(iteration_count):
        model = update_total_variability(model, statistics)
    return model


def update_total_variability(
    model: TotalVariability, statistics: Sequence[BaumWelchStatistics]
) -> TotalVariability:
    """Do one iteration of EM, followed by the minimum-divergence step."""
    component_count, _, rank = model.matrix.shape
    moment_sum = np.zeros((rank, rank))
    weighted_moment_sums = np.zeros((component_count, rank, rank))
    cross_sums = np.zeros(model.matrix.shape)
    for occupancies, offset_sums in _stack_batches(statistics):
        # E step: the mean and the second moment of each recording's w.
        precisions, projections = model._compute_posteriors(occupancies, offset_sums)
        covariances = np.linalg.inv(precisions)
        means = covariances @ projections[..., np.newaxis]
        moments = covariances + means * means.mT
        moment_sum += moments.sum(axis=0)
        weighted_moment_sums += np.tensordot(occupancies.T, moments, axes=1)
        cross_sums += np.tensordot(offset_sums, means[..., 0], axes=(0, 0))

    # M step: a linear regression of the offsets on w, for each component.
    matrix = np.linalg.solve(weighted_moment_sums + _RIDGE * np.eye(rank), cross_sums.mT).mT
    # Minimum divergence: absorb the observed covariance of w, so that its prior is N(0, I) again.
    matrix = matrix @ np.linalg.cholesky(moment_sum / len(statistics))
    return TotalVariability(matrix.astype(np.float32))


def _stack_batches(
    statistics: Sequence[BaumWelchStatistics],
) -> Iterator[tuple[FloatArray, FloatArray]]:
    for start in range(0, len(statistics), _BATCH_SIZE):
        batch = statistics[start : start + _BATCH_SIZE]
        occupancies = np.array([recording.occupancies for recording in batch])
        yield occupancies, np.array([recording.offset_sums for recording in batch])
