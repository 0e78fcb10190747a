"""The speaker bootstrap for a list of trials, which may be sparse and millions long.

It uses the draws and trial weights of :mod:`svlib.metrics.bootstrap`, but evaluates every draw in
one sparse matrix product. Curves are exact for up to ``MAX_THRESHOLD_COUNT`` target trials, and
otherwise sampled at that many target scores, at most 0.16% of the target trials apart.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.metrics.bootstrap import draw_speaker_counts
from svlib.metrics.costs import (
    compute_bayes_threshold,
    compute_dcf,
    compute_log_loss,
    compute_roc_min_cllr,
)
from svlib.metrics.detection import count_rejections, interpolate_eer

MAX_THRESHOLD_COUNT = 1024
BLOCK_SIZE = 1_000_000  # trials in one sparse matrix


def resample_metrics(
    scores: FloatArray, is_target: BoolArray, speaker_pairs: IntArray, prior: float
) -> dict[str, FloatArray]:
    """Compute ``eer``, ``min_dcf``, ``actual_dcf``, ``cllr`` and ``min_cllr`` on each draw.

    Parameters
    ----------
    scores, is_target : shape (trial_count,)
    speaker_pairs : shape (trial_count, 2), the speaker index of each trial's model and test
    prior : the probability of a target trial, for the detection costs

    Returns
    -------
    For each metric, its value on every draw that holds both kinds of trial.
    """
    draws = np.ascontiguousarray(draw_speaker_counts(speaker_pairs.max() + 1).T, np.float32)
    bayes_threshold = compute_bayes_threshold(prior)
    thresholds = np.union1d(_select_thresholds(scores[is_target]), bayes_threshold)
    rejected_targets, target_losses = _accumulate(
        scores[is_target], speaker_pairs[is_target], draws, thresholds, is_target=True
    )
    rejected_nontargets, nontarget_losses = _accumulate(
        scores[~is_target], speaker_pairs[~is_target], draws, thresholds, is_target=False
    )
    target_counts, nontarget_counts = rejected_targets[-1], rejected_nontargets[-1]
    is_defined = (target_counts > 0) & (nontarget_counts > 0)
    with np.errstate(invalid="ignore"):
        false_reject_rates = (rejected_targets / target_counts).T[is_defined]
        false_accept_rates = (1 - rejected_nontargets / nontarget_counts).T[is_defined]
        cllrs = (target_losses / target_counts + nontarget_losses / nontarget_counts) / 2
    costs = compute_dcf(false_accept_rates, false_reject_rates, prior=prior)
    bayes_corner = 2 * thresholds.searchsorted(bayes_threshold) + 1
    min_cllrs = list(map(compute_roc_min_cllr, false_accept_rates, false_reject_rates))
    return {
        "eer": interpolate_eer(false_accept_rates, false_reject_rates),
        "min_dcf": costs.min(axis=1),
        "actual_dcf": costs[:, bayes_corner],
        "cllr": cllrs[is_defined],
        "min_cllr": np.array(min_cllrs),
    }


def _select_thresholds(targets: FloatArray) -> FloatArray:
    """Select target scores, most densely in the tails, where error rates are small."""
    if len(targets) <= MAX_THRESHOLD_COUNT:
        return targets
    quantiles = np.sin(np.linspace(0, np.pi / 2, MAX_THRESHOLD_COUNT)) ** 2
    return np.sort(targets)[np.round(quantiles * (len(targets) - 1)).astype(int)]


def _accumulate(
    scores: FloatArray,
    speaker_pairs: IntArray,
    draws: FloatArray,
    thresholds: FloatArray,
    *,
    is_target: bool,
) -> tuple[FloatArray, FloatArray]:
    """Weight trials of one kind by each column of ``draws``.

    Returns
    -------
    rejected : shape (corner_count, draw_count), the weight rejected at each corner of the ROC
    losses : shape (draw_count,), the weighted sum of log losses
    """

    def sum_weighted(pairs: IntArray, values: FloatArray) -> FloatArray:
        if is_target:
            return np.bincount(pairs[:, 0], values, len(draws)).astype(np.float32) @ draws
        models, rows = np.unique(pairs[:, 0], return_inverse=True)
        entries = values.astype(np.float32), (rows, pairs[:, 1])
        pair_sums = csr_array(entries, shape=(len(models), len(draws)))
        return np.einsum("sd,sd->d", draws[models], pair_sums @ draws, dtype=float)

    order = np.argsort(scores)
    corners = count_rejections(scores[order], thresholds)
    weights, losses = np.zeros((len(corners), draws.shape[1])), np.zeros(draws.shape[1])
    for corner, (start, stop) in enumerate(pairwise(corners), start=1):
        for block_start in range(start, stop, BLOCK_SIZE):
            block = order[block_start : min(block_start + BLOCK_SIZE, stop)]
            weights[corner] += sum_weighted(speaker_pairs[block], np.ones(len(block)))
    for start in range(0, len(scores), BLOCK_SIZE):
        log_odds = scores[start : start + BLOCK_SIZE] * (1 if is_target else -1)
        losses += sum_weighted(
            speaker_pairs[start : start + BLOCK_SIZE], compute_log_loss(log_odds)
        )
    return weights.cumsum(axis=0), losses
