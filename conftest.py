"""Fixtures for the tests and doctests: a temporary cache, the sample, and small corpora."""

import os
import shutil
from collections.abc import Callable, Generator, Iterator
from importlib.util import find_spec
from pathlib import Path

import pytest

from svlib.audio import Signal
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.corpus import Corpus, Utterance
from svlib.corpora.recording import Recording

# These import PyTorch, which only the train extra installs. CI must have it.
_HAS_TORCH = find_spec("torch") or os.environ.get("CI")
collect_ignore = [] if _HAS_TORCH else ["svlib/training", "tests/training"]


@pytest.fixture(scope="session", autouse=True)
def _isolate_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the user's cache, corpus and downloads out of every test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SVLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SVLIB_DATA", str(tmp_path_factory.mktemp("data")))
        patch.delenv("SVLIB_CORPUS", raising=False)
        yield


@pytest.fixture(scope="session")
def sample() -> Corpus:
    """The 16-speaker TIMIT sample."""
    return read_corpus("sample")


@pytest.fixture(scope="session")
def utterance(sample: Corpus) -> Utterance:
    """One woman's reading of the first SA sentence."""
    return sample.utterances[0]


@pytest.fixture(scope="session")
def recording(utterance: Utterance) -> Recording:
    """That utterance, clean."""
    return Recording(utterance)


@pytest.fixture
def signal(recording: Recording) -> Signal:
    """Its samples."""
    return recording.signal()


@pytest.fixture
def copy_sample(sample: Corpus, tmp_path: Path) -> Callable[..., Path]:
    """A function that copies the first ``speakers`` speakers, and returns the new directory.

    ``pattern`` gives each recording's path, from ``{speaker}``, ``{sentence}``, the speaker index
    ``{s}`` and the sentence index ``{n}``. ``beside`` lists the suffixes of other files to copy.
    """

    def copy_files(
        pattern: str = "{speaker}/{sentence}.flac",
        *,
        speakers: int = 2,
        beside: tuple[str, ...] = (".phn", ".txt"),
        directory_name: str = "corpus",
        upper: bool = False,
    ) -> Path:
        groups = list(sample.by_speaker().items())[:speakers]
        for speaker_index, (speaker, utterances) in enumerate(groups):
            for index, source in enumerate(utterance.path for utterance in utterances):
                name = pattern.format(
                    speaker=speaker, sentence=source.stem, s=speaker_index, n=index
                )
                copies = {source: name}
                for suffix in beside:
                    copies[source.with_suffix(suffix)] = str(Path(name).with_suffix(suffix))
                for source_path, copy_name in copies.items():
                    path = tmp_path / directory_name / (copy_name.upper() if upper else copy_name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source_path, path)
        return tmp_path / directory_name

    return copy_files


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """CI installs everything, so there a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
