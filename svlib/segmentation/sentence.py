"""The segment system's input: frames, network and phone sequence (chapter 3)."""

from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.cache import cached
from svlib.corpora.phones import Labels
from svlib.corpora.recording import Recording
from svlib.features.frames import THESIS_FRAME_RATE
from svlib.features.thesis import compute_frame_features
from svlib.segmentation.landmarks import find_landmarks
from svlib.segmentation.network import SegmentNetwork, build_network

MAX_PHONE_COUNT = 300  # in a sentence; Viterbi costs phones × segments, so longer speech is split


@dataclass(frozen=True)
class Sentence:
    """Up to about half a minute of speech."""

    frames: FloatArray  # (frame_count, dimension)
    network: SegmentNetwork
    phones: tuple[str, ...]
    classes: IntArray  # the broad class of each phone
    spans: IntArray  # (phone_count, 2): each one's labelled first frame, and one past its last


@cached
def extract_sentences(recording: Recording, log_first: bool = True) -> list[Sentence]:
    """Return a recording's sentences, with the thesis's frame features. Usually there is one."""
    frames = compute_frame_features(recording.signal(), log_first=log_first)
    return split_sentences(frames, recording.labels())


def split_sentences(frames: FloatArray, labels: Labels) -> list[Sentence]:
    """Build a network over each run of at most ``MAX_PHONE_COUNT`` phones."""
    times = np.column_stack([labels.starts, labels.ends])
    spans, classes = np.round(times * THESIS_FRAME_RATE).astype(int), labels.classes
    runs = np.array_split(np.arange(len(spans)), -(-len(spans) // MAX_PHONE_COUNT))
    edges = [0, *(spans[run[0], 0] for run in runs[1:]), len(frames)]
    sentences = []
    for run, start, stop in zip(runs, edges, edges[1:], strict=False):
        run_frames = frames[start : max(stop, start + 1)]
        network = build_network(find_landmarks(run_frames), len(run))
        phones = labels.phones[run[0] : run[-1] + 1]
        sentences.append(Sentence(run_frames, network, phones, classes[run], spans[run] - start))
    return sentences
