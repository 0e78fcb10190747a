import subprocess
import sys

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture as ReferenceMixture

from svlib import SvlibError
from svlib.models import (
    GaussianMixture,
    compute_mean_log_likelihoods,
    fit_kmeans,
    fit_mixture,
    initialise_centroids,
    map_adapt_means,
    run_em_step,
    score_mixtures,
)
from svlib.models.logsumexp import sum_shifted_exponentials

DEGENERATE_INPUTS = {
    "one row": lambda rows: rows[:1],
    "few rows": lambda rows: rows[:7],
    "repeated rows": lambda rows: np.repeat(rows[:3], 50, axis=0),
    "equal rows": np.ones_like,
    "constant feature": lambda rows: rows * [1, 1, 0, 1, 1] + 1e5,
    "mixed scales": lambda rows: rows * [1e-6, 1, 1, 1, 1e6],
}


@pytest.fixture
def features():
    rng = np.random.default_rng(0)
    return rng.normal(size=(700, 5)) + rng.choice(2 * rng.normal(size=(6, 5)), 700)


def build_reference(mixture):
    reference = ReferenceMixture(len(mixture.weights), covariance_type="diag")
    reference.weights_, reference.means_ = mixture.weights, mixture.means
    reference.precisions_cholesky_ = mixture.variances**-0.5
    return reference


def test_fit_kmeans_equals_scikit_learn(features):
    initial_centroids = initialise_centroids(features, 8, seed=3)
    reference = KMeans(8, init=initial_centroids, n_init=1, tol=0).fit(features)
    centroids, labels = fit_kmeans(features, 8, iterations=300, seed=3)
    np.testing.assert_array_equal(labels, reference.labels_)
    np.testing.assert_allclose(centroids, reference.cluster_centers_)


def test_initialise_centroids_finds_small_distant_cluster():
    features = np.append(np.random.default_rng(0).normal(size=200), 1000)[:, None]
    assert all(initialise_centroids(features, 2, seed).max() == 1000 for seed in range(10))


def test_fit_mixture_without_em_gives_cluster_moments(features):
    mixture, (_, labels) = fit_mixture(features, 4), fit_kmeans(features, 4)
    for component in range(4):
        members = features[labels == component]
        assert mixture.weights[component] == pytest.approx(len(members) / len(features))
        np.testing.assert_allclose(mixture.means[component], members.mean(axis=0), atol=1e-6)
        np.testing.assert_allclose(mixture.variances[component], members.var(axis=0), atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "offset", "tolerance"), [(float, 0, 1e-10), (np.float32, 1e4, 1e-3)]
)
def test_score_mixtures_equals_scikit_learn_across_blocks(features, dtype, offset, tolerance):
    features = (features + offset).astype(dtype)
    mixtures = [fit_mixture(features[i : i + 300], variance_floor=0.1) for i in range(0, 220, 20)]
    references = [build_reference(mixture) for mixture in mixtures]
    expected = [reference.score_samples(features.astype(float)) for reference in references]
    np.testing.assert_allclose(score_mixtures(mixtures, features).T, expected, atol=tolerance)
    np.testing.assert_allclose(
        mixtures[0].compute_responsibilities(features),
        references[0].predict_proba(features.astype(float)),
        atol=tolerance,
    )


def test_compute_mean_log_likelihoods_equals_scikit_learn_across_batches(features):
    mixtures = [fit_mixture(features, 2), fit_mixture(features + 1, 2)]
    sequences = [features[length : 2 * length] for length in range(1, 40)]
    expected = [
        [build_reference(mixture).score(sequence) for mixture in mixtures] for sequence in sequences
    ]
    np.testing.assert_allclose(compute_mean_log_likelihoods(mixtures, sequences), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sum_shifted_exponentials_is_exact_to_rounding(dtype):
    exponents = np.append(np.linspace(0, -120, 10_001), [-1e30, -np.inf]).astype(dtype)
    maxima, sums = sum_shifted_exponentials(np.array([[exponents, np.zeros_like(exponents)]]))
    assert not maxima.any()
    expected = 1 + np.exp(exponents, dtype=float)
    np.testing.assert_allclose(sums[0], expected, rtol=2 * np.finfo(dtype).eps)


def test_compute_responsibilities_does_not_import_numba():
    code = (
        "import sys, numpy as np; from svlib.models import GaussianMixture;"
        "GaussianMixture(np.ones(1), np.ones((1, 3)), np.ones((1, 3)))"
        ".compute_responsibilities(np.eye(3)); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_compute_log_likelihoods_does_not_underflow(features):
    mixture, outlier = fit_mixture(features, 4), np.full((1, 5), 1000, np.float32)
    expected = build_reference(mixture).score(outlier)
    assert mixture.compute_log_likelihoods(outlier) == pytest.approx(expected, rel=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fit_mixture_em_equals_scikit_learn(features):
    initial = fit_mixture(features, 4)
    reference = ReferenceMixture(4, covariance_type="diag", max_iter=5, tol=0, reg_covar=0)
    reference.set_params(weights_init=initial.weights, means_init=initial.means)
    reference.set_params(precisions_init=1 / initial.variances).fit(features)
    mixture = fit_mixture(features, 4, em_iterations=5)
    np.testing.assert_allclose(mixture.weights, reference.weights_, atol=1e-6)
    np.testing.assert_allclose(mixture.means, reference.means_, atol=1e-5)
    np.testing.assert_allclose(mixture.variances, reference.covariances_, atol=1e-5)


def test_run_em_step_raises_likelihood_and_respects_floor(features):
    mixture = fit_mixture(features, 16, variance_floor=0.3)
    for _ in range(10):
        previous_score = mixture.compute_log_likelihoods(features).mean()
        mixture = run_em_step(mixture, features, variance_floor=0.3)
        assert mixture.compute_log_likelihoods(features).mean() > previous_score
    assert (mixture.variances / features.var(axis=0)).min() == pytest.approx(0.3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, int])
@pytest.mark.parametrize("case", DEGENERATE_INPUTS)
def test_fit_mixture_degenerate_input(features, case, dtype):
    rows = DEGENERATE_INPUTS[case](features).astype(dtype)
    for mixture in (fit_mixture(rows), map_adapt_means(fit_mixture(rows, em_iterations=3), rows)):
        assert mixture.means.shape == (32, 5)
        assert (mixture.variances > 0).all()
        assert mixture.weights.sum() == pytest.approx(1)
        scores = mixture.compute_log_likelihoods(np.vstack([rows, features]).astype(dtype))
        assert np.isfinite(scores).all()


def test_map_adapt_means_equals_hand_calculation():
    ubm = GaussianMixture(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    adapted = map_adapt_means(ubm, np.full((4, 1), 5.0), relevance_factor=16)
    np.testing.assert_allclose(adapted.means, [[4 * 5 / (4 + 16)], [100]])


@pytest.mark.parametrize(("rows", "component_count"), [([], 2), ([np.nan], 2), ([1.0], 0)])
def test_fit_mixture_rejects_invalid_input(rows, component_count):
    with pytest.raises(SvlibError, match="must"):
        fit_mixture(np.array(rows)[:, None], component_count)
