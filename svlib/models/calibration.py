"""Logistic calibration and fusion of scores into one log-likelihood ratio (chapter 16)."""

from typing import NamedTuple

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.errors import SvlibError


class Calibration(NamedTuple):
    """Maps each subsystem's score s to the evidence scale × (s − neutral score).

    The log scale and the neutral score are linear in a trial's quality terms. With the single
    term 1, the sum of the evidence is linear logistic fusion with positive weights.
    """

    log_scales: FloatArray  # (term_count, subsystem_count)
    neutral_scores: FloatArray  # (term_count, subsystem_count)

    def compute_evidence(self, scores: FloatArray, terms: FloatArray | None = None) -> FloatArray:
        """Return each subsystem's part of the natural log-likelihood ratio.

        Parameters
        ----------
        scores : shape (..., subsystem_count), which is the result's shape too
        terms : shape (..., term_count), the first being 1
        """
        terms = np.ones(1) if terms is None else terms
        return np.exp(terms @ self.log_scales) * (scores - terms @ self.neutral_scores)


def fit_calibration(
    scores: FloatArray,
    is_target: BoolArray,
    terms: FloatArray | None = None,
    *,
    is_active: BoolArray | None = None,
    trial_weights: FloatArray | None = None,
    penalty: float = 1e-4,
) -> Calibration:
    """Minimise the cross-entropy of the trials, with equal priors for the two classes.

    Parameters
    ----------
    scores : shape (trial_count, subsystem_count)
    is_target : shape (trial_count,)
    terms : shape (trial_count, term_count): 1, then quality terms of order 1
    is_active : in the shape of ``scores``; an inactive subsystem gives no evidence
    trial_weights : shape (trial_count,)
    penalty : weight of an L2 penalty, which keeps the scales finite for separated classes
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    if is_target.all() or not is_target.any() or not np.isfinite(scores).all():
        raise SvlibError("Calibration needs target and non-target trials, with finite scores.")
    terms = np.ones((len(scores), 1)) if terms is None else terms
    weights = np.ones(len(scores)) if trial_weights is None else trial_weights
    weights = weights / np.where(is_target, weights[is_target].sum(), weights[~is_target].sum()) / 2
    signs = np.where(is_target, 1, -1)
    means = weights @ scores
    deviations = np.sqrt(weights @ (scores - means) ** 2) + 1e-12
    standardised = (scores - means) / deviations
    shape = (2, terms.shape[1], scores.shape[1])

    def compute_loss(parameters: FloatArray) -> tuple[float, FloatArray]:
        log_scales, neutral_scores = parameters.reshape(shape)
        scales = np.exp(terms @ log_scales) * (1 if is_active is None else is_active)
        evidence = scales * (standardised - terms @ neutral_scores)
        margins = signs * evidence.sum(axis=1)
        slopes = (-signs * weights * expit(-margins))[:, np.newaxis]  # of the loss, by the ratio
        gradient = np.ravel([terms.T @ (slopes * evidence), -terms.T @ (slopes * scales)])
        loss = weights @ np.logaddexp(0, -margins) + penalty * parameters @ parameters
        return loss, gradient + 2 * penalty * parameters

    solution = minimize(compute_loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B")
    log_scales, neutral_scores = solution.x.reshape(shape)
    log_scales[0] -= np.log(deviations)
    neutral_scores *= deviations
    neutral_scores[0] += means
    return Calibration(log_scales, neutral_scores)
