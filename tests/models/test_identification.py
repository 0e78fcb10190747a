import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from svlib.models.compiled_kmeans import fit_cluster_mixture
from svlib.models.identification import mark_identified
from svlib.models.mixture import fit_mixture


def compute_naive_total(mixture, frames):
    densities = norm.logpdf(frames[:, np.newaxis], mixture.means, np.sqrt(mixture.variances))
    return logsumexp(densities.sum(axis=-1) + np.log(mixture.weights), axis=1).sum()


@pytest.mark.parametrize("seed", range(3))
def test_mark_identified_equals_exhaustive_scoring(seed):
    rng = np.random.default_rng(seed)
    means = rng.normal(0, 0.5, (60, 4))
    mixtures = [fit_mixture(rng.normal(mean, 1, (80, 4)), 2) for mean in means]
    tests = [rng.normal(mean, 1, (rng.integers(1, 30), 4)) for mean in means]
    totals = [[compute_naive_total(mixture, test) for mixture in mixtures] for test in tests]
    expected = np.argmax(totals, axis=1) == np.arange(len(tests))
    assert 0.2 < expected.mean() < 0.8
    np.testing.assert_array_equal(mark_identified(mixtures, tests), expected)


def test_mark_identified_tie_is_an_error():
    frames = np.random.default_rng(0).normal(size=(40, 2))
    assert not mark_identified([fit_mixture(frames, 2)] * 2, [frames] * 2).any()


@pytest.mark.parametrize(("frame_count", "component_count"), [(400, 16), (5, 8), (50, 1)])
def test_fit_cluster_mixture_equals_fit_mixture(frame_count, component_count):
    frames = np.random.default_rng(0).integers(-99, 99, (frame_count, 6)).astype(np.float32)
    compiled = fit_cluster_mixture(frames, component_count, seed=3, variance_floor=0.3)
    expected = fit_mixture(frames, component_count, seed=3, variance_floor=0.3)
    np.testing.assert_allclose(
        compiled.compute_log_likelihoods(frames), expected.compute_log_likelihoods(frames), 1e-4
    )
