import hashlib
from itertools import product
from string import ascii_lowercase

import numpy as np
import pytest
import soundfile

from svlib.corpora.catalogue import is_corpus_present, read_corpus
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError


def test_read_corpus_full_timit_sets(tmp_path):
    initials = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]
    for index in range(630):
        name = f"{'m' if index < 438 else 'f'}{initials[index]}0"
        path = tmp_path / ("TEST" if index % 4 else "TRAIN") / "DR1" / name.upper() / "SA1.WAV"
        path.parent.mkdir(parents=True)
        path.touch()
    development = read_corpus(tmp_path, speakers="development").speakers
    test = read_corpus(tmp_path, speakers="test").speakers
    assert len(development) == len(test) == 100
    assert not set(development) & set(test)
    assert sum(name[0] == "f" for name in test) == 33
    (tmp_path / "TRAIN").rename(tmp_path / "a-different-order")
    assert read_corpus(tmp_path).speakers == test
    assert len(read_corpus(tmp_path, speakers="all").speakers) == 630
    with pytest.raises(SvlibError, match="not full TIMIT"):
        read_corpus("sample", speakers="development")


@pytest.mark.parametrize("names", [("TIMIT", "ntimit"), ("timit_LDC93S1", "ntimit_LDC93S2")])
def test_read_corpus_pairs_ntimit(copy_sample, monkeypatch, names):
    pattern = "train/dr1/{speaker}/{sentence}.wav"
    timit = copy_sample(pattern, directory_name=f"ldc/{names[0]}", upper=True, speakers=3)
    ntimit = copy_sample(pattern, directory_name=f"ldc/{names[1]}")
    monkeypatch.setenv("SVLIB_CORPUS", str(ntimit.parent))
    corpus = read_corpus()
    assert (len(corpus.utterances), len(corpus.left_out)) == (20, 10)
    for utterance in corpus.utterances:
        assert utterance.path.is_relative_to(timit)
        assert utterance.over_ntimit.path == ntimit / f"train/dr1/{utterance.id}.wav"
    assert not read_corpus(timit).has_ntimit


def test_read_corpus_missing(tmp_path):
    for location, remedy in [
        (tmp_path, "no recordings"),
        (tmp_path / "absent", "no such directory"),
        (tmp_path / "absent.csv", "No such file"),
        ("development", "svlib download speechocean762"),
        ("librispeech-chapters", "svlib download librispeech-test-clean"),
    ]:
        with pytest.raises(SvlibError, match=remedy):
            read_corpus(location)


def test_read_corpus_librispeech_chapters(tmp_path, monkeypatch, signal):
    durations = {
        "clean/1/1": [4.0] * 7 + [3.9] * 4,
        "clean/1/2": [4.5] * 10,
        "clean/2/1": [4.0] * 9,  # only one chapter
        "other/3/1": [4.0] * 8,
        "other/3/2": [4.0],
        "other/4/1": [4.0] * 7,  # too few to enrol
        "other/4/2": [4.0] * 2,
    }
    monkeypatch.setenv("SVLIB_DATA", str(tmp_path))
    assert not is_corpus_present("librispeech-chapters")
    for key, chapter_durations in durations.items():
        part, speaker, chapter = key.split("/")
        directory = tmp_path / f"librispeech-test-{part}" / f"test-{key}"
        directory.mkdir(parents=True)
        for index, duration in enumerate(chapter_durations):
            samples = np.resize(signal, round(duration * 16_000))
            soundfile.write(directory / f"{speaker}-{chapter}-{index:04}.wav", samples, 16_000)

    expected = []
    for chapter, total, count in [("1-1", 7, 6), ("1-2", 10, 8), ("3-1", 8, 8), ("3-2", 1, 1)]:
        names = [f"{chapter}-{index:04}" for index in range(total)]
        expected += sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())[:count]
    corpus = read_corpus("librispeech-chapters")
    assert [item.id for item in corpus.utterances] == sorted(expected)
    assert (corpus.default_protocol, is_corpus_present("librispeech-chapters")) == (
        "sessions",
        True,
    )
    actual_signal = Recording(corpus.utterances[6]).signal()
    np.testing.assert_array_equal(actual_signal, np.resize(signal, 64_000))
