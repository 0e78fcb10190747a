import re
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile

from svlib.audio import load_audio
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.recording import Recording
from svlib.corpora.trees import read_voices
from svlib.errors import SvlibError


def list_contents(corpus):
    return [
        (item.id, item.speaker, item.text, item.label_path.read_text())
        for item in corpus.utterances
    ]


@pytest.mark.parametrize(
    ("pattern", "upper", "container"),
    [
        ("train/dr1/{speaker}/{sentence}.wav", True, "NIST"),
        ("train/dr1/{speaker}/{sentence}.wav", False, "WAV"),
        ("timit_LDC93S1/data/test/dr2/{speaker}/{sentence}.sph", False, "NIST"),
        ("train/dr1/{speaker}/{sentence}.flac", True, "FLAC"),
        ("dr1-{speaker}/{sentence}.wav", False, "WAV"),
    ],
)
def test_read_tree_timit(copy_sample, sample, signal, pattern, upper, container):
    corpus = read_corpus(copy_sample(pattern, upper=upper))
    assert (corpus.layout, corpus.sex) == ("timit", {"faem0": "f", "falk0": "f"})
    assert list_contents(corpus) == list_contents(sample)[:20]
    first = corpus.utterances[0]
    assert first.id == "faem0/sa1"
    assert first.text == "She had your dark suit in greasy wash water all year."
    soundfile.write(first.path, signal, 16_000, "PCM_16", format=container)
    np.testing.assert_array_equal(Recording(first).signal(), signal)
    assert Recording(first).labels().source == "corpus"


@pytest.mark.parametrize(("upper", "suffix"), [(True, ".WAV.wav"), (False, ".sph")])
def test_read_tree_same_stem_is_one_utterance(copy_sample, sample, upper, suffix):
    root = copy_sample("train/dr1/{speaker}/{sentence}.wav", upper=upper)
    for utterance in read_corpus(root).utterances:
        shutil.copy(utterance.path, utterance.path.with_suffix(suffix))
    corpus = read_corpus(root)
    assert list_contents(corpus) == list_contents(sample)[:20]
    assert len(corpus.left_out) == 20


@pytest.mark.parametrize(
    ("name", "transcript_name", "transcript", "table_name"),
    [
        ("1{s}-{n}-0000", "10-1.trans.txt", "10-1-0000 SOME WORDS", "SPEAKERS.TXT"),
        (
            "1{s}_{n}_000000_000000",
            "10_1_000000_000000.normalized.txt",
            "SOME WORDS",
            "SPEAKERS.txt",
        ),
    ],
    ids=["LibriSpeech", "LibriTTS"],
)
def test_read_tree_librispeech(copy_sample, name, transcript_name, transcript, table_name):
    root = copy_sample(f"test-clean/1{{s}}/{{n}}/{name}.flac", beside=())
    (root / "test-clean/10/1" / transcript_name).write_text(transcript)
    (root / table_name).write_text(";ID |SEX\n10  | F | test | 1 | |A|B\n11 | M |\n12 | M |\n")
    for corpus in map(read_corpus, (root, root / "test-clean")):
        assert (corpus.layout, corpus.sex) == ("librispeech", {"10": "f", "11": "m"})
        first_two = [(item.speaker, item.session, item.text) for item in corpus.utterances[:2]]
        assert first_two == [("10", "0", ""), ("10", "1", "SOME WORDS")]


def test_read_tree_voxceleb_from_any_ancestor(copy_sample):
    root = copy_sample("dev/wav/id1000{s}/Ab-{n}/00001.wav", beside=())
    (root / "test/wav").mkdir(parents=True)
    (root / "dev/wav/id10001").rename(root / "test/wav/id10001")
    corpus = read_corpus(root)
    assert (corpus.speakers, len(corpus.utterances)) == (["id10000", "id10001"], 20)
    assert (corpus.utterances[1].id, corpus.utterances[1].session) == ("id10000/Ab-1/00001", "Ab-1")


def test_read_tree_speech_commands(copy_sample):
    corpus = read_corpus(copy_sample("yes/00176a8{s}_nohash_{n}.wav", beside=()))
    assert corpus.speakers == ["00176a80", "00176a81"]
    assert {(item.session, item.text) for item in corpus.utterances} == {("", "yes")}


@pytest.mark.parametrize(
    ("directories", "suggestion"),
    [
        (["train/{s}", "test/{s}"], "test"),
        (["dev/wav/{s}/day", "test/wav/{s}/day"], "dev/wav"),
        (["an4_clstk/{s}", "an4test_clstk/{s}"], "an4test_clstk"),
        (["wav/{s}"], "wav"),
        (["north/{s}/day", "south/{s}/day"], "north"),
    ],
)
def test_read_tree_root_above_speakers(copy_sample, directories, suggestion):
    for directory in directories:
        root = copy_sample(f"{directory}/{{n}}.flac", beside=())
    with pytest.raises(SvlibError, match=f"such as {re.escape(str(root / suggestion))}[ ,]"):
        read_corpus(root)
    assert read_corpus(root / suggestion).speakers == ["0", "1"]


