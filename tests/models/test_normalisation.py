from statistics import fmean, pstdev

import numpy as np
import pytest

from svlib.models import apply_as_norm, apply_t_norm


def standardise_score(score, cohort_scores, top_count):
    top_scores = sorted(cohort_scores, reverse=True)[:top_count]
    return (score - fmean(top_scores)) / pstdev(top_scores)


def test_apply_t_norm_equals_hand_calculation():
    cohort_scores = np.array([[1.0, -9, 5]])  # the top two have mean 3 and deviation 2
    normalised = apply_t_norm(np.array([[7.0, 2]]), cohort_scores, 2)
    np.testing.assert_allclose(normalised, [[2, -0.5]], rtol=1e-5)


def test_apply_t_norm_is_finite_for_constant_cohort():
    assert np.isfinite(apply_t_norm(np.ones((2, 3)), np.zeros((2, 5)), 3)).all()


@pytest.mark.parametrize("top_count", [3, 8, 100])
def test_apply_as_norm_equals_naive_version(top_count):
    rng = np.random.default_rng(top_count)
    scores = rng.normal(size=(4, 3))
    test_cohort, speaker_cohort = rng.normal(2, 3, (4, 8)), rng.normal(-1, 0.5, (3, 8))
    normalised = apply_as_norm(scores, test_cohort, speaker_cohort, top_count)
    for (test, speaker), score in np.ndenumerate(scores):
        cohorts = test_cohort[test], speaker_cohort[speaker]
        expected = fmean(standardise_score(score, cohort, top_count) for cohort in cohorts)
        assert normalised[test, speaker] == pytest.approx(expected, rel=1e-3, abs=1e-3)
