import io
import json
import math
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from scipy import signal as dsp

import svlib
from svlib.audio import resample
from svlib.channel import apply_codec, synthesise_music
from svlib.cli.main import main
from svlib.systems import System, make_system
from svlib.voices import add_recordings

SPEAKERS = ["faem0", "falk0", "madc0", "marc0"]
TIMES = np.arange(48_000) / 16_000
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIMES))
KEYPAD_TONE = 0.4 * (np.sin(2 * np.pi * 770 * TIMES) + np.sin(2 * np.pi * 1336 * TIMES))[:6400]
RINGING = 0.4 * (np.sin(2 * np.pi * 440 * TIMES) + np.sin(2 * np.pi * 480 * TIMES))[:32_000]
MUSIC = 0.05 * synthesise_music(32_000, np.random.default_rng(1))


@dataclass(frozen=True, kw_only=True, repr=False)
class MeanCepstrum(System):
    def features(self, recording):
        return svlib.mfcc(recording.signal()).mean(axis=0)

    def enrol(self, speakers):
        return np.array([np.mean(recordings, axis=0) for recordings in speakers])

    def score(self, models, tests):
        return -np.linalg.norm(self.enrol(tests)[:, np.newaxis] - models, axis=-1)


@pytest.fixture(scope="module")
def voices(sample, tmp_path_factory):
    directory = tmp_path_factory.mktemp("voices")
    for name in SPEAKERS:
        add_recordings(directory, name, [each.path for each in sample.by_speaker()[name][2:6]])
    return directory


@pytest.fixture(scope="module")
def test_paths(sample):
    return {name: utterances[0].path for name, utterances in sample.by_speaker().items()}


