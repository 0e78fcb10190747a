"""Closed-set identification that stops scoring a test once it is known to be wrong (chapter 10)."""

from collections.abc import Sequence

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.models.mixture import GaussianMixture, score_mixtures

_SAMPLE_STRIDE = 8  # every eighth frame is scored first
_CANDIDATE_COUNT = 8
_BATCH_SCORE_COUNT = 2**24  # frame scores held at once


def mark_identified(mixtures: Sequence[GaussianMixture], tests: Sequence[FloatArray]) -> BoolArray:
    """Return whether each mixture alone gives its own test the highest likelihood.

    The result is that of scoring everything. A sample of each test's frames picks a few
    candidates, which are scored in full. If one beats the true speaker, the others need not be.

    Parameters
    ----------
    mixtures : one for each speaker, all of one size
    tests : one for each speaker, of shape (frame_count, dimension)
    """
    sample = slice(None, None, _SAMPLE_STRIDE)
    totals = _sum_log_likelihoods(mixtures, [test[sample] for test in tests])
    is_identified = np.ones(len(tests), bool)
    for speaker, test in enumerate(tests):
        ranking = np.argsort(-totals[speaker])
        candidates = [speaker, *ranking[ranking != speaker][:_CANDIDATE_COUNT]]
        own_total, *other_totals = _sum_log_likelihoods([mixtures[i] for i in candidates], [test])[
            0
        ]
        is_identified[speaker] = own_total > max(other_totals)
    if len(undecided := np.flatnonzero(is_identified)):
        remainders = [np.delete(tests[speaker], sample, axis=0) for speaker in undecided.tolist()]
        totals[undecided] += _sum_log_likelihoods(mixtures, remainders)
    return is_identified & (np.sum(totals >= totals.diagonal()[:, np.newaxis], axis=1) == 1)


def _sum_log_likelihoods(
    mixtures: Sequence[GaussianMixture], sequences: Sequence[FloatArray]
) -> FloatArray:
    """Return shape (sequence_count, mixture_count). An empty sequence sums to 0."""
    batch_size = max(1, _BATCH_SCORE_COUNT // (len(mixtures) * max(1, *map(len, sequences))))
    rows = []
    for start in range(0, len(sequences), batch_size):
        batch = sequences[start : start + batch_size]
        scores = score_mixtures(mixtures, np.concatenate(batch))
        boundaries = np.cumsum([len(sequence) for sequence in batch])[:-1]
        rows += [part.sum(axis=0, dtype=float) for part in np.split(scores, boundaries)]
    return np.array(rows)
