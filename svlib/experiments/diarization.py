"""Who spoke when: agglomerative clustering of the embeddings of short windows (chapter 17)."""

from typing import NamedTuple

import numpy as np

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.audio import SAMPLE_RATE, AudioSource, Seconds, Signal, load_audio, normalise_peak
from svlib.errors import check_range
from svlib.features.filterbank import FILTERBANK_HOP, compute_filterbank
from svlib.features.vad import detect_speech
from svlib.metrics.diarization import Turn
from svlib.models.encoder import Encoder
from svlib.models.lda import normalise_length
from svlib.systems.xvector import load_shipped_encoder

# The best for the shipped encoder in the table diarization_threshold, on development speakers.
STOPPING_THRESHOLD = 0.3
MIN_SPEAKER_DURATION: Seconds = 2.0

_FRAME_RATE = SAMPLE_RATE // FILTERBANK_HOP
_MAX_PAUSE_LENGTH, _MIN_REGION_LENGTH = 30, 20  # frames
_WINDOW_LENGTH, _MAX_WINDOW_HOP = 150, 75  # frames


class SpeechWindows(NamedTuple):
    """A row for each window. The spans cover the speech regions, and do not overlap."""

    spans: FloatArray  # (window_count, 2): the start and end, in seconds, that the window labels
    embeddings: FloatArray  # (window_count, dimension), of length 1


def diarize(
    audio: AudioSource,
    *,
    threshold: float = STOPPING_THRESHOLD,
    encoder: Encoder | None = None,
    audio_channel: int | None = None,
) -> list[Turn]:
    """Divide a recording into turns of "speaker 1", "speaker 2" and so on. No turns overlap.

    Parameters
    ----------
    audio, audio_channel : as for :func:`svlib.load_audio`
    threshold : the lowest mean cosine at which two clusters merge; higher finds more speakers.
        The default can merge speakers who were recorded in the same way.
    encoder : in place of the shipped one; it needs a ``threshold`` of its own
    """
    windows = embed_windows(load_audio(audio, audio_channel=audio_channel), encoder)
    return label_windows(windows, threshold)


def find_speech_regions(is_speech: BoolArray) -> IntArray:
    """Return the first and past-the-last frame of each region, of shape (region_count, 2).

    Pauses of up to 0.3 s are bridged, and regions shorter than 0.2 s are then dropped.
    """
    runs = np.flatnonzero(np.diff(is_speech, prepend=False, append=False)).reshape(-1, 2)
    regions: list[list[int]] = []
    for start, stop in runs.tolist():
        if regions and start - regions[-1][1] <= _MAX_PAUSE_LENGTH:
            regions[-1][1] = stop
        else:
            regions.append([start, stop])
    kept = [(start, stop) for start, stop in regions if stop - start >= _MIN_REGION_LENGTH]
    return np.array(kept, int).reshape(-1, 2)


def embed_windows(signal: Signal, encoder: Encoder | None = None) -> SpeechWindows:
    """Embed windows of 1.5 s, at most 0.75 s apart, in each speech region of a 16 kHz signal.

    A shorter region is one window. Each instant is labelled by the window with the nearest centre.
    """
    encoder = encoder or load_shipped_encoder()
    frames = compute_filterbank(normalise_peak(signal, 1), band_count=encoder.band_count)
    is_speech = detect_speech(signal)[1 : 1 + len(frames)]  # Kaldi's frames start a hop later
    spans: list[tuple[float, float]] = []
    embeddings = []
    for start, stop in find_speech_regions(is_speech):
        length = min(_WINDOW_LENGTH, stop - start)
        window_count = 1 + int(np.ceil((stop - start - length) / _MAX_WINDOW_HOP))
        starts = np.linspace(start, stop - length, window_count).round().astype(int)
        edges = np.r_[start, (starts[:-1] + starts[1:] + length) / 2, stop]
        times = (edges + 1) / _FRAME_RATE
        spans += zip(times[:-1], times[1:], strict=True)
        for window in (slice(first, first + length) for first in starts):
            embeddings.append(encoder.extract_embedding(frames[window][is_speech[window]]))
    unit_embeddings = normalise_length(np.reshape(embeddings, (-1, encoder.dimension)))
    return SpeechWindows(np.reshape(spans, (-1, 2)), unit_embeddings)


def cluster_embeddings(embeddings: FloatArray, threshold: float) -> IntArray:
    """Merge the two clusters with the highest mean cosine, until that falls below ``threshold``.

    Returns
    -------
    A cluster label for each row of ``embeddings``.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    check_range("threshold", threshold, -1, 1)
    if len(embeddings) < 2:
        return np.ones(len(embeddings), int)
    return fcluster(linkage(embeddings, "average", "cosine"), 1 - threshold, "distance")


def reassign_short_clusters(windows: SpeechWindows, labels: IntArray) -> IntArray:
    """Move each window of a cluster shorter than ``MIN_SPEAKER_DURATION`` to the nearest other.

    The longest cluster is always kept. Nearness is the mean cosine to a cluster's windows.
    """
    durations = np.bincount(labels, np.diff(windows.spans).ravel())
    kept = np.flatnonzero(durations >= min(MIN_SPEAKER_DURATION, durations.max()))
    means = np.array([windows.embeddings[labels == label].mean(axis=0) for label in kept])
    nearest = kept[np.argmax(windows.embeddings @ means.T, axis=1)]
    return np.where(np.isin(labels, kept), labels, nearest)


def label_windows(windows: SpeechWindows, threshold: float = STOPPING_THRESHOLD) -> list[Turn]:
    """Cluster ``windows``, and join adjacent spans of one speaker into turns."""
    labels = cluster_embeddings(windows.embeddings, threshold)
    if len(labels):
        labels = reassign_short_clusters(windows, labels)
    names: dict[int, str] = {}
    turns: list[Turn] = []
    for (start, end), label in zip(windows.spans.tolist(), labels.tolist(), strict=True):
        speaker = names.setdefault(label, f"speaker {len(names) + 1}")
        if turns and turns[-1].end == start and turns[-1].speaker == speaker:
            start = turns.pop().start
        turns.append(Turn(start, end, speaker))
    return turns
