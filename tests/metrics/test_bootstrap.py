from dataclasses import replace

import numpy as np
import pytest

from svlib import SvlibError, equal_error_rate, metrics
from svlib.metrics import CostEstimate, Estimate, Trials, difference, estimate_rate
from svlib.metrics.bootstrap import draw_speaker_counts
from svlib.metrics.sparse_bootstrap import resample_metrics

METRICS = {
    "eer": equal_error_rate,
    "min_dcf": lambda *scores: metrics.compute_min_dcf(*scores, prior=0.2),
    "actual_dcf": lambda *scores: metrics.compute_actual_dcf(*scores, prior=0.2),
    "cllr": metrics.compute_cllr,
    "min_cllr": metrics.compute_min_cllr,
}


def draw_trials(seed, speaker_count=8, tests_per_speaker=3, digits=1):
    truth = np.repeat(np.arange(speaker_count), tests_per_speaker)
    noise = np.random.default_rng(seed).normal(size=(len(truth), speaker_count))
    return Trials((noise + 1.5 * np.eye(speaker_count)[truth]).round(digits), truth)


def repeat_speakers(trials, counts):
    """Return the target and non-target scores with each drawn speaker's rows and columns copied."""
    drawn = np.repeat(np.arange(len(counts)), counts)
    targets, nontargets = [], []
    for speaker in drawn:
        for row in trials.scores[trials.truth == speaker]:
            targets.append(row[speaker])
            nontargets.extend(row[drawn[drawn != speaker]])
    return targets, nontargets


def resample_matrix(trials):
    tests, models = np.indices(trials.scores.shape).reshape(2, -1)
    speaker_pairs = np.column_stack([models, trials.truth[tests]])
    return resample_metrics(trials.scores.ravel(), trials.is_target.ravel(), speaker_pairs, 0.2)


@pytest.mark.parametrize("name", ["eer", "cllr"])
def test_estimates_match_naive_bootstrap(name):
    trials = draw_trials(1)
    values = [METRICS[name](*repeat_speakers(trials, counts)) for counts in draw_speaker_counts(8)]
    expected = [
        METRICS[name](trials.targets, trials.impostors),
        *np.percentile(values, [2.5, 97.5]),
    ]
    estimate = estimate_rate(trials, "eer") if name == "eer" else metrics.estimate_cllr(trials)
    assert estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tests_per_speaker", "digits", "tolerance"), [(3, 1, 1e-6), (400, 8, 3e-3)]
)
def test_resample_metrics_matches_repeated_speakers(tests_per_speaker, digits, tolerance):
    trials = draw_trials(2, tests_per_speaker=tests_per_speaker, digits=digits)
    resampled = resample_matrix(trials)
    for index, counts in enumerate(draw_speaker_counts(8)[:10]):
        scores = repeat_speakers(trials, counts)
        for name, compute_metric in METRICS.items():
            assert resampled[name][index] == pytest.approx(compute_metric(*scores), abs=tolerance)


def test_bootstrap_skips_draws_of_one_speaker():
    trials = draw_trials(0, speaker_count=2, tests_per_speaker=2)
    eer = equal_error_rate(trials.targets, trials.impostors)
    assert estimate_rate(trials, "eer") == (eer, eer, eer)
    np.testing.assert_allclose(resample_matrix(trials)["eer"], eer)


def test_bootstrap_speakers_rejects_nan_statistic():
    statistic = metrics.build_mean_statistic(np.array([1, np.nan]), np.arange(2))
    with pytest.raises(SvlibError, match="NaN"):
        metrics.bootstrap_speakers(statistic, 2)


def test_difference_pairs_draws():
    trials = draw_trials(3)
    assert difference(trials, Trials(2 * trials.scores, trials.truth), "eer") == (0, 0, 0)
    perfect = Trials(trials.is_target.astype(float), trials.truth)
    assert difference(trials, perfect, "eer") == estimate_rate(trials, "eer")


def test_difference_rejects_different_trials():
    trials = replace(draw_trials(3), test_ids=tuple(map(str, range(24))))
    for other in (
        draw_trials(3, speaker_count=5),
        replace(trials, truth=trials.truth[::-1]),
        replace(trials, test_ids=trials.test_ids[::-1]).ranked(),
    ):
        with pytest.raises(SvlibError, match="same trials"):
            difference(trials, other, "eer")


def test_estimate_rate_rejects_unknown_name():
    with pytest.raises(SvlibError, match="identification, eer, rank_eer"):
        estimate_rate(draw_trials(0), "accuracy")


def test_estimate_repr():
    assert repr(Estimate(0.05, -0.012, 0.1)) == "5.0% (−1.2 to 10.0)"
    assert repr(Estimate(0.005, 0, 0.01)) == "0.50% (0.00 to 1.00)"
    assert repr(Estimate(0.05, np.nan, np.nan)) == "5.00%"
    assert repr(Estimate(0.05, 0.0498, 0.0503)) == "5.00% (4.98 to 5.03)"
    assert repr(CostEstimate(0.25, 0.2, 1.5)) == "0.250 (0.200 to 1.500)"
    assert "%" not in repr(metrics.estimate_cllr(draw_trials(0)))
