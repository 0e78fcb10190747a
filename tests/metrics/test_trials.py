import numpy as np
import pytest
from scipy.stats import rankdata

from svlib import SvlibError
from svlib.metrics import (
    Trials,
    compute_error_rates,
    compute_ranks,
    compute_top_n_rates,
    estimate_rate,
)

TIED_TRIALS = Trials(np.array([[1.0, 1, 0], [0, 2, 1]]), np.array([0, 1]))


def test_compute_ranks_matches_scipy():
    scores = np.random.default_rng(0).normal(size=(20, 8)).round(1)
    np.testing.assert_array_equal(compute_ranks(scores), rankdata(-scores, "max", axis=1))


def test_rates_count_ties_against_claim():
    assert compute_top_n_rates(TIED_TRIALS, 1) == (0, 0.5)
    assert compute_top_n_rates(TIED_TRIALS, 2) == (0.5, 0)
    assert estimate_rate(TIED_TRIALS, "identification").value == 0.5
    assert compute_error_rates(TIED_TRIALS, 1) == (0.5, 0)


@pytest.mark.parametrize("n", [0, 4, 1.5])
def test_compute_top_n_rates_rejects_rank_out_of_range(n):
    with pytest.raises(SvlibError, match=r"n must be an integer in \[1, 3\]"):
        compute_top_n_rates(TIED_TRIALS, n)


def test_compute_error_rates_rejects_nan_threshold():
    with pytest.raises(SvlibError, match="threshold"):
        compute_error_rates(TIED_TRIALS, np.nan)


@pytest.mark.parametrize(
    ("scores", "truth", "message"),
    [
        ([[np.nan, 0], [0, np.nan]], [0, 1], "2 are NaN"),
        ([1, 0], [0, 1], "shape"),
        ([[1, 0]], [0, 1], "shape"),
        ([[1, 0]], [2], "truth"),
        ([[1, 0]], [-1], "truth"),
        ([[1, 0]], [0.5], "truth"),
    ],
)
def test_trials_rejects_malformed_arrays(scores, truth, message):
    with pytest.raises(SvlibError, match=message):
        Trials(scores, truth)
