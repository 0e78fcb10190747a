import numpy as np
import pytest
from scipy import stats

from svlib.models import (
    FullDensity,
    PooledStatistics,
    cluster_phones,
    compute_pooled_statistics,
    map_adapt_gaussian,
)


@pytest.fixture
def features():
    rng = np.random.default_rng(0)
    mixing_matrix = rng.normal(size=(3, 3))
    return rng.normal(size=(6000, 3)) @ mixing_matrix


@pytest.mark.parametrize("degrees_of_freedom", [None, 5.0])
def test_full_density_equals_scipy(features, degrees_of_freedom):
    means, covariances = features[:2], np.array([np.cov(features[:9].T), np.cov(features.T)])
    log_densities = FullDensity(means, covariances, degrees_of_freedom)(features[:20])
    for mean, covariance, column in zip(means, covariances, log_densities.T, strict=True):
        reference = stats.multivariate_normal(mean, covariance)
        if degrees_of_freedom:
            reference = stats.multivariate_t(mean, covariance, df=degrees_of_freedom)
        np.testing.assert_allclose(column, reference.logpdf(features[:20]), rtol=1e-4)


def test_map_adapt_gaussian_ranges_from_prior_to_maximum_likelihood(features):
    prior = PooledStatistics(np.full(3, 5.0), 2 * np.eye(3), 3 * np.eye(3))
    mean, covariance = map_adapt_gaussian(features[:0], prior, 4, 50)
    np.testing.assert_allclose(mean, prior.mean)
    np.testing.assert_allclose(covariance, prior.within_covariance)
    mean, covariance = map_adapt_gaussian(features, prior, 1e-9, 1e-9)
    np.testing.assert_allclose(mean, features.mean(axis=0))
    np.testing.assert_allclose(covariance, np.cov(features.T, bias=True))


def test_compute_pooled_statistics_separates_within_and_total_covariance(features):
    speakers = np.arange(len(features)) % 3
    shifted = features + np.eye(3)[speakers]
    statistics = compute_pooled_statistics(shifted, speakers)
    np.testing.assert_allclose(statistics.within_covariance, np.cov(features.T), atol=0.02)
    np.testing.assert_allclose(statistics.total_covariance, np.cov(shifted.T), atol=0.02)
    _, within, total = statistics.apply_transform(statistics.compute_discriminant_axes())
    np.testing.assert_allclose(within, np.eye(3), atol=1e-8)
    np.testing.assert_allclose(total, np.diag(np.diag(total)), atol=1e-8)


def test_cluster_phones_groups_similar_phones(features):
    phones = np.array([3, 5, 8, 9] * 50)
    classes = cluster_phones(features[:200] + 30 * np.isin(phones, [3, 9])[:, None], phones, 2)
    assert classes[3] == classes[9] != classes[5] == classes[8]