def encode_wav(samples, rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV", subtype="FLOAT")
    file.seek(0)
    return file


def run_command(capsys, *arguments):
    status = main([*map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out or "null")


@pytest.mark.parametrize(
    ("transform", "max_change"),
    [
        pytest.param(lambda x: x / 100, 0.01, id="quiet"),
        pytest.param(lambda x: x + 0.05, 0.01, id="dc_offset"),
        pytest.param(lambda x: np.pad(x, 80_000), 1, id="silence"),
        pytest.param(lambda x: np.concatenate([NOISE / 100, x, NOISE / 100]), 1, id="hiss"),
        pytest.param(lambda x: np.concatenate([KEYPAD_TONE, x]), 1, id="keypad"),
        pytest.param(lambda x: np.concatenate([RINGING, x]), 1, id="ringing"),
        pytest.param(lambda x: np.concatenate([MUSIC, x, MUSIC]), 1, id="music"),
    ],
)
def test_verify_ignores_sounds_beside_the_speech(voices, test_paths, transform, max_change):
    for speaker in ("faem0", "marc0"):
        expected = svlib.identify(voices, test_paths[speaker])
        answer = svlib.identify(voices, transform(svlib.load_audio(test_paths[speaker])))
        assert answer.speaker == expected.speaker == speaker
        assert answer.scores == pytest.approx(expected.scores, abs=max_change, rel=max_change / 10)


def test_compare_ignores_a_tone_that_both_sides_share(test_paths):
    first, second = (svlib.load_audio(test_paths[name]) for name in ("faem0", "marc0"))
    answer = svlib.compare(np.append(KEYPAD_TONE, first), np.append(KEYPAD_TONE, second))
    assert not answer.accepted
    assert answer.score == pytest.approx(svlib.compare(first, second).score, abs=1.5)


@pytest.mark.parametrize("rate", [8_000, 11_025, 13_000, 22_050, 44_100, 96_000])
def test_verify_keeps_decisions_at_any_bandwidth(voices, test_paths, rate):
    for speaker, impostor in (("faem0", "falk0"), ("marc0", "madc0")):
        signal = svlib.load_audio(test_paths[speaker])
        content = encode_wav(resample(signal, 16_000, rate), rate).getvalue()
        assert svlib.verify(voices, speaker, io.BytesIO(content)).accepted
        assert not svlib.verify(voices, impostor, io.BytesIO(content)).accepted


def test_identify_ranks_the_speaker_first_after_a_low_rate_codec(voices, test_paths):
    for speaker in SPEAKERS:
        scores = svlib.identify(
            voices, apply_codec(svlib.load_audio(test_paths[speaker]), "mp3")
        ).scores
        assert next(iter(scores)) == speaker
        assert scores[speaker] > 0


def test_verify_explains_a_weak_score(voices, test_paths):
    signal = svlib.load_audio(test_paths["faem0"])
    low_passed = dsp.sosfilt(dsp.butter(16, 1500, fs=16_000, output="sos"), signal)
    clean, degraded = (svlib.verify(voices, "faem0", each) for each in (signal, low_passed))
    assert clean.limitations == []
    assert abs(degraded.score) < clean.score / 2
    assert "The test has no speech above 1." in str(degraded)


@pytest.mark.parametrize(
    "samples",
    [
        NOISE,
        NOISE * np.sin(2 * np.pi * 2 * TIMES) ** 2,
        dsp.lfilter([0.1], [1, -0.98], NOISE),
        0.3 * np.sin(2 * np.pi * 220 * TIMES),
        0.3 * np.sin(2 * np.pi * 220 * TIMES) * (TIMES % 0.5 < 0.3) + NOISE / 50,
        0.3 * dsp.sawtooth(2 * np.pi * (120 * TIMES + np.sin(2 * np.pi * 3 * TIMES))),
        0.3 * dsp.chirp(TIMES, 80, 3, 3000),
        MUSIC,
        0 * TIMES,
    ],
)
def test_identify_refuses_recordings_without_speech(voices, samples):
    with pytest.raises(svlib.SvlibError, match="speech|silent"):
        svlib.identify(voices, samples)


def test_verify_refuses_short_speech(voices, signal):
    with pytest.raises(svlib.SvlibError, match="at least 0.8 s"):
        svlib.verify(voices, "faem0", np.pad(signal[8_000:16_000], 40_000))


def test_verify_depends_on_the_claimed_speaker_alone(voices, test_paths, tmp_path):
    expected = svlib.verify(voices, "faem0", test_paths["faem0"])
    for name in ("Zoë", "Zoë copy"):
        shutil.copytree(voices / "faem0", tmp_path / name)
    (tmp_path / "Bob").mkdir()
    (tmp_path / "Bob" / "empty.wav").touch()
    answer = svlib.verify(tmp_path, "Zoe\u0308", test_paths["faem0"])
    assert (answer.accepted, answer.threshold, answer.left_out) == (True, expected.threshold, {})
    assert answer.score == pytest.approx(expected.score, abs=1e-4)
    assert sum(answer.evidence.values()) == pytest.approx(answer.score)


def test_identify_names_unusable_enrolments(voices, test_paths, signal, tmp_path):
    shutil.copytree(voices, tmp_path, dirs_exist_ok=True)
    (tmp_path / "faem0" / "empty.wav").touch()
    (tmp_path / "Bob").mkdir()
    soundfile.write(tmp_path / "Bob" / "word.wav", signal[8_000:16_000], 16_000)
    answer = svlib.identify(tmp_path, test_paths["faem0"])
    assert (answer.speaker, sorted(answer.scores)) == ("faem0", SPEAKERS)
    assert set(answer.left_out) == {"Bob", "faem0/empty"}
    with pytest.raises(svlib.SvlibError, match="Bob: only 0"):
        svlib.verify(tmp_path, "Bob", test_paths["faem0"])


def test_identify_returns_the_best_speaker_or_nobody(voices, test_paths):
    answer = svlib.identify(voices, test_paths["marc0"], threshold=-1000)  # everyone passes
    assert answer.speaker == "marc0"
    assert list(answer.scores.values()) == sorted(answer.scores.values(), reverse=True)
    stranger = svlib.identify(voices, test_paths["mbgt0"])
    assert stranger.speaker is None
    assert stranger.threshold == pytest.approx(make_system("fusion").get_threshold() + math.log(2))


def test_verify_accepts_exactly_at_the_threshold(voices, test_paths):
    score = svlib.verify(voices, "madc0", test_paths["marc0"]).score
    assert svlib.verify(voices, "madc0", test_paths["marc0"], threshold=score).accepted
    assert not svlib.verify(voices, "madc0", test_paths["marc0"], threshold=score + 1e-6).accepted
    with pytest.raises(svlib.SvlibError, match="threshold must be a number"):
        svlib.verify(voices, "madc0", test_paths["marc0"], threshold=math.nan)


def test_verify_counts_a_repeated_file_once(voices, test_paths):
    path = test_paths["madc0"]
    assert svlib.verify(voices, "madc0", [path, path]) == svlib.verify(voices, "madc0", path)


def test_verify_reads_one_side_of_a_call(voices, test_paths):
    sides = [svlib.load_audio(test_paths[name])[:40_000] for name in ("faem0", "marc0")]
    call = np.column_stack(sides)
    with pytest.raises(svlib.SvlibError, match="audio_channel"):
        svlib.identify(voices, encode_wav(call))
    assert svlib.identify(voices, encode_wav(call), audio_channel=1).speaker == "marc0"


def test_compare_with_a_plug_in(test_paths):
    paths = test_paths["faem0"], test_paths["marc0"]
    with pytest.raises(svlib.SvlibError, match="no calibrated threshold"):
        svlib.compare(*paths, system=MeanCepstrum())
    with pytest.raises(svlib.SvlibError, match="closed set"):
        svlib.compare(*paths, system="pfs", threshold=0)
    first, second = (svlib.mfcc(svlib.load_audio(path)).mean(axis=0) for path in paths)
    answer = svlib.compare(*paths, system=MeanCepstrum(), threshold=0)
    assert answer.score == pytest.approx(-np.linalg.norm(first - second))


def test_commands_exit_status_and_json(voices, sample, test_paths, capsys):
    path = test_paths["madc0"]
    status, answer = run_command(capsys, "verify", voices, "madc0", path)
    assert (status, answer["accepted"]) == (0, True)
    assert answer["score"] > answer["threshold"]
    assert run_command(capsys, "verify", voices, "faem0", path)[0] == 1
    assert run_command(capsys, "verify", voices, "nobody", path) == (2, None)
    assert run_command(capsys, "verify", voices, "madc0", "missing.wav") == (2, None)
    assert run_command(capsys, "identify", voices, path)[1]["speaker"] == "madc0"
    assert run_command(capsys, "identify", voices, test_paths["mbgt0"])[1]["speaker"] is None
    status, comparison = run_command(capsys, "compare", path, sample.by_speaker()["madc0"][2].path)
    assert (status, comparison.keys()) == (0, answer.keys())
    assert run_command(capsys, "compare", path, test_paths["faem0"])[0] == 1


def test_add_recordings_validates_before_copying(test_paths, signal, tmp_path):
    path = test_paths["faem0"]
    for name in ("", "..", ".ann", "a/b", "ann/", str(tmp_path / "ann"), "a\0b"):
        with pytest.raises(svlib.SvlibError, match="name must not"):
            add_recordings(tmp_path, name, path)
    for files in ([signal[8_000:19_000]], [path, NOISE]):
        with pytest.raises(svlib.SvlibError, match="speech"):
            add_recordings(tmp_path, "Ann", *files)
    assert not list(tmp_path.iterdir())
    add_recordings(tmp_path, 'Ann "<b>"?', svlib.load_audio(path))
    assert svlib.identify(tmp_path, path).speaker == 'Ann "<b>"?'
