from itertools import combinations

import numpy as np
import pytest

from svbook.tables import results
from svlib.audio import SAMPLE_RATE
from svlib.corpora import Recording
from svlib.errors import SvlibError
from svlib.experiments import (
    STOPPING_THRESHOLD,
    SpeechWindows,
    cluster_embeddings,
    diarize,
    embed_windows,
    find_speech_regions,
    label_windows,
)
from svlib.metrics import Turn, compute_diarization_errors
from svlib.models import normalise_length


def cluster_naively(embeddings, threshold):
    clusters = [frozenset([index]) for index in range(len(embeddings))]

    def compute_mean_cosine(pair):
        return np.mean([embeddings[i] @ embeddings[j] for i in pair[0] for j in pair[1]])

    while len(clusters) > 1:
        pair = max(combinations(clusters, 2), key=compute_mean_cosine)
        if compute_mean_cosine(pair) < threshold:
            break
        clusters = [each for each in clusters if each not in pair] + [pair[0] | pair[1]]
    return set(clusters)


@pytest.mark.parametrize("threshold", [-1, 0, 0.3, 0.7, 1])
def test_cluster_embeddings_matches_naive_version(threshold):
    embeddings = normalise_length(np.random.default_rng(0).normal(size=(15, 4)))
    labels = cluster_embeddings(embeddings, threshold)
    clusters = {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}
    assert clusters == cluster_naively(embeddings, threshold)


def test_find_speech_regions_bridges_pauses_and_drops_clicks():
    lengths = [10, 30, 10, 31, 19, 31, 20]  # speech first, alternating
    is_speech = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
    assert find_speech_regions(is_speech).tolist() == [[0, 50], [131, 151]]


def test_label_windows_reassigns_short_cluster_and_joins_adjacent_spans():
    spans = np.array([[0, 1], [1, 2], [2, 4], [4, 4.5], [5, 6]])
    vectors = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0.1, 1], [0, 1, 0]])
    turns = label_windows(SpeechWindows(spans, normalise_length(vectors)), 0.5)
    assert turns == [(0, 2, "speaker 1"), (2, 4.5, "speaker 2"), (5, 6, "speaker 2")]


def test_label_windows_keeps_longest_cluster_if_all_are_short():
    windows = SpeechWindows(np.array([[0, 0.5], [1, 2]]), np.eye(2))
    assert label_windows(windows, 0.5) == [(0, 0.5, "speaker 1"), (1, 2, "speaker 1")]


def test_embed_windows_spans_are_ordered_and_within_signal(signal):
    spans, embeddings = embed_windows(np.tile(signal, 2))
    assert len(spans) == len(embeddings) > 2
    assert np.all(np.diff(np.r_[0, spans.ravel(), 2 * len(signal) / SAMPLE_RATE]) >= 0)
    np.testing.assert_allclose(np.linalg.norm(embeddings, axis=1), 1, rtol=1e-5)


def test_diarize_separates_two_speakers_at_suitable_threshold(sample):
    first, *_, second = sample.by_speaker().values()  # a woman and a man
    signals, reference, start = [], [], 0.0
    for utterance in (each for pair in zip(first[2:6], second[2:6], strict=True) for each in pair):
        signals.append(Recording(utterance).signal())
        reference.append(Turn(start, start + len(signals[-1]) / SAMPLE_RATE, utterance.speaker))
        start = reference[-1].end
    signal = np.concatenate(signals)
    windows = embed_windows(signal)

    def compute_error_rate(threshold):
        turns = label_windows(windows, threshold)
        return compute_diarization_errors(reference, turns, collar=0.25).rate

    # The default was chosen on another corpus, and is too low for the sample.
    threshold = min(np.arange(0, 0.6, 0.025), key=compute_error_rate)
    turns = diarize(signal, threshold=threshold)
    assert {turn.speaker for turn in turns} == {"speaker 1", "speaker 2"}
    assert compute_diarization_errors(reference, turns, collar=0.25).rate < 0.1


def test_diarize_tone_has_no_turns():
    assert diarize(0.3 * np.sin(0.3 * np.arange(2 * SAMPLE_RATE))) == []


def test_diarize_invalid_threshold(signal):
    with pytest.raises(SvlibError, match="threshold"):
        diarize(signal, threshold=2)


def test_stopping_threshold_is_best_on_development_table():
    error_rates = results("diarization_threshold").groupby("threshold").der.mean()
    assert error_rates.idxmin() == pytest.approx(STOPPING_THRESHOLD)
