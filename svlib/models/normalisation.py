"""Score normalisation against a cohort (chapter 13)."""

import numpy as np

from svlib.arrays import FloatArray


def apply_t_norm(scores: FloatArray, cohort_scores: FloatArray, top_count: int) -> FloatArray:
    """Standardise each test's scores by its ``top_count`` best cohort scores (adaptive T-norm).

    Parameters
    ----------
    scores : shape (test_count, speaker_count)
    cohort_scores : shape (test_count, cohort_size)
    """
    top_scores = np.sort(cohort_scores, axis=1)[:, -top_count:]
    means, deviations = (
        top_scores.mean(axis=1, keepdims=True),
        top_scores.std(axis=1, keepdims=True),
    )
    return (scores - means) / (deviations + 1e-6)


def apply_as_norm(
    scores: FloatArray,
    test_cohort_scores: FloatArray,
    speaker_cohort_scores: FloatArray,
    top_count: int,
) -> FloatArray:
    """Average adaptive T-norm and adaptive Z-norm (AS-norm).

    Parameters
    ----------
    scores : shape (test_count, speaker_count)
    test_cohort_scores : shape (test_count, cohort_size)
    speaker_cohort_scores : shape (speaker_count, cohort_size)
    """
    t_normalised = apply_t_norm(scores, test_cohort_scores, top_count)
    z_normalised = apply_t_norm(scores.T, speaker_cohort_scores, top_count).T
    return (t_normalised + z_normalised) / 2
