import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import det_curve, roc_curve

from svlib import SvlibError, equal_error_rate, metrics


def draw_scores(generator, digits):
    targets = generator.normal(generator.uniform(-1, 3), 1, generator.integers(1, 30))
    return targets.round(digits), generator.normal(0, 1, generator.integers(1, 200)).round(digits)


def compute_reference_eer(targets, nontargets):
    """Find the root of FA - FR along scikit-learn's ROC."""
    labels = np.r_[np.ones(len(targets)), np.zeros(len(nontargets))]
    false_accepts, hits, _ = roc_curve(labels, np.r_[targets, nontargets], drop_intermediate=False)
    indices = np.arange(len(hits))
    root = brentq(lambda x: np.interp(x, indices, false_accepts + hits - 1), 0, indices[-1])
    return np.interp(root, indices, false_accepts)


@pytest.mark.parametrize("digits", [0, 1, 8])
def test_equal_error_rate_matches_scikit_learn(digits):
    generator = np.random.default_rng(digits)
    for _ in range(50):
        scores = draw_scores(generator, digits)
        assert equal_error_rate(*scores) == pytest.approx(compute_reference_eer(*scores), abs=1e-9)


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([5] * 3, [5] * 7, 0.5),
        ([1, 3, 4, 5], [2, 0], 0.25),
        ([np.inf, 1], [-np.inf, 0], 0),
    ],
)
def test_equal_error_rate_worked_cases(targets, nontargets, expected):
    assert equal_error_rate(targets, nontargets) == expected


def test_interpolate_eer_batches_leading_axes():
    false_accept_rates = np.array([[[1, 0.4, 0.2, 0]], [[1, 0, 0, 0]]])
    false_reject_rates = np.array([[[0, 0.1, 0.5, 1]], [[0, 0, 0.5, 1]]])
    eers = metrics.interpolate_eer(false_accept_rates, false_reject_rates)
    np.testing.assert_allclose(eers, [[0.3], [0]])


@pytest.mark.parametrize(
    "function",
    [
        equal_error_rate,
        metrics.compute_roc,
        metrics.compute_min_dcf,
        metrics.compute_actual_dcf,
        metrics.compute_cllr,
        metrics.compute_min_cllr,
        metrics.find_min_dcf_threshold,
    ],
)
@pytest.mark.parametrize("invalid", [[], [1, np.nan], ["high"], [None]])
def test_metrics_reject_invalid_scores(function, invalid):
    with pytest.raises(SvlibError, match="^target_scores"):
        function(invalid, [0])
    with pytest.raises(SvlibError, match="^nontarget_scores"):
        function([0], invalid)


@pytest.mark.parametrize("rate", [0, 0.01, 0.29, 0.295, 0.999])
@pytest.mark.parametrize("digits", [0, 8])
def test_find_false_accept_threshold_is_lowest_that_meets_rate(rate, digits):
    nontargets = np.random.default_rng(0).normal(size=100).round(digits)
    threshold = metrics.find_false_accept_threshold(nontargets, rate)
    assert np.mean(nontargets >= threshold) <= rate
    assert np.mean(nontargets >= np.nextafter(threshold, -np.inf)) > rate


@pytest.mark.parametrize("digits", [1, 8])
def test_plot_det_passes_through_scikit_learn_points(digits):
    generator = np.random.default_rng(0)
    targets = generator.normal(1.5, 1, 60).round(digits)
    nontargets = generator.normal(0, 1, 200).round(digits)
    line = metrics.plot_det(Figure().add_subplot(), targets, nontargets)
    expected_x, expected_y, _ = det_curve([1] * 60 + [0] * 200, np.r_[targets, nontargets])
    x, y = line.get_xydata().T
    # y - x rises along the curve, so it parameterises vertical segments too.
    np.testing.assert_allclose(np.interp(expected_y - expected_x, y - x, y), expected_y, atol=1e-12)


def test_plot_det_axes_are_normal_deviates():
    axes = Figure().add_subplot()
    metrics.plot_det(axes, [1, 3], [0, 2], limits=(0.01, 0.5))
    rates = np.array([[0.01, 0.5], [0.2, 0.05]])
    np.testing.assert_allclose(axes.transScale.transform(rates), norm.ppf(rates), atol=1e-12)
    assert axes.get_xlim() == axes.get_ylim() == (0.01, 0.5)
    assert [float(label.get_text()) for label in axes.get_xticklabels()] == pytest.approx(
        100 * axes.get_xticks()
    )
