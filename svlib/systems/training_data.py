"""Augmented excerpts of a speaker's utterances, from which a back end learns what to ignore."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, Signal, normalise_peak
from svlib.channel.augmentation import change_speed
from svlib.channel.line import telephone
from svlib.channel.rooms import shift_pitch, simulate_room
from svlib.corpora.corpus import Utterance
from svlib.corpora.identity import sample_speakers
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.features.front_ends import FrontEnd, SpectralAnalysis
from svlib.models.mixture import GaussianMixture, fit_mixture
from svlib.parallel import map_parallel

_MAX_SPEAKER_COUNT = 250  # of each corpus, so that none dominates
_MAX_UTTERANCE_COUNT = 30  # of each speaker
_EXCERPT_DURATIONS = (2.0, 4.0)  # seconds
_MIN_EXCERPT_COUNT, _MAX_EXCERPT_COUNT = 2, 8  # for each speed
_SPEED_FACTORS = (1.0, 0.86, 0.93, 1.07, 1.14)
_MIN_SENTENCE_DURATION = 1.5  # seconds
_LOG_F0_DEVIATION = 0.07  # between one speaker's sessions: an assumption
_MIN_SPEECH_DURATION = 0.5  # seconds in an excerpt
_MAX_UBM_FRAME_COUNT = 200_000


class TrainingSet(NamedTuple):
    """Excerpts under one front end."""

    sequences: list[FloatArray]  # float16, each of shape (frame_count, dimension)
    labels: list[str]


def extract_training_sets(
    utterances: Sequence[Utterance], front_ends: Mapping[str, FrontEnd]
) -> dict[str, TrainingSet]:
    """Return each front end's excerpts. A wide-band one is omitted if too few excerpts fill it."""
    groups = sample_speakers(utterances, _MAX_SPEAKER_COUNT)
    results = map_parallel(partial(_extract_excerpts, front_ends), groups, "Features")
    excerpts = [excerpt for result in results for excerpt in result]
    training_sets = {}
    for name, front_end in front_ends.items():
        labels = [label for label, features in excerpts if name in features]
        if 2 <= len(set(labels)) < len(labels) - 1:
            sequences = [features[name] for _, features in excerpts if name in features]
            training_sets[name] = TrainingSet(sequences, labels)
        elif not front_end.is_wide:
            raise SvlibError(f"The corpora gave only {len(labels)} excerpts of speech. Add more.")
    return training_sets


def fit_training_ubm(sequences: Sequence[FloatArray], component_count: int) -> GaussianMixture:
    """Fit a UBM to evenly spaced frames of ``sequences``."""
    step = 1 + sum(map(len, sequences)) // _MAX_UBM_FRAME_COUNT
    frames = np.concatenate([features[::step] for features in sequences], dtype=np.float32)
    return fit_mixture(frames, component_count, em_iterations=6)


def draw_training_signals(utterances: Sequence[Utterance]) -> Iterator[tuple[str, Signal]]:
    """Yield (class label, 16 kHz signal) for one speaker's ``utterances``, seeded by their name.

    Each excerpt comes from one session, and appears four times: as it is, in a simulated room at
    another pitch, and both of those over the line. A speaker of sentences is also played faster
    and slower, and each speed is a class of its own. The encoder's harsher augmentation made
    these linear models worse on development speakers.
    """
    speaker = utterances[0].speaker
    rng = np.random.default_rng(zlib.crc32(ascii(speaker).encode()))
    sessions: dict[str, list[Signal]] = {}
    for index in rng.permutation(len(utterances))[:_MAX_UTTERANCE_COUNT]:
        utterance = utterances[index]
        sessions.setdefault(utterance.session, []).append(Recording(utterance).signal())
    groups = list(sessions.values())
    durations = [len(signal) / SAMPLE_RATE for group in groups for signal in group]
    if len(durations) == 1:  # its halves differ in text, as two utterances would
        groups = [[half] for half in np.array_split(groups[0][0], 2)]
    excerpt_count = round(np.mean(durations) * np.sqrt(len(durations)) / 4)
    excerpt_count = min(max(excerpt_count, _MIN_EXCERPT_COUNT), _MAX_EXCERPT_COUNT)

    for speed in _SPEED_FACTORS if np.mean(durations) >= _MIN_SENTENCE_DURATION else (1.0,):
        for index in range(excerpt_count):
            clean = change_speed(_join_excerpts(groups[index % len(groups)], rng), speed)
            room_seed, *line_seeds = rng.integers(2**32, size=3).tolist()
            shifted = shift_pitch(clean, np.exp(rng.normal(0, _LOG_F0_DEVIATION)))
            for signal, seed in zip(
                (clean, simulate_room(shifted, seed=room_seed)), line_seeds, strict=True
            ):
                yield f"{speaker} at speed {speed}", signal
                yield f"{speaker} at speed {speed}", telephone(signal, seed=seed)


def _extract_excerpts(
    front_ends: Mapping[str, FrontEnd], utterances: Sequence[Utterance]
) -> list[tuple[str, dict[str, FloatArray]]]:
    """Return each excerpt's label, and its features under the front ends whose band it fills."""
    excerpts = []
    for label, signal in draw_training_signals(utterances):
        analysis = SpectralAnalysis(signal)
        if analysis.speech.duration >= _MIN_SPEECH_DURATION:
            features = {
                name: front_end(analysis).astype(np.float16)
                for name, front_end in front_ends.items()
                if analysis.is_wide or not front_end.is_wide
            }
            excerpts.append((label, features))
    return excerpts


def _join_excerpts(signals: Sequence[Signal], rng: np.random.Generator) -> Signal:
    remaining_count = int(rng.uniform(*_EXCERPT_DURATIONS) * SAMPLE_RATE)
    excerpts = []
    for index in rng.permutation(len(signals)):
        start = rng.integers(max(len(signals[index]) - remaining_count, 1))
        excerpts.append(signals[index][start : start + remaining_count])
        remaining_count -= len(excerpts[-1])
        if remaining_count < SAMPLE_RATE // 2:
            break
    return normalise_peak(np.concatenate(excerpts), 0.7)
