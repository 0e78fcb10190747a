"""Speaker embeddings of one recording, or of a corpus (chapter 15)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import AudioSource
from svlib.corpora.corpus import Corpus, Utterance
from svlib.corpora.recording import Recording, build_recording
from svlib.errors import SvlibError
from svlib.models.lda import normalise_length
from svlib.parallel import MIN_PARALLEL_RECORDINGS, map_parallel
from svlib.systems.base import AnySystem
from svlib.systems.registry import make_system
from svlib.systems.subsystems import Embeddings


class CorpusEmbeddings(NamedTuple):
    """A row for each utterance that could be embedded, and the reason for each other one."""

    ids: list[str]
    speakers: list[str]
    embeddings: FloatArray  # (utterance_count, dimension)
    left_out: dict[str, str]


class _UnusableRecordingError(SvlibError):
    """The fault is one recording's, so the others can still be embedded."""


def embed(
    audio: AudioSource, *, system: str | AnySystem = "xvector", audio_channel: int | None = None
) -> FloatArray:
    """Compute the speaker embedding of the speech in one recording.

    Parameters
    ----------
    audio, audio_channel : as for :func:`svlib.load_audio`
    system : an embedding system, or a plug-in whose ``features`` returns one vector

    Returns
    -------
    A float32 unit vector of shape (dimension,). The dot product of two is their cosine.

    Examples
    --------
    >>> from svlib.corpora.catalogue import SAMPLE
    >>> round(float(np.linalg.norm(embed(SAMPLE / "dr1-fvmh0" / "sa1.flac"))), 3)
    1.0
    """
    system = make_system(system) if isinstance(system, str) else system
    return _embed_recording(system, build_recording(audio, audio_channel=audio_channel))


def embed_corpus(corpus: Corpus, system: AnySystem) -> CorpusEmbeddings:
    """Embed every utterance. Those that are unreadable or hold no speech are left out."""
    embed_utterance = partial(_try_embed_utterance, system)
    results = map_parallel(
        embed_utterance, corpus.utterances, "Embedding", min_item_count=MIN_PARALLEL_RECORDINGS
    )
    pairs = list(zip(corpus.utterances, results, strict=True))
    left_out = {utterance.id: result for utterance, result in pairs if isinstance(result, str)}
    if len(left_out) == len(pairs):
        raise SvlibError(f"{corpus.name}: no utterance can be embedded. {results[0]}")
    embedded = [utterance for utterance in corpus.utterances if utterance.id not in left_out]
    return CorpusEmbeddings(
        [utterance.id for utterance in embedded],
        [utterance.speaker for utterance in embedded],
        np.array([result for result in results if not isinstance(result, str)]),
        left_out | corpus.left_out,
    )


def _try_embed_utterance(system: AnySystem, utterance: Utterance) -> FloatArray | str:
    try:
        return _embed_recording(system, Recording(utterance))
    except _UnusableRecordingError as error:
        return str(error)


def _embed_recording(system: AnySystem, recording: Recording) -> FloatArray:
    try:
        features = system.features(recording)
    except SvlibError as error:
        raise _UnusableRecordingError(str(error)) from error
    if isinstance(features, Embeddings):
        if not features.quality.duration[0]:
            raise _UnusableRecordingError(f"{recording.utterance.path}: no speech was detected.")
        features = np.concatenate([normalise_length(each[0]) for each in features.vectors.values()])
    if not (
        isinstance(features, np.ndarray) and features.ndim == 1 and np.isfinite(features).all()
    ):
        raise SvlibError(
            f"The features of {system.name} are not one finite vector a recording. "
            "Use xvector, ivector or a FILE.onnx."
        )
    return normalise_length(features).astype(np.float32)
