from itertools import combinations

import joblib
import numpy as np
import pytest
from joblib.parallel import ThreadingBackend

from svlib import SvlibError, equal_error_rate
from svlib.experiments import (
    SubsetScorer,
    build_experiment,
    build_subset_scorer,
    draw_random_subsets,
    run_fold,
    search_exhaustively,
    search_greedily,
    select_best_by_size,
    select_best_subset,
)
from svlib.features import FEATURE_NAMES
from svlib.metrics import Trials
from svlib.systems import Segment

CANDIDATES = ("MFCC2", "MFCC7", "energy", "F0", "duration")


@pytest.fixture(autouse=True)
def _use_threads():
    with joblib.parallel_config("threading"):
        yield


@pytest.fixture(scope="module")
def experiment(sample):
    return build_experiment(sample.only(sample.speakers[:8]), protocol="rotate")


@pytest.fixture(scope="module")
def scorer(experiment):
    return build_subset_scorer(experiment)


@pytest.fixture(scope="module")
def refit_subset(experiment):
    """A function that gives a subset's trials from models fitted to the segments."""
    features = experiment.extract_features(Segment())

    def refit(subset):
        system = Segment(subset=subset, boundaries="labels")
        scores = [run_fold(system, fold, features)[1] for fold in experiment.folds]
        return Trials(np.concatenate(scores), experiment.truth)

    return refit


@pytest.fixture(scope="module")
def expected_eers(refit_subset):
    subsets = [subset for size in range(1, 6) for subset in combinations(CANDIDATES, size)]
    return {frozenset(subset): compute_rank_eer(refit_subset(subset)) for subset in subsets}


def compute_rank_eer(trials):
    return equal_error_rate(trials.ranked().targets, trials.ranked().impostors)


@pytest.mark.parametrize("size", [1, 2, 3, 6, 10, 14, 17])
def test_score_trials_equals_refitting(refit_subset, scorer, size):
    (subset,) = draw_random_subsets(size, 1, seed=size)
    expected = refit_subset(subset).scores
    np.testing.assert_allclose(scorer.score_trials(subset[::-1]).scores, expected, atol=2e-4)


@pytest.mark.parametrize("level_count", [1, 2, 5, 10**6])
@pytest.mark.parametrize("margin", [0, 0.3, 2])
def test_compute_rank_eers_equals_equal_error_rate_with_ties(scorer, level_count, margin):
    rng = np.random.default_rng(level_count)
    scores = rng.integers(0, level_count, (6, 30, scorer.speaker_count)).astype(np.float32)
    truth = rng.integers(0, scorer.speaker_count, 30)
    scores[:, np.arange(30), truth] += int(margin * level_count)

    class FixedFold:
        enrolment = scorer.folds[0].enrolment

        def compute_forced_scores(self, subsets):
            return scores[subsets[:, 0]], None

    fixed_scorer = SubsetScorer([FixedFold()], truth, np.zeros(30, int))
    expected = [compute_rank_eer(Trials(matrix, truth)) for matrix in scores]
    assert fixed_scorer.compute_rank_eers(np.arange(6)[:, None]) == pytest.approx(expected)


def test_search_exhaustively_equals_naive_loop(scorer, expected_eers):
    search = search_exhaustively(scorer, CANDIDATES)
    eers = {frozenset(row.subset.split()): row.rank_eer for row in search.itertuples()}
    assert eers == pytest.approx(expected_eers)
    assert expected_eers[frozenset(select_best_subset(search))] == min(expected_eers.values())


@pytest.mark.parametrize("prune_count", [0, 2])
def test_search_greedily_equals_naive_loop(scorer, expected_eers, prune_count):
    ranking = sorted(CANDIDATES, key=lambda name: expected_eers[frozenset([name])])
    remaining = [name for name in CANDIDATES if name in ranking[: 5 - prune_count]]
    selected, eers = [], []
    while remaining:
        selected.append(min(remaining, key=lambda x: expected_eers[frozenset([*selected, x])]))
        remaining.remove(selected[-1])
        eers.append(expected_eers[frozenset(selected)])
    best_rows = select_best_by_size(search_greedily(scorer, CANDIDATES, prune_count=prune_count))
    assert list(best_rows["feature"]) == selected
    assert list(best_rows["rank_eer"]) == pytest.approx(eers)


def test_search_exhaustively_keeps_order_across_blocks_and_tasks(scorer):
    search = search_exhaustively(scorer, sizes=[4])
    assert len(search) == 2380
    for row in search.iloc[[0, 31, 32, 2047, 2048, 2379]].itertuples():
        expected = compute_rank_eer(scorer.score_trials(row.subset.split()))
        assert row.rank_eer == pytest.approx(expected)


def test_search_exhaustively_uses_configured_backend(scorer):
    calls = []

    class RecordingBackend(ThreadingBackend):
        def start_call(self):
            calls.append(True)

        def effective_n_jobs(self, n_jobs):
            return 2

    with joblib.parallel_config(RecordingBackend()):
        search_exhaustively(scorer, CANDIDATES)
    assert calls


@pytest.mark.parametrize("candidates", [(), ("F0", "F0"), ("pitch",), "F0"])
@pytest.mark.parametrize("search", [search_greedily, search_exhaustively])
def test_search_rejects_invalid_candidates(scorer, search, candidates):
    with pytest.raises(SvlibError, match=FEATURE_NAMES[-1]):
        search(scorer, candidates)


def test_search_greedily_rejects_pruning_all_candidates(scorer):
    with pytest.raises(SvlibError, match=r"prune_count must be an integer in \[0, 4\]"):
        search_greedily(scorer, CANDIDATES, prune_count=5)
