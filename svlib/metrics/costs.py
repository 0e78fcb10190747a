"""Detection costs and the cost of log-likelihood ratios, from flat scores (chapter 13).

``prior`` is the probability of a target trial. Both kinds of error cost 1, and costs are
normalised so that the best system that ignores the speech scores 1.
"""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.errors import SvlibError
from svlib.metrics.detection import as_score_pair, compute_operating_point, compute_roc

DEFAULT_PRIOR = 0.01


def check_prior(prior: float) -> None:
    """Raise unless ``prior`` is strictly between 0 and 1."""
    if not isinstance(prior, Real) or not 0 < prior < 1:
        raise SvlibError(f"prior must be a number in (0, 1), got {prior!r}.")


def compute_dcf(
    false_accept_rates: ArrayLike, false_reject_rates: ArrayLike, *, prior: float = DEFAULT_PRIOR
) -> FloatArray:
    """Compute the normalised detection cost of each operating point."""
    check_prior(prior)
    costs = prior * np.asarray(false_reject_rates) + (1 - prior) * np.asarray(false_accept_rates)
    return costs / min(prior, 1 - prior)


def compute_bayes_threshold(prior: float) -> float:
    """Compute the threshold of least expected cost for natural-log likelihood ratios."""
    check_prior(prior)
    return float(np.log((1 - prior) / prior))


def compute_min_dcf(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, prior: float = DEFAULT_PRIOR
) -> float:
    """Compute the least normalised detection cost at any threshold, from 0 to 1."""
    return float(compute_dcf(*compute_roc(target_scores, nontarget_scores), prior=prior).min())


def find_min_dcf_threshold(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, prior: float = DEFAULT_PRIOR
) -> float:
    """Find a threshold whose cost is the minimum DCF: a target score, or one above all scores."""
    targets, nontargets = as_score_pair(target_scores, nontarget_scores)
    costs = compute_dcf(*compute_roc(targets, nontargets), prior=prior)
    above_all = np.nextafter(max(targets.max(), nontargets.max()), np.inf)
    thresholds = np.append(np.unique(targets), above_all)  # those of the odd-numbered corners
    return float(thresholds[costs[1::2].argmin()])


def compute_actual_dcf(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, prior: float = DEFAULT_PRIOR
) -> float:
    """Compute the normalised cost of natural-log likelihood ratios at the Bayes threshold."""
    rates = compute_operating_point(target_scores, nontarget_scores, compute_bayes_threshold(prior))
    return float(compute_dcf(*rates, prior=prior))


def compute_log_loss(log_odds: FloatArray) -> FloatArray:
    """Compute -log2 of the probability that natural ``log_odds`` give to the true hypothesis."""
    return np.logaddexp(0, -log_odds) / np.log(2)


def compute_cllr(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, prior: float = 0.5
) -> float:
    """Compute the cost of natural-log likelihood ratios: 0 is perfect, and always 0 costs 1.

    At the default ``prior`` this is Cllr, in bits. At another it is the cross-entropy of the
    posterior, divided by the entropy of the prior.
    """
    targets, nontargets = as_score_pair(target_scores, nontarget_scores)
    threshold = compute_bayes_threshold(prior)
    target_loss = compute_log_loss(targets - threshold).mean()
    nontarget_loss = compute_log_loss(threshold - nontargets).mean()
    cross_entropy = prior * target_loss + (1 - prior) * nontarget_loss
    return float(cross_entropy / _compute_entropy(prior))


def compute_min_cllr(
    target_scores: ArrayLike, nontarget_scores: ArrayLike, *, prior: float = 0.5
) -> float:
    """Compute the Cllr after the best monotonic calibration, by pooling adjacent violators."""
    return compute_roc_min_cllr(*compute_roc(target_scores, nontarget_scores), prior=prior)


def compute_roc_min_cllr(
    false_accept_rates: FloatArray, false_reject_rates: FloatArray, *, prior: float = 0.5
) -> float:
    """Compute the minimum Cllr from the corners of an ROC curve, for a rising threshold."""
    from scipy.optimize import isotonic_regression

    check_prior(prior)
    target_masses = prior * np.diff(false_reject_rates)  # one for each segment of the ROC
    masses = target_masses - (1 - prior) * np.diff(false_accept_rates)
    target_masses, masses = target_masses[masses > 0], masses[masses > 0]
    fit = isotonic_regression(target_masses / masses, weights=masses)
    posteriors = fit.x[fit.blocks[:-1]]  # one for each pool of segments
    return float(fit.weights @ _compute_entropy(posteriors) / _compute_entropy(prior))


def _compute_entropy(probabilities: float | FloatArray) -> FloatArray:
    """Compute the binary entropy, in bits."""
    from scipy.special import entr

    clipped = np.clip(probabilities, 0, 1)
    return (entr(clipped) + entr(1 - clipped)) / np.log(2)
