import numpy as np
import pytest

from svlib import SvlibError
from svlib.metrics import compute_ranks
from svlib.models import (
    ClassGaussians,
    ClassModels,
    compute_cohort_ranks,
    compute_speaker_distances,
    select_nearest_cohorts,
    select_spread_cohorts,
)

SELECTORS = [select_nearest_cohorts, select_spread_cohorts]


@pytest.mark.parametrize("weighted", [False, True])
def test_compute_speaker_distances_equals_formula(weighted):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 50, (3, 6))
    means, variances = rng.normal(size=(3, 6, 2)), rng.uniform(1, 2, (3, 6, 2))
    gaussians = ClassGaussians(means, variances, counts / counts.sum(axis=0), counts)
    models = ClassModels(gaussians.select_models([0, 1, 2, 3, 4]), gaussians.select_models([5]))
    expected = np.zeros((5, 5))
    for first, second, class_index, column in np.ndindex(5, 5, 3, 2):
        pair = [first, second]
        variance = np.average(variances[class_index, pair, column], None, counts[class_index, pair])
        weight = 3 * gaussians.priors[class_index, 5] if weighted else 1
        expected[first, second] += weight * np.ptp(means[class_index, pair, column]) ** 2 / variance
    np.testing.assert_allclose(compute_speaker_distances(models, weighted=weighted), expected)


def test_compute_speaker_distances_is_finite_for_unseen_class():
    gaussians = ClassGaussians(
        np.zeros((1, 2, 1)), np.ones((1, 2, 1)), np.ones((1, 2)), np.zeros((1, 2))
    )
    models = ClassModels(gaussians, gaussians.select_models([0]))
    assert compute_speaker_distances(models).tolist() == [[0, 0], [0, 0]]


def test_select_spread_cohorts_prefers_opposite_direction():
    positions = np.array([0, 1, 1.2, -2, 9])
    distances = (positions[:, None] - positions) ** 2
    assert select_nearest_cohorts(distances, 2)[0].tolist() == [1, 2]
    assert select_spread_cohorts(distances, 2)[0].tolist() == [1, 3]


@pytest.mark.parametrize("select_cohorts", SELECTORS)
def test_select_cohorts_gives_distinct_members_for_tied_distances(select_cohorts):
    for speaker, cohort in enumerate(select_cohorts(np.zeros((5, 5)), 4)):
        assert sorted([speaker, *cohort]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("select_cohorts", SELECTORS)
@pytest.mark.parametrize("size", [0, 5, 2.5])
def test_select_cohorts_rejects_invalid_size(select_cohorts, size):
    with pytest.raises(SvlibError, match=r"size must be an integer in \[1, 4\]"):
        select_cohorts(np.ones((5, 5)), size)


def test_compute_cohort_ranks_equals_overall_ranks_for_full_cohort():
    tied_scores = np.random.default_rng(0).integers(0, 4, (20, 6))
    ranks = compute_cohort_ranks(tied_scores, select_nearest_cohorts(np.ones((6, 6)), 5))
    np.testing.assert_array_equal(ranks, compute_ranks(tied_scores))
