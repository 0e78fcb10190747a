import shutil

import pytest
import soundfile

from svlib.audio import load_audio, resample
from svlib.corpora import screening
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.screening import screen_corpus


@pytest.fixture
def root(copy_sample):
    return copy_sample("p{s}/{n}.flac")


def list_exclusions(root, **options):
    corpus = read_corpus(root)
    screened, _ = screen_corpus(corpus, **options)
    excluded = [item.id for item in corpus.utterances if item not in screened.utterances]
    return {name: screened.left_out[name] for name in excluded}


def test_screen_corpus_unusable_audio(root, signal):
    (root / "p0/empty.wav").touch()
    (root / "p0/link.wav").symlink_to(root / "missing")
    (root / "p0/text.wav").write_text("not audio")
    soundfile.write(root / "p1/word.wav", signal[8000:16_000], 16_000)
    causes = {"p0/empty": "empty", "p0/link": "No such", "p0/text": "decoded", "p1/word": "0.50 s"}
    exclusions = list_exclusions(root)
    assert list(exclusions) == list(causes)
    assert all(cause in exclusions[name] for name, cause in causes.items())


def test_screen_corpus_keeps_corpus_of_single_words(copy_sample):
    root = copy_sample("p{s}/{n}.flac", beside=())
    for path in root.glob("*/*"):
        soundfile.write(path, load_audio(path)[8000:16_000], 16_000)
    assert list_exclusions(root) == {}


def test_screen_corpus_duplicate_samples(root):
    soundfile.write(root / "p0/export.wav", load_audio(root / "p0/3.flac"), 16_000, "FLOAT")
    assert list_exclusions(root) == {"p0/export": "copy of p0/3"}
    shutil.copy(root / "p0/3.flac", root / "p1/copy.flac")
    exclusions = list_exclusions(root)
    assert list(exclusions) == ["p0/3", "p0/export", "p1/copy"]
    assert "one recording under two speakers" in exclusions["p1/copy"]


def test_screen_corpus_bad_text_matters_only_with_requires_labels(root):
    (root / "p0/0.phn").write_text("0 100 zz")
    (root / "p0/1.phn").unlink()
    for name in ("1.txt", "2.txt"):  # 2.phn makes the second transcript unnecessary
        (root / "p0" / name).write_bytes(b"\xff")
    upsampled = resample(load_audio(root / "p0/3.flac"), 16_000, 44_100)
    soundfile.write(root / "p0/3.flac", upsampled, 44_100)
    causes = {"p0/0": "line 1: unknown phone", "p0/1": "not UTF-8", "p0/3": "44100 Hz"}
    exclusions = list_exclusions(root)
    assert list(exclusions) == list(causes)
    assert all(cause in exclusions[name] for name, cause in causes.items())
    screened, _ = screen_corpus(read_corpus(root), requires_labels=False)
    assert len(screened.utterances) == 20
    assert list(screened.left_out) == [f"labels of {name}" for name in causes]


def test_screen_corpus_decodes_again_only_after_change(root, monkeypatch):
    assert list_exclusions(root) == {}
    with monkeypatch.context() as patch:
        patch.delattr("av.open")
        assert list_exclusions(root) == {}
    shutil.copy(root / "p0/0.flac", root / "p0/1.flac")
    assert list_exclusions(root, requires_labels=False) == {"p0/1": "copy of p0/0"}


def test_screen_corpus_duplicates_across_batches(root, monkeypatch):
    monkeypatch.setattr(screening, "_BATCH_SIZE", 3)
    shutil.copy(root / "p1/0.flac", root / "p1/z.flac")
    assert list_exclusions(root) == {"p1/z": "copy of p1/0"}
