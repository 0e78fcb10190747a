"""A group detector and expert networks, after Bennani (chapter 11; thesis section 3.3.2).

The networks learn only to separate the enrolled speakers, so they do not model anyone else.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from svlib.arrays import FloatArray, IntArray
from svlib.corpora.recording import Recording
from svlib.errors import check_range
from svlib.features.frames import STANDARD_FRAMING, append_deltas, frame_signal
from svlib.features.front_ends import SpectralAnalysis
from svlib.features.lpc import compute_lpc, compute_lpc_cepstra
from svlib.models.kmeans import fit_kmeans
from svlib.models.pca import LinearTransform, fit_pca
from svlib.systems.base import Groups, System

_BATCH_SIZE = 256
_MIN_STEP_COUNT = 150  # little speech gets more epochs
_POSTERIOR_FLOOR = 1e-4  # so that a single frame cannot rule a speaker out


class ExpertNetworks(NamedTuple):
    """The classifiers. One that would have a single class is ``None``."""

    pca: LinearTransform
    groups: IntArray  # of each speaker
    detector: MLPClassifier | None
    experts: list[MLPClassifier | None]
    priors: FloatArray  # each speaker's fraction of the training frames

    def compute_posteriors(self, cepstra: FloatArray) -> FloatArray:
        """Return P(group | frame) × P(speaker | group, frame): (frame_count, speaker_count)."""
        inputs = self.pca(cepstra).astype(np.float32)
        posteriors = _predict_probabilities(self.detector, inputs)[:, self.groups]
        for group, expert in enumerate(self.experts):
            posteriors[:, self.groups == group] *= _predict_probabilities(expert, inputs)
        return posteriors


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpertNetworkSystem(System[FloatArray, ExpertNetworks]):
    """LPC cepstra into one network that picks a group, and one for the speakers of each group.

    Parameters
    ----------
    groups : number of speaker groups
    hidden : units in an expert's hidden layer; the detector has half as many
    epochs : the minimum for each expert; one with little speech trains for 150 steps
    seed : of the grouping and the training
    """

    name = "network"
    has_independent_scores = False
    has_fixed_band = True
    groups: int = 4
    hidden: int = 128
    epochs: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        for name, minimum in (("groups", 1), ("hidden", 2), ("epochs", 1)):
            check_range(name, getattr(self, name), minimum, 10_000, integer=True)
        check_range("seed", self.seed, 0, 2**32 - 1, integer=True)

    def features(self, recording: Recording) -> FloatArray:
        """Return 16 LPC cepstra and their deltas for each speech frame."""
        analysis = SpectralAnalysis(recording.signal())
        frames = frame_signal(analysis.signal, STANDARD_FRAMING) * STANDARD_FRAMING.window
        blocks = np.array_split(frames, 1 + len(frames) // 2000)
        cepstra = np.concatenate([compute_lpc_cepstra(compute_lpc(block, 16)) for block in blocks])
        return append_deltas(cepstra)[analysis.is_speech].astype(np.float32)

    def enrol(self, speakers: Groups[FloatArray]) -> ExpertNetworks:
        """Group the speakers by their mean frames, then train every network."""
        sequences = [np.concatenate(recordings) for recordings in speakers]
        frame_counts = np.array([len(sequence) for sequence in sequences])
        frames, labels = np.concatenate(sequences), np.repeat(range(len(speakers)), frame_counts)
        pca = fit_pca(frames)
        inputs = pca(frames).astype(np.float32)
        speaker_means = np.array([pca(sequence.mean(axis=0)) for sequence in sequences])
        _, clusters = fit_kmeans(speaker_means, min(self.groups, len(speakers)), seed=self.seed)
        _, groups = np.unique(clusters, return_inverse=True)
        detector = self._train_classifier(inputs, groups[labels], self.hidden // 2, epoch_count=2)
        masks = (groups[labels] == group for group in range(groups.max() + 1))
        experts = [
            self._train_classifier(inputs[mask], labels[mask], self.hidden, self.epochs)
            for mask in masks
        ]
        return ExpertNetworks(pca, groups, detector, experts, frame_counts / frame_counts.sum())

    def score(self, models: ExpertNetworks, tests: Groups[FloatArray]) -> FloatArray:
        """Return the mean log of posterior over prior, minus its mean over the speakers."""
        ratios = (models.compute_posteriors(np.concatenate(test)) / models.priors for test in tests)
        scores = np.array([np.log(ratio + _POSTERIOR_FLOOR).mean(axis=0) for ratio in ratios])
        return scores - scores.mean(axis=1, keepdims=True)

    def _train_classifier(
        self, inputs: FloatArray, labels: IntArray, unit_count: int, epoch_count: int
    ) -> MLPClassifier | None:
        if labels.min() == labels.max():
            return None
        min_epoch_count = min(_MIN_STEP_COUNT * _BATCH_SIZE // len(inputs), _MIN_STEP_COUNT)
        epoch_count = max(epoch_count, min_epoch_count)
        classifier = MLPClassifier(
            (unit_count,),
            batch_size=min(_BATCH_SIZE, len(inputs)),
            learning_rate_init=0.005,
            max_iter=epoch_count,
            n_iter_no_change=epoch_count,
            random_state=self.seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the epoch count is fixed
            return classifier.fit(inputs, labels)


def _predict_probabilities(classifier: MLPClassifier | None, inputs: FloatArray) -> FloatArray:
    if classifier is None:
        return np.ones((len(inputs), 1))
    return classifier.predict_proba(inputs).astype(float)
