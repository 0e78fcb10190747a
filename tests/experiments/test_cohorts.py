import numpy as np
import pytest

from svlib import SvlibError
from svlib.experiments import COHORT_METHODS, build_experiment, rank_claim, run_cohort_experiment
from svlib.metrics import compute_error_rates
from svlib.systems import Segment


@pytest.fixture(scope="module")
def experiment(sample):
    return build_experiment(sample, protocol="rotate")


@pytest.fixture(scope="module")
def cohort_experiment(experiment):
    return run_cohort_experiment(experiment)


def test_rank_claim_equals_rank_in_full_matrix(experiment, cohort_experiment):
    system, cohorts = Segment(), cohort_experiment.select_cohorts(4)[2]
    enrolment, tests = experiment.folds[2].select_features(experiment.extract_features(system))
    models = system.enrol(enrolment)
    ranks = [
        [rank_claim(system, models, test, claim, cohorts[claim]) for claim in range(16)]
        for test in tests[:3]
    ]
    assert ranks == (-cohort_experiment.apply_rules(4)["cohort"].scores[32:35]).tolist()
    assert system.score(models.select_speakers(cohorts[0]), tests[:1]).shape == (1, 4)


@pytest.mark.parametrize("method", COHORT_METHODS)
@pytest.mark.parametrize("max_rank", [1, 3, 5])
def test_apply_rules_equals_trial_counts(cohort_experiment, method, max_rank):
    cohorts, trials = cohort_experiment.select_cohorts(4, method), cohort_experiment.trials
    cohort_accepts = false_accepts = false_rejects = 0
    for test, (scores, speaker) in enumerate(zip(trials.scores, trials.truth, strict=True)):
        for claim, cohort in enumerate(cohorts[test // 16]):
            is_accepted = sum(scores[member] >= scores[claim] for member in cohort) < max_rank
            false_rejects += claim == speaker and not is_accepted
            false_accepts += claim != speaker and is_accepted
            cohort_accepts += speaker in cohort and is_accepted
    rules = cohort_experiment.apply_rules(4, method)
    for rule, accept_count in (("estimate", cohort_accepts), ("cohort", false_accepts)):
        expected = (accept_count / 1200, false_rejects / 80)
        assert compute_error_rates(rules[rule], -max_rank) == pytest.approx(expected)


def test_apply_rules_estimate_counts_only_cohort_members(cohort_experiment):
    rules = cohort_experiment.apply_rules(4)
    assert compute_error_rates(rules["estimate"], -5) == pytest.approx((4 / 15, 0))
    assert compute_error_rates(rules["cohort"], -5) == (1, 0)


def test_compute_top_fractions_equals_set_intersection(cohort_experiment):
    cohorts = np.concatenate(cohort_experiment.select_cohorts(4))
    top_speakers = np.argsort(-cohort_experiment.trials.scores)[:, :5]
    expected = [len({*cohorts[test]} & {*top_speakers[test]}) / 4 for test in range(80)]
    assert cohort_experiment.compute_top_fractions(4).tolist() == expected


def test_apply_rules_rejects_unknown_method(cohort_experiment):
    with pytest.raises(SvlibError, match="nearest, weighted, spread"):
        cohort_experiment.apply_rules(4, "far")
