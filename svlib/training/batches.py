"""Corpora to batches of augmented filterbank crops. Batch ``n`` depends on the seed and ``n``."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from svlib.arrays import FloatArray, IntArray
from svlib.audio import Signal, load_audio, normalise_peak
from svlib.channel.augmentation import Augmenter, change_speed
from svlib.corpora.corpus import Corpus, Utterance
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.features.filterbank import FILTERBANK_HOP, compute_filterbank
from svlib.files import PathLike
from svlib.parallel import map_parallel
from svlib.training.settings import TrainingSettings

_SPEED_STEP = 0.1
_CORPUS_EXPONENT = 0.7  # below 1, it raises the share of the smaller corpora
_AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")
_PAUSE_POWER_RATIO = 1e-3  # relative to the loudest 10 ms block
_PAUSE_MARGIN = 7  # blocks kept on each side of speech
_MAX_EXTRA_FRACTION = 0.35  # surplus frames in a crop, of which the quietest are dropped
_MAX_MASKED_BANDS = 10
_MIN_PARALLEL_COUNT = 1000  # files
_BABBLE_COUNT, _BABBLE_LENGTH = 60, 80_000

Session = list[FloatArray]  # utterances as float16, which halves the memory


class TrainingBatches:
    """An unbounded sequence of training batches.

    A speaker is drawn in proportion to the square root of the duration of their speech, and a
    corpus in proportion to the sum of those weights to the power of 0.7.
    Speakers of different corpora are distinct, even if their names are equal.
    """

    def __init__(
        self,
        corpora: Sequence[Corpus],
        settings: TrainingSettings,
        room_directory: PathLike | None = None,
        noise_directory: PathLike | None = None,
    ) -> None:
        self.settings = settings
        room_responses, noises = _load_directory(room_directory), _load_directory(noise_directory)
        speakers_by_corpus = [_load_speakers(corpus) for corpus in corpora]
        self.speakers = [speaker for speakers in speakers_by_corpus for speaker in speakers]
        if len(self.speakers) < 2:
            raise SvlibError(f"corpora must have at least 2 speakers, got {len(self.speakers)}.")
        self.class_count = len(self.speakers) * settings.speed_count
        signals = [[x for session in sessions for x in session] for sessions in self.speakers]
        weights = np.sqrt([sum(map(len, speaker_signals)) for speaker_signals in signals])
        corpus_indices = np.repeat(range(len(corpora)), [len(s) for s in speakers_by_corpus])
        weights *= np.bincount(corpus_indices, weights)[corpus_indices] ** (_CORPUS_EXPONENT - 1)
        self.speaker_probabilities = weights / weights.sum()

        digest = hashlib.sha256()
        for group in (*signals, room_responses, noises):
            digest.update(b"".join(signal.tobytes() for signal in group) + b"/")
        self.data_hash = digest.hexdigest()

        rng = np.random.default_rng(settings.seed)
        babble = [self._mix_babble(rng) for _ in range(_BABBLE_COUNT)]
        self.augmenter = Augmenter(room_responses, noises + babble)

    def __getitem__(self, batch_index: int) -> tuple[FloatArray, IntArray]:
        """Return features, shape (batch_size, frame_count, 80), and each crop's class index."""
        rng = np.random.default_rng([self.settings.seed, batch_index])
        batch_size, speed_count = self.settings.batch_size, self.settings.speed_count
        frame_count = self.settings.compute_frame_count(batch_index * self.settings.reuse_count)
        speaker_indices = rng.choice(len(self.speakers), batch_size, p=self.speaker_probabilities)
        speed_indices = rng.integers(speed_count, size=batch_size)
        speeds = 1 + _SPEED_STEP * (speed_indices - (speed_count - 1) / 2)
        crops = [
            self._draw_features(speaker_index, speed, frame_count, rng)
            for speaker_index, speed in zip(speaker_indices, speeds, strict=True)
        ]
        return np.stack(crops), speaker_indices * speed_count + speed_indices

    def _draw_features(
        self, speaker_index: int, speed: float, frame_count: int, rng: Generator
    ) -> FloatArray:
        extended_count = 3 + frame_count * (1 + rng.uniform(0, _MAX_EXTRA_FRACTION))
        speech = self._draw_speech(speaker_index, int(extended_count * FILTERBANK_HOP * speed), rng)
        signal = self.augmenter.augment_signal(change_speed(speech, speed), rng)
        features = compute_filterbank(signal)
        # Dropping the quietest frames imitates voice activity detectors of varying strictness.
        loudest_indices = np.argsort(np.exp(features).sum(axis=1))[-frame_count:]
        features = features[np.sort(loudest_indices)]
        features -= features.mean(axis=0)
        first_band = rng.integers(features.shape[1])
        features[:, first_band : first_band + rng.integers(_MAX_MASKED_BANDS + 1)] = 0
        return features

    def _draw_speech(self, speaker_index: int, sample_count: int, rng: Generator) -> Signal:
        """Join random excerpts from one session of the speaker."""
        sessions = self.speakers[speaker_index]
        session = sessions[rng.integers(len(sessions))]
        excerpts = []
        while sample_count > 0:
            utterance = session[rng.integers(len(session))]
            start = rng.integers(max(1, len(utterance) - sample_count))
            excerpts.append(utterance[start : start + sample_count])
            sample_count -= len(excerpts[-1])
        return np.concatenate(excerpts, dtype=np.float32)

    def _mix_babble(self, rng: Generator) -> Signal:
        speaker_indices = rng.integers(len(self.speakers), size=rng.integers(3, 8))
        voices = [self._draw_speech(index, _BABBLE_LENGTH, rng) for index in speaker_indices]
        return np.sum([normalise_peak(voice, 1) for voice in voices], axis=0)


