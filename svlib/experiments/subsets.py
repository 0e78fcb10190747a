"""Scores for any subset of the features, from sufficient statistics alone (chapter 7).

With the boundaries fixed at the labels, a speaker's model and a test's score depend on the segments
only through each class's count, sum and sum of products. A subset's PCA is linear, so it can be
applied to those sums. The scores are those of ``Segment(subset=..., boundaries="labels")``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from svlib.arrays import FloatArray, IntArray
from svlib.corpora.phones import PHONE_CLASSES
from svlib.experiments.cohorts import CohortExperiment
from svlib.experiments.runner import Experiment
from svlib.features.thesis import FEATURE_NAMES, get_feature_indices
from svlib.metrics.detection import interpolate_eer
from svlib.metrics.trials import Trials
from svlib.models.classes import ClassGaussians, ClassModels, Tokens, estimate_class_models
from svlib.models.gaussian import compute_natural_parameters
from svlib.models.pca import compute_principal_axes
from svlib.systems.segment import Segment

_ROWS, _COLUMNS = np.triu_indices(len(FEATURE_NAMES))  # the distinct products of two features
_BLOCK_COMPONENTS = 128  # scored at a time, so that the arrays stay in the processor's cache


class Moments(NamedTuple):
    """Sums over the segments of each class and group. A group is a speaker or a test."""

    counts: FloatArray  # (class_count, group_count)
    sums: FloatArray  # (class_count, group_count, feature_count)
    products: FloatArray  # (class_count, group_count, feature_pair_count)

    def project(self, axes: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the counts, sums and sums of squares along each column of ``axes``."""
        sums, squares = (
            (totals.reshape(self.counts.size, -1) @ weights).reshape(*self.counts.shape, -1)
            for totals, weights in (
                (self.sums, axes),
                (self.products, axes[_ROWS] * axes[_COLUMNS]),
            )
        )
        return self.counts, sums, squares


