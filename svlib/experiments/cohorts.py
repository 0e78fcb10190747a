"""Verification against a cohort, and three ways to count its errors (chapter 6)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.cache import cached
from svlib.corpora.recording import Recording
from svlib.errors import check_choice
from svlib.experiments.runner import Experiment, IndexedFold, extract_features, run_fold
from svlib.metrics.trials import Trials, compute_ranks
from svlib.models.classes import ClassModels
from svlib.models.cohorts import (
    COHORT_SIZE,
    compute_cohort_ranks,
    compute_speaker_distances,
    select_nearest_cohorts,
    select_spread_cohorts,
)
from svlib.segmentation.sentence import Sentence
from svlib.systems.segment import Segment, SegmentModels

COHORT_METHODS = ("nearest", "weighted", "spread", "random")


def select_cohorts(
    models: ClassModels, size: int = COHORT_SIZE, method: str = "nearest"
) -> IntArray:
    """Return each speaker's cohort by one of ``COHORT_METHODS``: shape (speaker_count, size)."""
    check_choice("method", method, COHORT_METHODS)
    distances = compute_speaker_distances(models, weighted=method == "weighted")
    if method == "spread":
        return select_spread_cohorts(distances, size)
    if method == "random":
        distances = np.random.default_rng(0).random(distances.shape)
    return select_nearest_cohorts(distances, size)


def rank_claim(
    system: Segment,
    models: SegmentModels,
    test: Sequence[list[Sentence]],
    claimed_speaker: int,
    cohort: IntArray,
) -> int:
    """Rank one claim by scoring only the claimed speaker and that speaker's cohort."""
    scores = system.score(models.select_speakers(np.append(claimed_speaker, cohort)), [test])
    return int(compute_ranks(scores)[0, 0])


@dataclass(frozen=True)
class CohortExperiment:
    """An experiment's scores, with the models of each fold."""

    trials: Trials
    models: list[ClassModels]
    fold_indices: IntArray  # of each test

    def select_cohorts(self, size: int = COHORT_SIZE, method: str = "nearest") -> list[IntArray]:
        """Return the cohorts of each fold, selected from that fold's enrolment speech."""
        return [select_cohorts(models, size, method) for models in self.models]

    def apply_rules(self, size: int = COHORT_SIZE, method: str = "nearest") -> dict[str, Trials]:
        """Return the trials scored by negated rank, under three rules.

        ``"estimate"`` is the thesis's count: an impostor from outside the claimed speaker's
        cohort is assumed to be rejected. ``"cohort"`` scores every impostor. ``"everyone"`` ranks
        the claim among all speakers.
        """
        scores, truth = self.trials.scores, self.trials.truth
        ranks, is_counted = np.empty(scores.shape, int), self.trials.is_target.copy()
        for fold, cohorts in enumerate(self.select_cohorts(size, method)):
            rows = self.fold_indices == fold
            ranks[rows] = compute_cohort_ranks(scores[rows], cohorts)
            is_counted[rows] |= (cohorts == truth[rows, np.newaxis, np.newaxis]).any(axis=-1)
        return {
            "estimate": Trials(-np.where(is_counted, ranks, size + 2), truth),
            "cohort": Trials(-ranks, truth),
            "everyone": self.trials.ranked(),
        }

    def compute_top_fractions(self, size: int = COHORT_SIZE, method: str = "nearest") -> FloatArray:
        """Return, for each test, the fraction of its speaker's cohort in its top ``size + 1``."""
        members = np.array(self.select_cohorts(size, method))[self.fold_indices, self.trials.truth]
        ranks = np.take_along_axis(compute_ranks(self.trials.scores), members, axis=1)
        return np.mean(ranks <= size + 1, axis=1)


def run_cohort_experiment(
    experiment: Experiment, system: Segment | None = None
) -> CohortExperiment:
    """Run the segment system, and keep its models so that cohorts can be selected."""
    results = _run_folds(system or Segment(), experiment.recordings, experiment.folds)
    trials = Trials(np.concatenate([scores for _, scores in results]), experiment.truth)
    class_models = [models.classes for models, _ in results]
    return CohortExperiment(trials, class_models, experiment.fold_indices)


@cached
def _run_folds(
    system: Segment, recordings: list[Recording], folds: list[IndexedFold]
) -> list[tuple[SegmentModels, FloatArray]]:
    features = extract_features(system, recordings)
    return [run_fold(system, fold, features) for fold in folds]
