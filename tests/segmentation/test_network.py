import numpy as np

from svlib.corpora import Labels
from svlib.features import compute_frame_features
from svlib.models import compute_forced_scores
from svlib.segmentation import (
    MAX_PHONE_COUNT,
    Landmarks,
    SegmentNetwork,
    build_network,
    compute_segment_features,
    connect_landmarks,
    extend_network,
    extract_sentences,
    split_sentences,
)


def test_connect_landmarks_equals_hand_calculation():
    landmarks = Landmarks(np.arange(5), np.array([1, 0, 0, 1, 1], bool))
    network = connect_landmarks(landmarks, max_reach=2, max_crossings=0)
    assert network.spans.tolist() == [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3], [3, 4]]


def test_build_network_always_gives_finite_score():
    rng, repair_count = np.random.default_rng(0), 0
    for _ in range(200):
        frames = np.r_[0, np.cumsum(rng.integers(1, 9, rng.integers(1, 60)))]
        is_primary = np.r_[True, rng.random(len(frames) - 2) < rng.random(), True]
        landmarks, phone_count = Landmarks(frames, is_primary), int(rng.integers(1, 50))
        repair_count += not connect_landmarks(landmarks).has_path(phone_count)
        network = build_network(landmarks, phone_count)
        features = compute_segment_features(rng.normal(size=(frames[-1], 1)), network.spans)
        classes = rng.integers(2, size=phone_count)
        scores = compute_forced_scores(features[..., None], network.starts, network.ends, classes)
        assert np.isfinite(scores).all()
    assert repair_count > 50


def test_extend_network_adds_documented_segments():
    network = SegmentNetwork(np.arange(40), np.array([0, 3, 30]), np.array([3, 30, 39]))
    expected = [
        [start, end]
        for start in range(40)
        for end in range(start + 1, 40)
        if end - start <= 14 or start == 0 or end == 39 or (start, end) == (3, 30)
    ]
    assert extend_network(network).spans.tolist() == expected


def test_compute_segment_features_equals_naive_version(recording):
    (sentence,) = extract_sentences(recording)
    spans = sentence.network.spans
    expected = [
        [*sentence.frames[start:stop].mean(axis=0), np.log((stop - start) * 0.005)]
        for start, stop in spans
    ]
    features = compute_segment_features(sentence.frames, spans)
    np.testing.assert_allclose(features, expected, atol=1e-3)


def test_split_sentences_keeps_every_frame_and_phone(signal):
    frames = np.tile(compute_frame_features(signal), (20, 1))
    phone_count = 2 * MAX_PHONE_COUNT + 1
    times = np.linspace(0, len(frames) / 200, phone_count + 1)
    labels = Labels(("aa",) * phone_count, times[:-1], times[1:], "corpus")
    sentences = split_sentences(frames, labels)
    assert len(sentences) == 3
    np.testing.assert_array_equal(np.vstack([sentence.frames for sentence in sentences]), frames)
    assert sum(len(sentence.classes) for sentence in sentences) == phone_count
    assert all(sentence.network.has_path(len(sentence.classes)) for sentence in sentences)
