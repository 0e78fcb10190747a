import numpy as np
import pytest
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss

from svlib import SvlibError, metrics

PRIORS = [0.01, 0.5, 0.9]


@pytest.fixture(params=range(9))
def scores(request):
    """Target and non-target scores, with many, few or no ties."""
    generator, digits = np.random.default_rng(request.param), (0, 1, 8)[request.param % 3]
    return generator.normal(2, 3, 40).round(digits), generator.normal(-2, 3, 150).round(digits)


def compute_reference_dcf(targets, nontargets, threshold, prior):
    miss_rate = sum(score < threshold for score in targets) / len(targets)
    false_alarm_rate = sum(score >= threshold for score in nontargets) / len(nontargets)
    return (prior * miss_rate + (1 - prior) * false_alarm_rate) / min(prior, 1 - prior)


def build_weighted_labels(targets, nontargets, prior):
    counts = [len(targets), len(nontargets)]
    return np.repeat([1, 0], counts), np.repeat(np.divide([prior, 1 - prior], counts), counts)


def compute_reference_cllr(posteriors, labels, weights, prior):
    prior_loss = log_loss(labels, np.full(len(labels), prior), sample_weight=weights)
    return log_loss(labels, posteriors, sample_weight=weights) / prior_loss


@pytest.mark.parametrize("prior", PRIORS)
def test_min_dcf_matches_exhaustive_search(scores, prior):
    expected = min(compute_reference_dcf(*scores, t, prior) for t in np.r_[*scores, np.inf])
    threshold = metrics.find_min_dcf_threshold(*scores, prior=prior)
    assert metrics.compute_min_dcf(*scores, prior=prior) == pytest.approx(expected)
    assert compute_reference_dcf(*scores, threshold, prior) == pytest.approx(expected)


def test_find_min_dcf_threshold_may_reject_every_trial():
    assert metrics.find_min_dcf_threshold([0, 1], [2, 3]) > 3


@pytest.mark.parametrize("prior", PRIORS)
def test_actual_dcf_uses_bayes_threshold(scores, prior):
    expected = compute_reference_dcf(*scores, np.log(1 / prior - 1), prior)
    assert metrics.compute_actual_dcf(*scores, prior=prior) == pytest.approx(expected)


@pytest.mark.parametrize("prior", PRIORS)
def test_cllr_matches_scikit_learn_log_loss(scores, prior):
    posteriors = expit(np.r_[*scores] + np.log(prior / (1 - prior)))
    expected = compute_reference_cllr(posteriors, *build_weighted_labels(*scores, prior), prior)
    assert metrics.compute_cllr(*scores, prior=prior) == pytest.approx(expected)


@pytest.mark.parametrize("prior", PRIORS)
def test_min_cllr_matches_scikit_learn_isotonic_regression(scores, prior):
    labels, weights = build_weighted_labels(*scores, prior)
    posteriors = IsotonicRegression().fit_transform(np.r_[*scores], labels, sample_weight=weights)
    expected = compute_reference_cllr(posteriors, labels, weights, prior)
    assert metrics.compute_min_cllr(*scores, prior=prior) == pytest.approx(expected)


def test_cllr_worked_cases():
    assert metrics.compute_cllr([0], [0, 0]) == pytest.approx(1)
    assert metrics.compute_cllr([np.log(3)], [-np.log(3)]) == pytest.approx(np.log2(4 / 3))
    assert metrics.compute_cllr([-1000], [-1000]) == pytest.approx(500 / np.log(2))
    assert metrics.compute_min_cllr([2, 3], [0, 1]) == 0
    assert metrics.compute_min_cllr([0, 1], [2, 3]) == pytest.approx(1)


@pytest.mark.parametrize("name", ["min_dcf", "actual_dcf", "cllr", "min_cllr"])
@pytest.mark.parametrize("prior", [0, 1, np.nan, "0.5"])
def test_costs_reject_invalid_prior(name, prior):
    with pytest.raises(SvlibError, match=r"prior must be a number in \(0, 1\)"):
        getattr(metrics, f"compute_{name}")([1], [0], prior=prior)