def remove_pauses(signal: Signal) -> Signal:
    """Remove what is 30 dB below the loudest 10 ms block and over 70 ms from anything louder."""
    blocks = signal[: len(signal) - len(signal) % FILTERBANK_HOP].reshape(-1, FILTERBANK_HOP)
    powers = blocks.var(axis=1)
    is_loud = powers >= _PAUSE_POWER_RATIO * powers.max()
    loud_counts = np.convolve(is_loud, np.ones(2 * _PAUSE_MARGIN + 1))
    return blocks[loud_counts[_PAUSE_MARGIN:-_PAUSE_MARGIN] > 0].ravel()


def _load_speakers(corpus: Corpus) -> list[list[Session]]:
    speakers: dict[str, dict[str, Session]] = {}
    signals = map_parallel(
        _load_speech, corpus.utterances, corpus.name, min_item_count=_MIN_PARALLEL_COUNT
    )
    errors = []
    for utterance, speech in zip(corpus.utterances, signals, strict=True):
        if isinstance(speech, SvlibError):
            errors.append(speech)
        else:
            sessions = speakers.setdefault(utterance.speaker, {})
            sessions.setdefault(utterance.session, []).append(speech)
    if errors:
        message = f"{corpus.name}: skipped {len(errors)} of {len(signals)} utterances. {errors[0]}"
        warnings.warn(message, stacklevel=2)
    return [list(sessions.values()) for sessions in speakers.values()]


def _load_speech(utterance: Utterance) -> FloatArray | SvlibError:
    """Return the error for an unusable file, since large corpora contain a few."""
    try:
        return remove_pauses(Recording(utterance).signal()).astype(np.float16)
    except SvlibError as error:
        return error


def _load_directory(directory: PathLike | None) -> list[Signal]:
    if directory is None:
        return []
    paths = [
        path
        for path in sorted(Path(directory).rglob("*"))
        if path.suffix.lower() in _AUDIO_SUFFIXES and not path.name.startswith(".")
    ]
    if not paths:
        raise SvlibError(
            f"{directory}: no audio files. Give a directory of {', '.join(_AUDIO_SUFFIXES)} files."
        )
    return [load_audio(path) for path in paths]
