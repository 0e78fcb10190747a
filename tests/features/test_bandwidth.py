import numpy as np
import pytest
from scipy import signal as dsp

from svlib.audio import load_audio, resample
from svlib.channel.augmentation import add_noise
from svlib.channel.codecs import apply_codec
from svlib.channel.line import Line, telephone
from svlib.errors import SvlibError
from svlib.features.bandwidth import analyse_speech, estimate_bandwidth, estimate_snr
from svlib.features.vad import detect_speech


@pytest.fixture(scope="module")
def signals(sample):
    return [load_audio(utterance.path) for utterance in sample.utterances[::21]]


def low_pass(signal, order, cutoff):
    return dsp.sosfilt(dsp.butter(order, cutoff, fs=16_000, output="sos"), signal)


def add_hiss(signal, snr_db):
    return add_noise(signal, np.random.default_rng(0).normal(size=len(signal)), snr_db)


@pytest.mark.parametrize("rate", [8000, 11_025, 12_000, 13_000, 14_000])
def test_estimate_bandwidth_low_sample_rate(signals, rate):
    for signal in signals:
        restored = resample(resample(signal, 16_000, rate), rate, 16_000)
        assert 0.88 * rate / 2 < analyse_speech(restored).bandwidth < rate / 2


CONDITIONS = {  # name: the degradation, and the range of correct answers in Hz
    "clean": (lambda x: x, 8000, 8000),
    "48 kHz": (lambda x: resample(resample(x, 16_000, 48_000), 48_000, 16_000), 8000, 8000),
    "dull microphone": (lambda x: dsp.lfilter([0.3], [1, -0.7], x), 8000, 8000),
    "hiss": (lambda x: add_hiss(x, 25), 8000, 8000),
    "steep 1.5 kHz": (lambda x: low_pass(x, 12, 1500), 1300, 2200),
    "gentle 1.5 kHz": (lambda x: low_pass(x, 4, 1500), 1500, 4700),  # 40 dB down at 4 kHz
    "steep 5 kHz": (lambda x: low_pass(x, 12, 5000), 4700, 6000),
    "mp3": (lambda x: apply_codec(x, "mp3"), 5300, 6000),
    "telephone": (telephone, 3200, 3900),
    "telephone at 16 kHz": (lambda x: telephone(x, line=Line(narrow=False)), 3200, 5900),
    "telephone and hiss": (lambda x: add_hiss(telephone(x), 20), 3200, 4100),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_estimate_bandwidth_conditions(signals, condition):
    degrade, low, high = CONDITIONS[condition]
    bandwidths = [analyse_speech(degrade(signal)).bandwidth for signal in signals]
    assert low <= min(bandwidths) and max(bandwidths) <= high, bandwidths


def test_estimate_bandwidth_one_word(signals):
    assert all(analyse_speech(signal[8000:16_000]).bandwidth > 7000 for signal in signals)


@pytest.mark.parametrize("snr_db", [5, 15, 25])
def test_estimate_snr_white_noise(signals, snr_db):
    # The estimate leaves pauses out of the speech's power, so it exceeds the whole signal's ratio.
    errors = [analyse_speech(add_hiss(signal, snr_db)).snr - snr_db for signal in signals]
    assert min(errors) > 0 and max(errors) < 5


@pytest.mark.parametrize("level", [0, 1e-5, 0.9])
def test_analyse_speech_ignores_adjacent_sounds(signal, level):
    speech = 0.1 * telephone(signal)
    sound = level * dsp.square(0.3 * np.arange(64_000))  # harmonics up to 8 kHz
    expected, analysis = analyse_speech(speech), analyse_speech(np.r_[sound, speech, sound])
    assert analysis.bandwidth == pytest.approx(expected.bandwidth, abs=125)
    assert analysis.snr == pytest.approx(expected.snr, abs=1)
    assert analysis.duration == pytest.approx(expected.duration, abs=0.15)


def test_analyse_speech_matches_separate_functions(signal):
    noisy = add_hiss(telephone(signal), 20)
    analysis, is_speech = analyse_speech(noisy), detect_speech(noisy)
    assert analysis.duration == is_speech.sum() / 100
    assert analysis.bandwidth == estimate_bandwidth(noisy, is_speech)
    assert analysis.snr == estimate_snr(noisy, is_speech)


def test_analyse_speech_without_speech():
    analysis = analyse_speech(np.sin(0.4 * np.arange(16_000)))
    assert (analysis.duration, analysis.bandwidth, analysis.snr) == (0, 0, 0)


@pytest.mark.parametrize("estimate", [estimate_bandwidth, estimate_snr])
@pytest.mark.parametrize("is_speech", [np.ones(10, bool), np.ones(11)])
def test_estimators_invalid_mask(estimate, is_speech):
    with pytest.raises(SvlibError, match=r"is_speech must be boolean with shape \(11,\)"):
        estimate(np.zeros(1600), is_speech)
