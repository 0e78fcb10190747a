"""Decisions at the default threshold, under conditions that users meet (chapter 16)."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import butter, sosfilt

from svbook.analysis import estimate_decision_errors
from svbook.tables.experiments import get_experiment, join_columns, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.audio import SAMPLE_RATE, Signal, compute_peak, load_audio, resample
from svlib.channel import add_noise, add_reverberation, apply_codec, synthesise_music
from svlib.corpora import Recording, get_data_directory
from svlib.metrics import compute_cllr, compute_min_cllr
from svlib.systems import FusionSystem
from svlib.training import list_held_out_files


def _prepend_tone(frequencies: tuple[int, ...], duration: float, signal: Signal) -> Signal:
    times = np.arange(int(duration * SAMPLE_RATE)) / SAMPLE_RATE
    tone = np.sin(2 * np.pi * np.outer(frequencies, times)).mean(axis=0)
    return np.concatenate([compute_peak(signal) * tone, signal], dtype=np.float32)


def _prepend_music(signal: Signal) -> Signal:
    music = synthesise_music(2 * SAMPLE_RATE, np.random.default_rng(0))
    return np.concatenate([music * signal.std() / music.std() / 2, signal], dtype=np.float32)


def _apply_low_pass(signal: Signal) -> Signal:
    return sosfilt(butter(10, 1500, fs=SAMPLE_RATE, output="sos"), signal).astype(np.float32)


def _resample_through(rate: int, signal: Signal) -> Signal:
    return resample(resample(signal, SAMPLE_RATE, rate), rate, SAMPLE_RATE)


@functools.cache
def _load_held_out(name: str) -> list[Signal]:
    paths = list_held_out_files(get_data_directory() / name)
    return [load_audio(path, audio_channel=0) for path in paths]


def _add_room(signal: Signal, index: int | None = None) -> Signal:
    responses = _load_held_out("room-responses")
    index = zlib.crc32(signal.tobytes()) % len(responses) if index is None else index
    return add_reverberation(signal, responses[index], direct_ratio_db=3)


def _add_noise(signal: Signal) -> Signal:
    noises = _load_held_out("esc-10")
    noise = noises[zlib.crc32(signal.tobytes()) % len(noises)]
    return add_noise(signal, np.resize(noise, len(signal)), snr_db=10)


# condition: the change to a signal, and whether the enrolment undergoes it too
CONDITIONS: dict[str, tuple[Callable[[Signal], Signal], bool]] = {
    "unchanged": (np.asarray, False),
    "keypad tone before every recording": (
        functools.partial(_prepend_tone, (770, 1336), 0.4),
        True,
    ),
    "music before every recording": (_prepend_music, True),
    "ringing before the test": (functools.partial(_prepend_tone, (440, 480), 2), False),
    "everyone in one unseen room": (functools.partial(_add_room, index=0), True),
    "everyone low-passed at 1.5 kHz": (_apply_low_pass, True),
    "test as 24 kb/s MP3": (functools.partial(apply_codec, name="mp3"), False),
    "test sampled at 13 kHz": (functools.partial(_resample_through, 13_000), False),
    "test through an unseen codec, AAC": (functools.partial(apply_codec, name="aac"), False),
    "test through an unseen codec, G.723.1": (functools.partial(apply_codec, name="g723_1"), False),
    "test in an unseen room": (_add_room, False),
    "test in unseen noise at 10 dB": (_add_noise, False),
}


@dataclass(frozen=True)
class _DegradedRecording(Recording):
    condition: str = "unchanged"

    def signal(self) -> Signal:
        degrade, _ = CONDITIONS[self.condition]
        return degrade(super().signal())


def compute_robustness(corpus: str, condition: str) -> Rows:
    """Errors of ``fusion`` across sessions, with four recordings to enrol and one to test."""
    experiment = get_experiment(corpus, "clean").limit_recordings(4, 1)
    (fold,) = experiment.folds
    _, degrades_enrolment = CONDITIONS[condition]
    groups = fold.tests + fold.enrolment if degrades_enrolment else fold.tests
    recordings = list(experiment.recordings)
    for index in (index for group in groups for index in group):
        recordings[index] = _DegradedRecording(recordings[index].utterance, condition=condition)
    system = FusionSystem()
    evaluation = replace(experiment, recordings=recordings).run(system)
    trials, threshold = evaluation.trials, system.get_threshold()
    return [
        summarise_evaluation(evaluation)
        | {"condition": condition, "threshold": threshold}
        | join_columns(estimate_decision_errors(trials, threshold))
        | {"cllr": compute_cllr(trials.targets, trials.impostors)}
        | {"min_cllr": compute_min_cllr(trials.targets, trials.impostors)}
    ]


RECIPES = [
    Recipe(
        "robustness",
        compute_robustness,
        build_grid(corpus=["librispeech"], condition=CONDITIONS),
        check={"corpus": "librispeech", "condition": "ringing before the test"},
        downloads=("room-responses", "esc-10"),
        requires_labels=False,
    )
]
