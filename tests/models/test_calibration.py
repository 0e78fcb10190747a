import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import svlib
from svlib.models import (
    Quality,
    compute_quality_terms,
    compute_support,
    describe_limitations,
    fit_calibration,
)


def draw_trials(separations, count=40_000):
    """Scores from N(separation, 1) for the 20% of targets, and from N(0, 1) for the others."""
    rng = np.random.default_rng(0)
    is_target = rng.random(count) < 0.2
    return rng.normal(size=(count, 1)) + is_target[:, np.newaxis] * separations, is_target


def build_quality(duration=20.0, bandwidth=8000.0, snr=40.0):
    return Quality(np.array([duration]), np.array([bandwidth]), np.array([snr]))


def test_fit_calibration_recovers_the_ratio_of_two_gaussians():
    scores, is_target = draw_trials(2.0)
    calibration = fit_calibration(100 * scores - 7, is_target)
    probes = np.array([[-1.0], [1.0], [3.0]])
    ratios = calibration.compute_evidence(100 * probes - 7)
    np.testing.assert_allclose(ratios, 2 * probes - 2, atol=0.1)


def test_fit_calibration_equals_logistic_regression():
    rng = np.random.default_rng(1)
    is_target = rng.random(3000) < 0.3
    scores = rng.normal(size=(3000, 2)) @ [[1, 0.5], [0, 3]] + np.outer(is_target, [1, 4])
    expected = LogisticRegression(C=1e9, class_weight="balanced", tol=1e-8).fit(scores, is_target)
    ratios = fit_calibration(scores, is_target, penalty=0).compute_evidence(scores).sum(axis=1)
    np.testing.assert_allclose(ratios, expected.decision_function(scores), atol=0.02)


def test_fit_calibration_follows_quality_terms():
    is_poor = np.arange(40_000) % 2
    scores, is_target = draw_trials(np.where(is_poor, 0.5, 3.0)[:, np.newaxis])
    calibration = fit_calibration(scores, is_target, np.column_stack([is_poor * 0 + 1, is_poor]))
    ratios = calibration.compute_evidence(np.full((2, 1), 2.0), np.array([[1, 0], [1, 1]]))
    np.testing.assert_allclose(ratios.ravel(), [3 * 2 - 3**2 / 2, 0.5 * 2 - 0.5**2 / 2], atol=0.12)


def test_fit_calibration_ignores_inactive_and_unweighted_scores():
    scores, is_target = draw_trials(2.0)
    is_valid = np.arange(len(scores)) % 2 == 0
    scores[~is_valid] *= -1
    for options in ({"is_active": is_valid[:, np.newaxis]}, {"trial_weights": is_valid * 1.0}):
        calibration = fit_calibration(scores, is_target, **options)
        assert calibration.compute_evidence(np.array([3.0])) == pytest.approx(4, abs=0.2)


def test_fit_calibration_refuses_one_class():
    with pytest.raises(svlib.SvlibError, match="non-target"):
        fit_calibration(np.ones((3, 1)), np.ones(3, bool))


def test_compute_quality_terms_by_hand():
    poor, good = build_quality(duration=1.25, bandwidth=1700, snr=15), build_quality(duration=5)
    expected = [1, 1, np.log(7400 / 3400), np.log(2), np.log(7400 / 1700), 0.5]
    np.testing.assert_allclose(compute_quality_terms(poor, good)[0, 0], expected)
    np.testing.assert_allclose(compute_quality_terms(good, poor)[0, 0], expected)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, 1), ({"duration": 0.3}, 0.5), ({"duration": 0}, 0), ({"bandwidth": 1000}, 0.2)],
)
def test_compute_support_falls_to_zero(changes, expected):
    assert compute_support(build_quality(**changes), build_quality()) == pytest.approx(expected)


def test_describe_limitations_names_each_poor_measure():
    assert describe_limitations(build_quality(), 0, "test") == []
    text = " ".join(describe_limitations(build_quality(1.2, 3400, 6), 0, "test"))
    assert all(value in text for value in ("1.2 s", "3.4 kHz", "6 dB"))
