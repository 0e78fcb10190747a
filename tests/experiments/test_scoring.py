import itertools
import shutil
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pytest
import soundfile

from svlib import SvlibError, load_audio
from svlib.corpora import SAMPLE, build_recording
from svlib.experiments import scoring
from svlib.experiments.scoring import score_trials
from svlib.systems import System, make_system

IDS = [f"{speaker}/sa{n}.flac" for speaker in ("dr1-fvmh0", "dr1-mcpm0") for n in (1, 2)]
LENGTHS = {name: soundfile.info(SAMPLE / name).frames for name in IDS}


@dataclass(frozen=True, kw_only=True, repr=False)
class LengthSystem(System):
    """Scores the model's sample count divided by the test's, so a swapped trial shows."""

    name = "length"
    has_independent_scores = True
    read_counts: Counter = field(default_factory=Counter)

    def features(self, recording):
        self.read_counts[recording.utterance.path] += 1
        return len(recording.signal())

    def enrol(self, speakers):
        return np.ravel(speakers)

    def score(self, models, tests):
        return models / np.array(tests)


class CentredSystem(LengthSystem):
    def enrol(self, speakers):
        return np.ravel(speakers) - np.mean(speakers)


class FixedBandSystem(LengthSystem):
    has_fixed_band = True


class NanSystem(LengthSystem):
    def score(self, models, tests):
        return np.full((len(tests), len(models)), np.nan)


@pytest.fixture
def write_list(tmp_path):
    def write(pairs):
        path = tmp_path / "trials.txt"
        path.write_text("".join(f"{model} {test}\n" for model, test in pairs))
        return path

    return write


@pytest.mark.parametrize("is_dense", [True, False])
def test_score_trials_keeps_order_and_reads_once(write_list, monkeypatch, is_dense):
    monkeypatch.setattr(scoring, "MAX_BLOCK_SIZE", 3)
    pairs = np.array(list(itertools.product(IDS, IDS)))
    pairs = pairs[np.random.default_rng(0).choice(16, 16, replace=not is_dense)]
    system = LengthSystem()
    scored = score_trials(write_list(pairs), SAMPLE, system=system)
    assert scored.scores.tolist() == [LENGTHS[model] / LENGTHS[test] for model, test in pairs]
    assert list(system.read_counts.values()) == [1] * 4


@pytest.mark.parametrize(
    "model", ["dr1-fvmh0/sa1", "dr1-fvmh0-sa1", "./dr1-fvmh0/sa1.wav", "dr1-fvmh0\\sa1.flac"]
)
def test_score_trials_resolves_id_forms(write_list, model):
    scored = score_trials(write_list([(model, IDS[3])]), SAMPLE, system=LengthSystem())
    assert scored.scores.tolist() == [LENGTHS[IDS[0]] / LENGTHS[IDS[3]]]


def test_score_trials_follows_linked_speaker_directory(write_list, tmp_path):
    (tmp_path / "ann").symlink_to(SAMPLE / "dr1-fvmh0")
    scored = score_trials(write_list([("ann/sa1", "ann/sa2")]), tmp_path, system=LengthSystem())
    assert scored.scores.tolist() == [LENGTHS[IDS[0]] / LENGTHS[IDS[1]]]


def test_score_trials_reads_kaldi_segments(write_list, tmp_path):
    (tmp_path / "wav.scp").write_text(f"call {SAMPLE / IDS[0]}\n")
    (tmp_path / "segments").write_text("u1 call 0 2\nu2 call 2 3\n")
    (tmp_path / "utt2spk").write_text("u1 ann\nu2 ann\n")
    scored = score_trials(write_list([("u1", "u2")]), tmp_path, system=LengthSystem())
    assert scored.scores.tolist() == [2]


def test_score_trials_selects_audio_channel(write_list, tmp_path):
    channels = [load_audio(SAMPLE / name)[:32_000] for name in IDS[::2]]
    soundfile.write(tmp_path / "call.wav", np.column_stack(channels), 16_000)
    soundfile.write(tmp_path / "right.wav", channels[1], 16_000)
    mono = score_trials(write_list([("right", "right")]), tmp_path, system="ubm")
    stereo = score_trials(write_list([("call", "call")]), tmp_path, system="ubm", audio_channel=1)
    assert stereo.scores == pytest.approx(mono.scores)


def test_score_trials_names_missing_and_ambiguous_ids(write_list, tmp_path):
    system = LengthSystem()
    with pytest.raises(SvlibError, match="no recording for 1 of the 2 ids.*'absent.wav'"):
        score_trials(write_list([(IDS[0], "absent.wav")]), SAMPLE, system=system)
    for name in ("a.flac", "a.wav"):
        shutil.copy(SAMPLE / IDS[0], tmp_path / name)
    with pytest.raises(SvlibError, match="'a' could be a.flac or a.wav"):
        score_trials(write_list([("a", "a.wav")]), tmp_path, system=system)
    assert not system.read_counts


@pytest.mark.parametrize(
    ("system", "message"),
    [("segment", "who else"), (CentredSystem(), "who else"), (NanSystem(), "NaN")],
)
def test_score_trials_rejects_unusable_system(write_list, system, message):
    with pytest.raises(SvlibError, match=message):
        score_trials(write_list([IDS[:2], IDS[2:]]), SAMPLE, system=system)


def test_score_trials_rejects_mixed_rates_for_fixed_band(write_list, tmp_path):
    for name, sample_rate in (("a.wav", 8000), ("b.wav", 16_000)):
        soundfile.write(tmp_path / name, load_audio(SAMPLE / IDS[0]), sample_rate)
    with pytest.raises(SvlibError, match="mixes sample rates"):
        score_trials(write_list([("a", "b")]), tmp_path, system=FixedBandSystem())


@pytest.mark.parametrize("name", ["fusion", "gmm", "ubm"])
def test_score_trials_matches_full_matrix(write_list, name):
    system = make_system(name)
    groups = [[system.features(build_recording(SAMPLE / path))] for path in IDS]
    matrix = system.score(system.enrol(groups), groups)
    models, tests = [0, 2, 0, 3], [1, 1, 3, 2]
    trials = write_list(zip(np.take(IDS, models), np.take(IDS, tests), strict=True))
    scores = score_trials(trials, SAMPLE, system=name).scores
    np.testing.assert_allclose(scores, matrix[tests, models], atol=1e-3)
