import numpy as np
import pytest

from svbook.analysis import (
    analyse_subset,
    compute_fricative_distances,
    estimate_decision_errors,
    estimate_open_set_rates,
    find_nearest_beta,
    match_boundaries,
    measure_network_quality,
)
from svlib.corpora import Recording
from svlib.experiments import build_experiment, build_subset_scorer
from svlib.metrics import Trials
from svlib.models import compute_speaker_distances
from svlib.segmentation import extract_sentences
from svlib.systems import Segment


def test_measure_network_quality_matches_thesis(sample):
    recordings = [Recording(utterance) for utterance in sample.utterances]
    quality = measure_network_quality(
        (extract_sentences(recording, True)[0].frames, recording.labels())
        for recording in recordings
    )
    assert quality["landmarks per boundary"] == pytest.approx(2.4, abs=0.3)
    assert quality["segments per phone"] <= 10
    assert quality["recall"] >= 0.9


def test_match_boundaries_equals_hand_calculation():
    is_matched = match_boundaries(np.array([0.1, 0.2, 0.3]), np.array([0.12, 0.279]))
    assert is_matched.tolist() == [True, False, False]


def test_find_nearest_beta_recovers_known_warp():
    def scale(frequencies):
        return np.interp(frequencies, [0, 200, 800, 2600, 8000], range(5))

    assert find_nearest_beta(scale) == 3


def test_estimate_decision_errors_equals_counts():
    truth = np.arange(30) % 6
    scores = np.random.default_rng(3).normal(2.0 * (truth[:, None] == range(6)) - 1)
    included = Trials(scores[truth < 3, :3], truth[truth < 3])
    errors = estimate_decision_errors(Trials(scores, truth), 0.5, np.arange(6) < 3)
    assert errors["false_accepts"].value == pytest.approx(np.mean(included.impostors >= 0.5))
    assert errors["false_rejects"].value == pytest.approx(np.mean(included.targets < 0.5))
    assert min(estimate.value for estimate in errors.values()) > 0


def test_estimate_open_set_rates_equals_hand_calculation():
    scores = [
        [2, 0, 0],  # named
        [3, 2, 0],  # above the threshold, but another speaker scores best
        [0, 0, 0.5],  # best, but below the threshold
        [2, 2, 0],  # tied with another speaker
        [0, 1, 0],  # named at exactly the threshold
        [1, 0, 4],  # named; without the true speaker, another would be
        [0, 0, 0],
    ]
    rates = estimate_open_set_rates(Trials(np.array(scores), np.arange(7) % 3), 1)
    assert rates["named"].value == pytest.approx(3 / 7)
    assert rates["strangers_named"].value == pytest.approx(3 / 7)


def test_analyse_subset_equals_direct_means(sample):
    subset = ("MFCC2", "MFCC7", "energy", "F0", "duration")
    scorer = build_subset_scorer(build_experiment(sample, protocol="rotate"))
    estimates = analyse_subset(scorer, subset, 15)  # the cohort holds all other speakers
    ranked = scorer.score_trials(subset).ranked()
    distances = [compute_speaker_distances(models) for models in scorer.fit_models(subset)]
    assert estimates["distance"].value == pytest.approx(np.sum(distances) / (5 * 16 * 15))
    expected_rank = ranked.targets.mean() / ranked.impostors.mean()
    assert estimates["normalised_rank"].value == pytest.approx(expected_rank)
    independent_score = scorer.compute_forced_scores(subset)[1].mean()
    difference = estimates["forced"].value - estimates["gain"].value
    assert difference == pytest.approx(independent_score, abs=1e-4)


def test_compute_fricative_distances_equals_segment_models(sample):
    experiment = build_experiment(sample.only(sample.speakers[:4]))
    system = Segment(subset=("energy",), boundaries="labels")
    enrolment, _ = experiment.folds[0].select_features(experiment.extract_features(system))
    gaussians = system.enrol(enrolment).classes.speakers
    strong_mean, weak_mean = gaussians.means[3:5, 0, 0]
    variance = np.average(gaussians.variances[3:5, 0, 0], weights=gaussians.counts[3:5, 0])
    distances = compute_fricative_distances(build_subset_scorer(experiment), ("energy",))
    assert distances[0] == pytest.approx(abs(strong_mean - weak_mean) / variance**0.5, rel=1e-4)