def test_read_tree_speaker_named_like_partition(copy_sample):
    root = copy_sample("{s}/monday/{n}.flac", speakers=3, beside=())
    (root / "0").rename(root / "Dev")
    assert read_corpus(root).speakers == ["1", "2", "Dev"]


@pytest.mark.parametrize(
    ("layout", "pattern", "session"),
    [
        ("{n}_0{s}_7.flac", "*_{speaker}_*.wav", ""),
        ("take (a+b) {n}.0{s}.flac", "take (a+b) {session}.{speaker}.*", "0"),
        ("train/monday/0{s}/{n}.flac", "{session}/{speaker}/*", "monday"),
    ],
)
def test_read_tree_pattern(copy_sample, utterance, layout, pattern, session):
    root = copy_sample(layout, beside=(".txt",))
    corpus = read_corpus(root, pattern=pattern)
    assert [item.speaker for item in corpus.utterances] == ["00"] * 10 + ["01"] * 10
    assert (corpus.utterances[0].session, corpus.utterances[0].text) == (session, utterance.text)
    with pytest.raises(SvlibError, match="--pattern"):
        read_corpus(root)


def test_read_tree_invalid_pattern(copy_sample):
    root = copy_sample("{s}_{n}.flac", beside=())
    for pattern in ("*.wav", "{speaker}_{speaker}", "{speaker}_{take}"):
        with pytest.raises(SvlibError, match="pattern must hold {speaker} once"):
            read_corpus(root, pattern=pattern)
    with pytest.raises(SvlibError, match="(?s)0_0.flac: does not match.*and 15 more"):
        read_corpus(root, pattern="{speaker}-*")


def test_read_tree_transcripts_and_other_label_formats(copy_sample):
    root = copy_sample("person {s}/monday/take.{n}.flac", beside=())
    files = {
        "take.0.txt": "One\r\n\r\ntwo".encode("utf-8-sig"),
        "take.1.LAB": b"three",
        "take.2.lab": b"0 2500000 sil\n2500000 5000000 sh\n",
        "take.3.txt": b"0.000000\t0.250000\tsil\n0.250000\t0.500000\tsh\n",
        "take.4.TextGrid": b'File type = "ooTextFile"',
        "take.5.txt": "café".encode("latin-1"),
    }
    for name, content in files.items():
        (root / "person 0/monday" / name).write_bytes(content)
    corpus = read_corpus(root)
    assert corpus.speakers == ["person 0", "person 1"]
    assert {item.session for item in corpus.utterances} == {"monday"}
    assert [item.text for item in corpus.utterances[:6]] == ["One two", "three", "", "", "", ""]
    assert list(corpus.left_out) == [f"person 0/monday/{name}" for name in list(files)[2:5]]
    assert "take.5.txt: not UTF-8" in corpus.utterances[5].text_error


def test_read_tree_unicode_names_and_hidden_files(copy_sample, signal):
    root = copy_sample("{s}/prise n°{n}.flac", beside=())
    (root / "0").rename(root / unicodedata.normalize("NFD", "Zoë B"))
    (root / "1").rename(root / "李明")
    for name in (".DS_Store", "李明/._prise.flac", "李明/Thumbs.db", "__MACOSX/a.wav"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(b"\xff\x00")
    corpus = read_corpus(root)
    assert (corpus.speakers, len(corpus.utterances), corpus.left_out) == (["Zoë B", "李明"], 20, {})
    np.testing.assert_array_equal(load_audio(corpus.utterances[0].path), signal)


def test_read_tree_symbolic_links(copy_sample, tmp_path):
    root = copy_sample("{s}/{n}.flac", beside=())
    (root / "1").rename(tmp_path / "elsewhere")
    links = {"1": tmp_path / "elsewhere", "0/root": root, "0/parent": tmp_path, "+": root / "0"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    (root / "1/self").symlink_to(root / "1")
    expected = [f"{speaker}/{index}" for speaker in range(2) for index in range(10)]
    assert [item.id for item in read_corpus(root).utterances] == expected


def test_read_tree_names_empty_speakers_and_stray_files(copy_sample, utterance):
    root = copy_sample("{s}/{n}.flac")
    (root / "nobody").mkdir()
    shutil.copy(utterance.path, root / "stray.flac")
    assert set(read_corpus(root).left_out) == {"nobody", "stray.flac"}


def test_read_voices_never_raises_for_a_file(copy_sample):
    root = copy_sample()
    for name in ("test/a.wav", "train/a.wav", "faem0/added.wav", "falk0/sa1.txt", "a.trans.txt"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(b"\xff")
    (root / "nobody").mkdir()
    counts = {speaker: len(utterances) for speaker, utterances in read_voices(root).items()}
    assert counts == {"faem0": 11, "falk0": 10, "test": 1, "train": 1, "nobody": 0}
