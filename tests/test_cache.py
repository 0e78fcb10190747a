import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import svlib
from svlib.channel import Line
from svlib.cli.main import main
from svlib.corpora import Recording
from svlib.experiments import build_experiment
from svlib.segmentation import extract_sentences
from svlib.sources import is_library_modified
from svlib.systems import ParameterizedSystem, Segment

CONSTANTS_SOURCE = """
import functools

VALUE = MEMOISED_VALUE = 1
FACTORS = {"first": 1}

def get_factor():
    return 1

@functools.cache
def get_memoised_factor():
    return MEMOISED_VALUE

class Base:
    def get_factor(self):
        return 1

class Derived(Base):
    pass
"""
PROBE_SOURCE = """
import os, signal, time
from pathlib import Path
from svlib import constants
from svlib.cache import cached

@cached
def compute_values(process_count=1):
    print("computed")
    Path(f"started-{os.getpid()}").touch()
    deadline = time.time() + 60
    while len(list(Path().glob("started-*"))) < process_count and time.time() < deadline:
        time.sleep(0.01)
    factor = constants.get_factor() * constants.Derived().get_factor()
    factor *= sum(constants.FACTORS.values()) * constants.get_memoised_factor()
    return [constants.VALUE * factor] * 100_000

def print_value(*args):
    print(compute_values(*args)[-1])

def kill_during_write():
    import joblib.numpy_pickle

    def write_prefix(value, file, **options):
        file.write(b"\\x80\\x04\\x95")
        file.flush()
        os.kill(os.getpid(), signal.SIGKILL)

    joblib.numpy_pickle.dump = write_prefix
"""


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SVLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def tracker_calls(monkeypatch):
    """A list that grows whenever features are computed. Patching svlib would disable the cache."""
    from svlib.features.pitch import pysptk

    calls, rapt = [], pysptk.rapt
    monkeypatch.setattr(pysptk, "rapt", lambda *args, **kw: calls.append(1) or rapt(*args, **kw))
    return calls


@pytest.fixture
def utterance_copy(copy_sample):
    return svlib.read_corpus(copy_sample(speakers=1)).utterances[0]


@pytest.fixture
def start_probe(tmp_path):
    """A function that starts a program on a copy of the cache's code, which tests may edit."""
    package_directory = tmp_path / "svlib"
    package_directory.mkdir()
    for name in ("__init__.py", "__init__.pyi", "cache.py", "errors.py", "files.py", "sources.py"):
        shutil.copy(Path(svlib.__file__).with_name(name), package_directory)
    (package_directory / "probe.py").write_text(PROBE_SOURCE)
    (package_directory / "constants.py").write_text(CONSTANTS_SOURCE)

    def start(code="print_value()"):
        command = [sys.executable, "-B", "-c", f"from svlib.probe import *; {code}"]
        return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)

    return start


def read_output(process):
    return process.communicate()[0].split()


def extract_frames(utterance, line=None):
    return extract_sentences(Recording(utterance, line))[0].frames


def list_entries(cache_directory):
    return list(cache_directory.rglob("output.pkl"))


def test_cached_computes_once(utterance, tracker_calls):
    np.testing.assert_array_equal(extract_frames(utterance), extract_frames(utterance))
    assert len(tracker_calls) == 1


def test_cached_detects_changed_audio_of_same_size_and_time(utterance_copy, signal):
    path = utterance_copy.path
    soundfile.write(path, signal, 16_000, format="WAV")
    original_frames, status = extract_frames(utterance_copy), path.stat()
    soundfile.write(path, signal[::-1], 16_000, format="WAV")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert not np.allclose(extract_frames(utterance_copy), original_frames)


def test_cached_detects_changed_labels_and_transcript(utterance_copy):
    def extract_phones(utterance):
        return extract_sentences(Recording(utterance))[0].phones

    original_phones, label_path = extract_phones(utterance_copy), utterance_copy.label_path
    label_path.write_text(label_path.read_text().replace(" sh\n", " m\n"))
    assert extract_phones(utterance_copy) != original_phones
    unlabelled = replace(utterance_copy, label_path=None)
    extended = replace(unlabelled, text=unlabelled.text + " a")
    assert extract_phones(unlabelled) != extract_phones(extended)