class FoldStatistics(NamedTuple):
    """All that is kept of one fold. ``subsets`` are feature indices: (subset_count, size)."""

    covariance: FloatArray  # of the enrolment segments
    enrolment: Moments
    tests: Moments

    def compute_axes(self, subsets: IntArray) -> FloatArray:
        """Return all subsets' principal axes side by side: (feature_count, subset_count × size)."""
        covariances = self.covariance[subsets[:, :, np.newaxis], subsets[:, np.newaxis, :]]
        axes = np.zeros((len(FEATURE_NAMES), *subsets.shape), np.float32)
        axes[subsets, np.arange(len(subsets))[:, np.newaxis]] = compute_principal_axes(covariances)
        return axes.reshape(len(FEATURE_NAMES), -1)

    def compute_forced_scores(self, subsets: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the speakers' and the speaker-independent scores: (subset, test, model)."""

        def split_subsets(array: FloatArray) -> FloatArray:  # to (subset, group, class, size)
            return array.reshape(*array.shape[:2], *subsets.shape).transpose(2, 1, 0, 3)

        axes = self.compute_axes(subsets)
        counts, sums, squares = self.tests.project(axes)
        counts = np.broadcast_to(counts.T[..., np.newaxis], (len(subsets), *counts.T.shape, 1))
        terms = np.concatenate([split_subsets(sums), split_subsets(squares), counts], axis=-1)
        terms = terms.reshape(*terms.shape[:2], -1)

        def score_models(gaussians: ClassGaussians) -> FloatArray:
            means, variances = split_subsets(gaussians.means), split_subsets(gaussians.variances)
            parameters = compute_natural_parameters(means, variances, np.log(gaussians.priors).T)
            return terms @ parameters.reshape(*parameters.shape[:2], -1).swapaxes(1, 2)

        speakers, speaker_independent = estimate_class_models(*self.enrolment.project(axes))
        return score_models(speakers), score_models(speaker_independent)


@dataclass(frozen=True)
class SubsetScorer:
    """An experiment reduced to sufficient statistics. A ``subset`` is a list of feature names."""

    folds: list[FoldStatistics]
    truth: IntArray
    fold_indices: IntArray  # of each test

    @property
    def speaker_count(self) -> int:
        """The number of enrolled speakers."""
        return self.folds[0].enrolment.counts.shape[1]

    def compute_forced_scores(self, subset: Sequence[str]) -> tuple[FloatArray, FloatArray]:
        """Return forced scores per segment: the speakers' and the speaker-independent model's.

        Their shapes are (test_count, speaker_count) and (test_count, 1).
        """
        indices = np.array([get_feature_indices(subset)])
        speakers, independent = zip(
            *(fold.compute_forced_scores(indices) for fold in self.folds), strict=True
        )
        lengths = np.concatenate([fold.tests.counts.sum(axis=0) for fold in self.folds])[:, None]
        return np.hstack(speakers)[0] / lengths, np.hstack(independent)[0] / lengths

    def score_trials(self, subset: Sequence[str]) -> Trials:
        """Score every test against every speaker."""
        speakers, speaker_independent = self.compute_forced_scores(subset)
        return Trials(speakers.astype(float) - speaker_independent, self.truth)

    def fit_models(self, subset: Sequence[str]) -> list[ClassModels]:
        """Return each fold's models, in the subset's principal axes."""
        indices = np.array([get_feature_indices(subset)])
        moments = (fold.enrolment.project(fold.compute_axes(indices)) for fold in self.folds)
        return [estimate_class_models(*fold_moments) for fold_moments in moments]

    def build_cohort_experiment(self, subset: Sequence[str]) -> CohortExperiment:
        """Return the trials and models together, for selecting cohorts."""
        return CohortExperiment(
            self.score_trials(subset), self.fit_models(subset), self.fold_indices
        )

    def compute_rank_eers(self, subsets: IntArray) -> FloatArray:
        """Return the rank EER of each row of (subset_count, size) feature indices."""
        target_counts, all_counts = np.zeros((2, len(subsets), self.speaker_count + 1), np.int64)
        block_size = max(_BLOCK_COMPONENTS // subsets.shape[1], 1)
        for index, fold in enumerate(self.folds):
            truth = self.truth[self.fold_indices == index]
            for start in range(0, len(subsets), block_size):
                block = slice(start, start + block_size)
                scores, _ = fold.compute_forced_scores(subsets[block])
                targets = scores[:, np.arange(len(truth)), truth]
                _count_ranks(target_counts[block], all_counts[block], np.sort(scores), targets)
        # Column N holds the trials that the top-N rule accepts; a rising threshold lowers N.
        true_accepts = np.cumsum(target_counts, axis=1)[:, ::-1]
        false_accepts = np.cumsum(all_counts - target_counts, axis=1)[:, ::-1]
        return interpolate_eer(
            false_accepts / false_accepts[:, :1], 1 - true_accepts / true_accepts[:, :1]
        )


def build_subset_scorer(experiment: Experiment) -> SubsetScorer:
    """Measure the experiment's labelled segments, and accumulate their statistics."""
    system = Segment(boundaries="labels")
    features, folds = experiment.extract_features(system), []
    for fold in experiment.folds:
        enrolment, tests = map(system.collect_tokens, fold.select_features(features))
        mean, covariance = enrolment.features.mean(axis=0), np.cov(enrolment.features.T, ddof=0)
        moments = (_accumulate_moments(tokens, mean) for tokens in (enrolment, tests))
        folds.append(FoldStatistics(covariance, *moments))
    return SubsetScorer(folds, experiment.truth, experiment.fold_indices)


def _accumulate_moments(tokens: Tokens, mean: FloatArray) -> Moments:
    centred = tokens.features - mean  # so that single precision is enough
    products = centred[:, _ROWS] * centred[:, _COLUMNS] * np.where(_ROWS == _COLUMNS, 1, 2)
    moments = (np.ones(len(centred)), centred, products)
    sums = (tokens.sum_by_class(moment, len(PHONE_CLASSES)) for moment in moments)
    return Moments(*(total.astype(np.float32) for total in sums))


@njit(cache=True)
def _count_ranks(
    target_counts: IntArray, all_counts: IntArray, sorted_scores: FloatArray, targets: FloatArray
) -> None:
    """Add to histograms of ranks, from (subset, test, speaker) scores in rising order."""
    subset_count, test_count, speaker_count = sorted_scores.shape
    for subset in range(subset_count):
        for test in range(test_count):
            row, rank = sorted_scores[subset, test], speaker_count
            for index in range(speaker_count):
                if index and row[index] > row[index - 1]:  # tied scores share the worse rank
                    rank = speaker_count - index
                all_counts[subset, rank] += 1
            target_counts[subset, speaker_count - np.searchsorted(row, targets[subset, test])] += 1
