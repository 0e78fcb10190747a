"""Neural speaker embeddings, scored by cosine similarity (chapter 15)."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE
from svlib.corpora.corpus import Utterance
from svlib.corpora.identity import sample_speakers
from svlib.corpora.recording import Recording
from svlib.features.filterbank import compute_filterbank
from svlib.features.front_ends import SpectralAnalysis
from svlib.models.encoder import Encoder
from svlib.models.lda import normalise_length
from svlib.models.normalisation import apply_as_norm
from svlib.models.storage import NamedArrays, pack_matrix, unpack_matrix
from svlib.parallel import map_parallel
from svlib.systems.background import check_speaker_overlap
from svlib.systems.embedding import CalibratedSystem, EmbeddingSystem
from svlib.systems.subsystems import Subsystem

_MAX_COHORT_SPEAKERS = 250  # of each corpus
_TOP_COHORT_FRACTION = 0.1


@dataclass(frozen=True)
class EncoderSubsystem:
    """An encoder with cosine scoring, and with AS-norm if there is a cohort."""

    encoder: Encoder
    cohort: FloatArray | None = None  # unit embeddings: (cohort_size, dimension)
    min_bandwidth: float = 0.0  # training covers every bandwidth

    def extract_embedding(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the unit embedding of the speech frames."""
        frames = compute_filterbank(analysis.signal, band_count=self.encoder.band_count)
        is_speech = analysis.is_speech[1 : 1 + len(frames)]  # Kaldi's frames start a hop later
        return normalise_length(self.encoder.extract_embedding(frames[is_speech]))

    def score_embeddings(
        self, tests: FloatArray, speakers: FloatArray, enrolment_counts: FloatArray
    ) -> FloatArray:
        """Return cosines, or their AS-norm, of shape (test_count, speaker_count)."""
        tests, speakers = normalise_length(tests), normalise_length(speakers)
        if self.cohort is None:
            return tests @ speakers.T
        top_count = max(round(_TOP_COHORT_FRACTION * len(self.cohort)), 10)
        cohort_scores = tests @ self.cohort.T, speakers @ self.cohort.T
        return apply_as_norm(tests @ speakers.T, *cohort_scores, top_count)


@dataclass(frozen=True, kw_only=True, repr=False)
class XVectorSystem(CalibratedSystem):
    """The shipped encoder, with a cohort for AS-norm and a calibration."""

    name = "xvector"

    def get_pretrained_marks(self) -> set[str]:
        """Return the marks of the encoder's training speakers."""
        return _read_speaker_marks(load_shipped_encoder())

    def learn_subsystems(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Embed a cohort of speakers from every corpus, clean and under two conditions."""
        groups = sample_speakers(utterances, _MAX_COHORT_SPEAKERS)
        embed = partial(_embed_cohort_speaker, EncoderSubsystem(load_shipped_encoder()))
        cohort = np.concatenate(map_parallel(embed, groups, "Cohort"))
        return pack_matrix("encoder cohort", cohort)

    def load_subsystems(self, arrays: NamedArrays) -> dict[str, Subsystem]:
        """Return the encoder with its cohort."""
        cohort = unpack_matrix("encoder cohort", arrays)
        return {"encoder": EncoderSubsystem(load_shipped_encoder(), cohort)}


@dataclass(frozen=True, kw_only=True, repr=False)
class OnnxSystem(EmbeddingSystem):
    """A user's encoder, from ``svlib train`` or in WeSpeaker's format, with plain cosine scores."""

    name = "xvector"
    encoder: Encoder = field(repr=False)

    @cached_property
    def subsystems(self) -> dict[str, Subsystem]:
        """The encoder alone."""
        return {"encoder": EncoderSubsystem(self.encoder)}

    def describe_background(self) -> str:
        """Name the encoder's file."""
        return str(self.encoder.path)

    def check_strangers(self, recordings: Sequence[Recording]) -> None:
        """Refuse the encoder's training speakers, if its file records them."""
        check_speaker_overlap(self, _read_speaker_marks(self.encoder), recordings)


def load_onnx_system(path: Path) -> OnnxSystem:
    """Return the system for the encoder in ``path``."""
    return OnnxSystem(encoder=Encoder(path))


@cache
def load_shipped_encoder() -> Encoder:
    """Return the encoder that ships with the library."""
    return Encoder()


def _read_speaker_marks(encoder: Encoder) -> set[str]:
    return set(encoder.metadata.get("speaker_marks", "").split())


def _embed_cohort_speaker(subsystem: EncoderSubsystem, utterances: list[Utterance]) -> FloatArray:
    from svlib.channel.augmentation import Augmenter
    from svlib.channel.line import telephone

    rng = np.random.default_rng(zlib.crc32(ascii(utterances[0].speaker).encode()))
    selected = [utterances[index] for index in rng.permutation(len(utterances))[:8]]
    signal = np.concatenate([Recording(each).signal() for each in selected])[: 6 * SAMPLE_RATE]
    seed = int(rng.integers(2**32))
    versions = (signal, telephone(signal, seed=seed), Augmenter().augment_signal(signal, rng))
    return np.array([subsystem.extract_embedding(SpectralAnalysis(each)) for each in versions])
