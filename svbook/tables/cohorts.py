"""Cohorts at full size (chapter 6)."""

import functools

from svbook.analysis import time_claims
from svbook.tables.experiments import HALVES, MATCHED_CHANNELS, describe_experiment, get_experiment
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.experiments import COHORT_METHODS, CohortExperiment, run_cohort_experiment
from svlib.metrics import (
    bootstrap_speakers,
    build_mean_statistic,
    compute_error_rates,
    difference,
    estimate_rate,
)
from svlib.models import COHORT_SIZE
from svlib.systems import Segment

COHORT_SIZES = [2, 4, 8, COHORT_SIZE, 28, 56, 99]


@functools.cache
def _get_cohort_experiment(corpus: str, channel: str) -> CohortExperiment:
    return run_cohort_experiment(get_experiment(corpus, channel))


def compute_cohort_rates(corpus: str, channel: str, choice: str, size: int) -> Rows:
    """The EER under each of the three rules, and the paired differences between them."""
    experiment = _get_cohort_experiment(corpus, channel)
    rules = experiment.apply_rules(size, choice)
    row = describe_experiment(corpus, channel, Segment()) | {"choice": choice, "size": size}
    for name, trials in rules.items():
        row |= estimate_rate(trials, "eer").to_columns(name)
    if size == COHORT_SIZE and choice == "nearest":
        for name in ("estimate", "cohort"):
            row |= difference(rules[name], rules["everyone"], "eer").to_columns(f"{name}_excess")
    elif size == COHORT_SIZE:
        nearest = experiment.apply_rules()["cohort"]
        row |= difference(rules["cohort"], nearest, "eer").to_columns("change")
    fractions, trials = experiment.compute_top_fractions(size, choice), experiment.trials
    statistic = build_mean_statistic(fractions, trials.truth)
    return [row | bootstrap_speakers(statistic, trials.scores.shape[1]).to_columns("top_share")]


def compute_cohort_curves(channel: str) -> Rows:
    """Both error rates at every rank threshold, for cohorts of several sizes."""
    rows = []
    for size in COHORT_SIZES:
        rules = _get_cohort_experiment("test", channel).apply_rules(size)
        for n in range(1, size + 2):
            accepts, rejects = compute_error_rates(rules["cohort"], -n)
            counted, _ = compute_error_rates(rules["estimate"], -n)
            row = {"size": size, "n": n, "accepts": accepts, "counted": counted, "rejects": rejects}
            rows.append(describe_experiment("test", channel, "segment") | row)
    return rows


def compute_cohort_cost(repeat: int) -> Rows:
    """CPU time for one claim as the population grows, once the features have been extracted."""
    speaker_counts = [COHORT_SIZE + 1, 30, 100, 300, 1000]
    durations = time_claims(get_experiment("test", "clean"), speaker_counts)
    return [
        describe_experiment("test", "clean", Segment())
        | {"repeat": repeat, "speakers": speaker_count, "rule": rule, "seconds": seconds}
        for speaker_count, pair in zip(speaker_counts, durations, strict=True)
        for rule, seconds in zip(("everyone", "cohort"), pair, strict=True)
    ]


_OTHER_SIZES = [size for size in COHORT_SIZES if size != COHORT_SIZE]
RECIPES = [
    Recipe(
        "cohort_rates",
        compute_cohort_rates,
        build_grid(
            corpus=HALVES, channel=MATCHED_CHANNELS, choice=COHORT_METHODS, size=[COHORT_SIZE]
        )
        + build_grid(
            corpus=["test"], channel=MATCHED_CHANNELS, choice=["nearest"], size=_OTHER_SIZES
        ),
        check={"corpus": "test", "channel": "telephone", "choice": "spread", "size": COHORT_SIZE},
    ),
    Recipe(
        "cohort_curves",
        compute_cohort_curves,
        build_grid(channel=MATCHED_CHANNELS),
        check={"channel": "telephone"},
        corpora=("test",),
    ),
    Recipe(
        "cohort_cost",
        compute_cohort_cost,
        build_grid(repeat=range(3)),
        check={"repeat": 0},
        corpora=("test",),
    ),
]
