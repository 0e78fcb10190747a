"""Speaker embeddings of recordings and of groups, and the subsystems that make and score them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.audio import SAMPLE_RATE, Signal
from svlib.features.front_ends import SpectralAnalysis
from svlib.models.quality import Quality

_MAX_CHUNK_LENGTH = 60 * SAMPLE_RATE  # a longer signal is embedded in parts, which bounds memory


class Subsystem(Protocol):
    """An embedding extractor and a scorer."""

    @property
    def min_bandwidth(self) -> float:
        """The bandwidth in Hz that both sides of a trial need for its score to count."""

    def extract_embedding(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return a vector of shape (dimension,). Those of one speaker will be averaged."""

    def score_embeddings(
        self, tests: FloatArray, speakers: FloatArray, enrolment_counts: FloatArray
    ) -> FloatArray:
        """Score mean embeddings, one in each row, into shape (test_count, speaker_count)."""


class Embeddings(NamedTuple):
    """A row for each recording, test or speaker."""

    vectors: dict[str, FloatArray]  # for each subsystem: (row_count, dimension)
    counts: FloatArray  # the recordings behind each row
    quality: Quality


def embed_signal(signal: Signal, subsystems: Mapping[str, Subsystem]) -> Embeddings:
    """Return one row: the embeddings of the speech in a 16 kHz signal, and its quality."""
    rows = []
    for chunk in np.array_split(signal, -(-len(signal) // _MAX_CHUNK_LENGTH)):
        analysis = SpectralAnalysis(chunk)
        vectors = {
            name: subsystem.extract_embedding(analysis).astype(np.float32)[np.newaxis]
            for name, subsystem in subsystems.items()
        }
        speech = analysis.speech
        quality = Quality(*np.array([[speech.duration], [speech.bandwidth], [speech.snr]]))
        rows.append(Embeddings(vectors, np.ones(1), quality))
    return pool_embeddings([rows])._replace(counts=np.ones(1))


def pool_embeddings(groups: Sequence[Sequence[Embeddings]]) -> Embeddings:
    """Average each group of single rows into one, weighting each by its duration of speech."""
    rows = [row for group in groups for row in group]
    sizes = np.array([len(group) for group in groups])
    starts = np.cumsum(sizes) - sizes
    durations, bandwidths, snrs = np.hstack([row.quality for row in rows])
    weights = durations + 1e-6  # a group without speech still has a mean
    weights /= np.add.reduceat(weights, starts).repeat(sizes)

    def average(values: FloatArray) -> FloatArray:
        return np.add.reduceat((values.T * weights).T, starts)

    vectors = {
        name: average(np.concatenate([row.vectors[name] for row in rows])).astype(np.float32)
        for name in rows[0].vectors
    }
    quality = Quality(np.add.reduceat(durations, starts), average(bandwidths), average(snrs))
    return Embeddings(vectors, sizes.astype(float), quality)


def score_subsystems(
    subsystems: Mapping[str, Subsystem], tests: Embeddings, speakers: Embeddings
) -> FloatArray:
    """Return uncalibrated scores, of shape (test_count, speaker_count, subsystem_count)."""
    scores = [
        subsystem.score_embeddings(tests.vectors[name], speakers.vectors[name], speakers.counts)
        for name, subsystem in subsystems.items()
    ]
    return np.stack(scores, axis=-1)


def detect_active_subsystems(
    subsystems: Mapping[str, Subsystem], tests: Embeddings, speakers: Embeddings
) -> BoolArray:
    """Mark the scores of :func:`score_subsystems` that use only a band that both sides have."""
    bandwidths = np.minimum.outer(tests.quality.bandwidth, speakers.quality.bandwidth)
    return bandwidths[..., np.newaxis] >= [each.min_bandwidth for each in subsystems.values()]
