import tracemalloc

import numpy as np
import pytest
from scipy import signal as dsp

from svlib.audio import load_audio, normalise_peak
from svlib.channel.augmentation import add_noise, change_speed
from svlib.channel.codecs import apply_codec
from svlib.channel.line import telephone
from svlib.channel.rooms import simulate_room
from svlib.errors import SvlibError
from svlib.features import vad
from svlib.features.vad import detect_speech

TIMES = np.arange(48_000) / 16_000
PAUSES = {"h#", "pau", "epi", "pcl", "tcl", "kcl", "bcl", "dcl", "gcl", "q"}


def add_sinusoids(*frequencies):
    return sum(np.sin(2 * np.pi * frequency * TIMES) for frequency in frequencies)


def pluck_strings(rng):
    """A melody by Karplus-Strong synthesis, which training does not use."""
    notes = []
    for period in rng.integers(30, 160, 10):
        excitation = np.pad(rng.normal(size=period), (0, 4800 - period))
        notes.append(dsp.lfilter([1], np.r_[1, np.zeros(period - 1), -0.498, -0.498], excitation))
    return np.concatenate(notes)


def synthesise_sounds(seed):
    rng = np.random.default_rng(seed)
    pitch, noise = rng.uniform(80, 450), rng.normal(size=len(TIMES))
    pulses = np.sin(2 * np.pi * rng.uniform(1, 4) * TIMES) ** 2
    vibrato = 2 * np.pi * (pitch * TIMES + rng.uniform(0.2, 3) * np.sin(20 * TIMES))
    rumble = dsp.lfilter(*dsp.iirpeak(pitch, rng.uniform(3, 40), fs=16_000), noise)
    bell = np.sin(2 * np.pi * pitch * TIMES + 4 * add_sinusoids(1.4 * pitch) * np.exp(-TIMES % 1))
    sounds = {
        "keypad": add_sinusoids(770, 1336) * (TIMES % 0.2 < 0.1),
        "beep": add_sinusoids(1000) * (TIMES % 1 < 0.4),
        "ringing": add_sinusoids(440, 480),
        "busy": add_sinusoids(480, 620) * (TIMES % 1 < 0.5),
        "siren": dsp.square(2 * np.pi * 900 * TIMES + 300 * np.sin(6 * TIMES)),
        "whistle": np.sin(5 * vibrato),
        "sweep": dsp.chirp(TIMES, 80, TIMES[-1], rng.uniform(200, 4000)),
        "buzzing sweep": dsp.sawtooth(2 * np.pi * (pitch * TIMES + 30 * TIMES**2)),
        "pulsing buzz": dsp.sawtooth(vibrato) * pulses,
        "hum": add_sinusoids(50, 100, 150, 250),
        "strings": pluck_strings(rng),
        "bell": bell * np.exp(-3 * (TIMES % 0.6)),
        "noise": noise,
        "pulsing noise": noise * pulses,
        "pulsing rumble": rumble * pulses,
    }
    noise_floor = rng.normal(size=len(TIMES)) * 10 ** rng.uniform(-5, -2.5)
    return {name: normalise_peak(sound, 0.9) + noise_floor for name, sound in sounds.items()}


@pytest.fixture(scope="module")
def labelled_speech(sample):
    """One signal from each speaker, with each frame's phone from TIMIT's transcription."""
    pairs = []
    for utterance in sample.utterances[::10]:
        signal = load_audio(utterance.path)
        phones = np.full(1 + len(signal) // 160, "h#", "U4")
        for line in utterance.path.with_suffix(".phn").read_text().splitlines():
            start, stop, phone = line.split()
            phones[int(start) // 160 : int(stop) // 160] = phone
        pairs.append((signal, phones))
    return pairs


CONDITIONS = {
    "clean": lambda x: x,
    "telephone": telephone,
    "1.5 kHz": lambda x: dsp.sosfilt(dsp.butter(8, 1500, fs=16_000, output="sos"), x),
    "5 dB noise": lambda x: add_noise(x, np.random.default_rng(0).normal(size=len(x)), 5),
    "room": simulate_room,
    "codec": lambda x: apply_codec(x, "g723_1"),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_detect_speech_matches_phone_labels(labelled_speech, condition):
    is_speech = np.concatenate(
        [detect_speech(CONDITIONS[condition](x)) for x, _ in labelled_speech]
    )
    phones = np.concatenate([phones for _, phones in labelled_speech])
    assert is_speech[~np.isin(phones, list(PAUSES))].mean() > 0.9
    assert is_speech[np.isin(phones, ["s", "sh", "ch", "f"])].mean() > 0.7
    assert is_speech[phones == "h#"].mean() < 0.35


def test_detect_speech_high_voice(signal):
    assert detect_speech(change_speed(signal, 1.4)).mean() > 0.9 * detect_speech(signal).mean()


@pytest.mark.parametrize("seed", range(4))
def test_detect_speech_rejects_other_sounds(seed):
    fractions = {name: detect_speech(x).mean() for name, x in synthesise_sounds(seed).items()}
    assert {name: fraction for name, fraction in fractions.items() if fraction > 0.03} == {}


@pytest.mark.parametrize("gain", [0, 0.01, 1])
def test_detect_speech_ignores_adjacent_sounds(signal, gain):
    speech = normalise_peak(signal, 0.02)
    expected = detect_speech(speech)
    for name, sound in synthesise_sounds(9).items():
        is_speech = detect_speech(np.concatenate([gain * sound, speech, gain * sound]))
        assert np.sum(is_speech != np.pad(expected, 300)) < 0.06 * expected.sum(), name


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (-5, 0), (0.1, 0.4)])
def test_detect_speech_ignores_level_and_offset(signal, gain, offset):
    assert np.sum(detect_speech(gain * signal + offset) != detect_speech(signal)) <= 2


@pytest.mark.parametrize("sample_count", [1, 159, 160, 401, 16_000])
@pytest.mark.parametrize("value", [0.0, 0.3])
def test_detect_speech_constant_signal(sample_count, value):
    is_speech = detect_speech(np.full(sample_count, value))
    assert is_speech.tolist() == [False] * (1 + sample_count // 160)


def test_detect_speech_long_signal(signal):
    period = signal[: len(signal) // 320 * 320]
    repeated = np.tile(period, 40)
    tracemalloc.start()
    is_speech = detect_speech(repeated)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 4 * repeated.nbytes
    inner_periods = is_speech[:-1].reshape(40, -1)[1:-1]  # block boundaries fall within these
    assert inner_periods.any() and (inner_periods == inner_periods[0]).all()


def test_load_parameters_other_format_version(tmp_path):
    np.savez(tmp_path / "vad.npz", format_version=0)
    with pytest.raises(SvlibError, match="vad.npz: format_version is 0, expected 1"):
        vad.load_parameters(tmp_path / "vad.npz")
