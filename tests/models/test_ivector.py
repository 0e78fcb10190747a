import numpy as np
import pytest
from scipy.stats import norm

from svlib.errors import SvlibError
from svlib.models.ivector import (
    BaumWelchStatistics,
    TotalVariability,
    compute_statistics,
    fit_total_variability,
    update_total_variability,
)
from svlib.models.mixture import GaussianMixture

MATRIX = np.random.default_rng(0).normal(0, 0.5, (4, 3, 2)).astype(np.float32)


def sample_statistics(recording_count):
    """Draw statistics from the model itself: F = N T w + noise of variance N."""
    rng = np.random.default_rng(1)
    statistics = []
    for _ in range(recording_count):
        counts = rng.uniform(0, 20, (4, 1))
        sums = counts * (MATRIX @ rng.normal(size=2)) + np.sqrt(counts) * rng.normal(size=(4, 3))
        statistics.append(BaumWelchStatistics(np.float32(counts[:, 0]), np.float32(sums)))
    return statistics


def infer_naively(matrix, recording):
    """The posterior mean and covariance of w, in supervector notation."""
    flat = matrix.reshape(12, 2).astype(float)
    counts = np.diag(np.repeat(recording.occupancies, 3))
    covariance = np.linalg.inv(np.eye(2) + flat.T @ counts @ flat)
    return covariance @ flat.T @ recording.offset_sums.ravel(), covariance


@pytest.mark.parametrize("frame_count", [0, 1, 5000])
def test_compute_statistics_matches_naive_sums(frame_count):
    rng = np.random.default_rng(0)
    weights, means = np.array([0.2, 0.3, 0.5]), rng.normal(size=(3, 2))
    deviations = rng.uniform(0.5, 2, (3, 2))
    features = rng.normal(size=(frame_count, 2))
    statistics = compute_statistics(GaussianMixture(weights, means, deviations**2), features)
    densities = weights * norm.pdf(features[:, None], means, deviations).prod(axis=2)
    posteriors = densities / densities.sum(axis=1, keepdims=True)
    offsets = posteriors[..., None] * (features[:, None] - means) / deviations
    np.testing.assert_allclose(statistics.occupancies, posteriors.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(statistics.offset_sums, offsets.sum(axis=0), rtol=1e-3)


def test_extract_ivectors_matches_naive_posterior():
    statistics = sample_statistics(300)  # more than one batch
    expected = [infer_naively(MATRIX, recording)[0] for recording in statistics]
    ivectors = TotalVariability(MATRIX).extract_ivectors(statistics)
    np.testing.assert_allclose(ivectors, expected, atol=1e-4)


def test_update_total_variability_matches_naive_em():
    statistics, start = sample_statistics(300), MATRIX[::-1] * 2
    moments, weighted_moments, cross_sums = (
        np.zeros((2, 2)),
        np.zeros((4, 2, 2)),
        np.zeros((4, 3, 2)),
    )
    for recording in statistics:
        mean, covariance = infer_naively(start, recording)
        moment = covariance + np.outer(mean, mean)
        moments += moment / len(statistics)
        for component in range(4):
            weighted_moments[component] += recording.occupancies[component] * moment
            cross_sums[component] += np.outer(recording.offset_sums[component], mean)
    expected = cross_sums @ np.linalg.inv(weighted_moments) @ np.linalg.cholesky(moments)
    updated = update_total_variability(TotalVariability(start), statistics)
    np.testing.assert_allclose(updated.matrix, expected, atol=1e-4)


def test_fit_total_variability_recovers_supervector_covariance():
    fitted = fit_total_variability(sample_statistics(2000), 2).matrix.reshape(12, 2)
    expected = MATRIX.reshape(12, 2) @ MATRIX.reshape(12, 2).T  # T is known up to a rotation
    assert np.linalg.norm(fitted @ fitted.T - expected) < 0.08 * np.linalg.norm(expected)


def test_fit_total_variability_unvisited_component():
    mask = np.float32([1, 1, 1, 0])
    statistics = [
        BaumWelchStatistics(recording.occupancies * mask, recording.offset_sums * mask[:, None])
        for recording in sample_statistics(20)
    ]
    matrix = fit_total_variability(statistics, 2).matrix
    assert np.isfinite(matrix).all() and matrix[:3].all() and not matrix[3].any()


def test_fit_total_variability_invalid_input():
    with pytest.raises(SvlibError, match=r"rank must be an integer in \[1, 12\], got 13"):
        fit_total_variability(sample_statistics(3), 13)
    with pytest.raises(SvlibError, match="at least 1 recording"):
        fit_total_variability([], 2)
