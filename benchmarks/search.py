"""The feature searches and the cohort saving, on the 100 development speakers."""

from collections.abc import Callable

from benchmarks.timing import Row, measure_time
from svbook.analysis import time_claims
from svlib.experiments import (
    Experiment,
    SubsetScorer,
    build_experiment,
    build_subset_scorer,
    draw_random_subsets,
    run_fold,
    search_exhaustively,
    search_greedily,
)
from svlib.systems import Segment


def measure_searches(experiment: Experiment) -> list[Row]:
    """Time each search, including its statistics and worker start-up but not the features."""
    features = experiment.extract_features(Segment())
    system = Segment(subset=draw_random_subsets(9, 1)[0], boundaries="labels")
    refit_duration = measure_time(
        lambda: [run_fold(system, fold, features) for fold in experiment.folds], 1
    )
    size = f"{len(experiment.plan.speakers)} speakers, {len(experiment.folds)} folds"

    def measure_search(
        name: str, search: Callable[[SubsetScorer], object], subset_count: int, target: str
    ) -> Row:
        return {
            "work": f"{name} search, {subset_count:,} subsets, {size}",
            "ours": measure_time(lambda: search(build_subset_scorer(experiment)), 1),
            "peer": "refitting from segments on one core, scaled up from one subset",
            "theirs": refit_duration * subset_count,
            "target": target,
        }

    return [
        measure_search("greedy", search_greedily, 17 * 18 // 2, "1 min"),
        measure_search("exhaustive", search_exhaustively, 2**17 - 1, "3 min"),
    ]


def measure_claims(experiment: Experiment) -> list[Row]:
    """Time one claim against its cohort, and against the whole population."""
    speaker_counts = [100, 1000]
    durations = time_claims(experiment, speaker_counts)
    return [
        {
            "work": f"one claim against a cohort of 14, {speaker_count:,} speakers enrolled",
            "ours": float(cohort_duration),
            "peer": "ranking the claim among all speakers",
            "theirs": float(full_duration),
            "target": "no growth with the population",
        }
        for speaker_count, (full_duration, cohort_duration) in zip(
            speaker_counts, durations, strict=True
        )
    ]


def run_benchmark() -> list[Row]:
    """Time the searches and the claims."""
    experiment = build_experiment("development")
    return measure_searches(experiment) + measure_claims(experiment)