def test_cached_detects_changed_setting(utterance):
    frames = [extract_frames(utterance, Line(snr_db=snr_db)) for snr_db in (25, 5)]
    assert not np.allclose(*frames)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: b"",
        lambda data: data[:5000],
        lambda data: data[:5000] + bytes(100) + data[5100:],
    ],
    ids=["empty", "truncated", "overwritten"],
)
def test_cached_replaces_corrupt_entry(utterance, cache_directory, tracker_calls, corrupt):
    expected = extract_frames(utterance)
    (entry,) = list_entries(cache_directory)
    entry.write_bytes(corrupt(entry.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(extract_frames(utterance), expected)
    assert len(tracker_calls) == 2


def test_cached_names_variable_for_unwritable_directory(utterance, cache_directory):
    cache_directory.write_text("a regular file")
    with pytest.raises(svlib.SvlibError, match="SVLIB_CACHE"):
        extract_frames(utterance)


def test_cached_detects_edit_to_own_layer_only(start_probe, tmp_path):
    assert read_output(start_probe()) == ["computed", "1"]
    (tmp_path / "svlib/voices.py").write_text("VALUE = 3")
    assert read_output(start_probe()) == ["1"]
    (tmp_path / "svlib/constants.py").write_text(f"{CONSTANTS_SOURCE}\nVALUE = 2")
    assert read_output(start_probe()) == ["computed", "2"]


def test_cached_stores_nothing_after_edit_under_running_process(start_probe):
    edit = "print('VALUE = 2', file=open('svlib/constants.py', 'a'), flush=True)"
    assert read_output(start_probe(f"{edit}; print_value()")) == ["computed", "1"]
    assert read_output(start_probe()) == ["computed", "2"]


@pytest.mark.parametrize(
    "rebinding",
    [
        "constants.VALUE = 2",
        "constants.get_factor = lambda: 2",
        "constants.Base.get_factor = lambda self: 2",
        "constants.Derived.get_factor = lambda self: 2",
        "constants.FACTORS['first'] = 2",
        "constants.FACTORS['second'] = 1",
        "constants.MEMOISED_VALUE = 2",
    ],
)
def test_cached_neither_reads_nor_writes_after_rebinding(start_probe, rebinding):
    code = f"print_value(); {rebinding}; print_value(); print_value(0)"
    assert read_output(start_probe(code)) == ["computed", "1", "computed", "2", "computed", "2"]
    assert read_output(start_probe("print_value(); print_value(0)")) == ["1", "computed", "1"]


def test_cached_stores_no_memoised_value_from_undone_rebinding(start_probe):
    rebinding = "constants.MEMOISED_VALUE = 2; constants.get_memoised_factor()"
    code = f"{rebinding}; constants.MEMOISED_VALUE = 1; print_value(); print_value()"
    assert read_output(start_probe(code)) == ["computed", "1", "1"]


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("svlib.models.mixture.MIN_VARIANCE", 50.0),
        ("svlib.features.parameterized.LIFTER_PASS_EDGE", 0.05),  # behind a memoised function
        ("svlib.systems.pfs.ParameterizedSystem.score", lambda *args: np.eye(3)),  # inherited
    ],
    ids=["constant", "memoised constant", "method"],
)
def test_experiment_follows_rebinding_and_its_reversal(sample, monkeypatch, target, value):
    experiment = build_experiment(sample.only(sample.speakers[:3]), enrolment_count=1)
    system = ParameterizedSystem(components=2)
    with monkeypatch.context() as patch:
        patch.setattr(target, value)
        modified_scores = experiment.run(system).trials.scores
    assert not is_library_modified()
    assert not np.allclose(experiment.run(system).trials.scores, modified_scores)


def test_experiment_does_not_cache_user_subclass(sample):
    experiment = build_experiment(sample.only(sample.speakers[:2]), enrolment_count=1)
    original_scores = experiment.run(Segment()).trials.scores
    for factor in (2, 3):

        @dataclass(frozen=True, kw_only=True, repr=False)
        class ScaledSegment(Segment):
            def score(self, models, tests, factor=factor):
                return factor * super().score(models, tests)

        scores = experiment.run(ScaledSegment()).trials.scores
        np.testing.assert_array_equal(scores, factor * original_scores)


def test_cached_concurrent_writers_leave_one_valid_entry(start_probe, cache_directory):
    code = "print_value(2)"  # each process waits inside the function for the other
    processes = [start_probe(code), start_probe(code)]
    assert [read_output(process) for process in processes] == [["computed", "1"]] * 2
    assert read_output(start_probe(code)) == ["1"]
    assert len(list_entries(cache_directory)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_cached_survives_killed_writer(start_probe):
    process = start_probe("kill_during_write(); print_value()")
    read_output(process)
    assert process.returncode == -9
    assert read_output(start_probe()) == ["computed", "1"]
    assert read_output(start_probe()) == ["1"]


def test_cache_command_reports_and_clears_only_entries(
    utterance, cache_directory, tracker_calls, capsys
):
    for snr_db in (10, 20, 30):
        extract_frames(utterance, Line(snr_db=snr_db))
    size = sum(path.stat().st_size for path in cache_directory.rglob("*") if path.is_file())
    other_paths = ["notes.txt", "svlib.notes.txt", "data/a.wav", "svlib.old.copy/a.wav"]
    for path in map(cache_directory.joinpath, other_paths):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(200_000))

    assert main(["cache"]) == 0
    assert capsys.readouterr().out == f"{cache_directory}\n{size / 1e6:.1f} MB\n"
    assert len(list_entries(cache_directory)) == 3
    assert main(["cache", "--clear"]) == 0
    assert capsys.readouterr().out == f"{cache_directory}\n0.0 MB\n"
    remaining_paths = {path for path in cache_directory.rglob("*") if path.is_file()}
    assert remaining_paths == set(map(cache_directory.joinpath, other_paths))

    for _ in range(2):
        extract_frames(utterance, Line(snr_db=10))
    assert len(tracker_calls) == 4
