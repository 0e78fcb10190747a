from itertools import product

import numpy as np
import pytest
import soundfile

from svlib.corpora import recording as recording_module
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError


@pytest.fixture
def directory(copy_sample):
    directory = copy_sample("WAVE/{s}/take {n}.WAV", beside=()) / "test"
    directory.mkdir()
    indices = list(product("01", "0123456789"))
    entries = (f"u{speaker}{take} WAVE/{speaker}/take {take}.WAV\n" for speaker, take in indices)
    (directory / "wav.scp").write_text("".join(entries))
    speakers = (f"u{speaker}{take} 00{speaker}\n" for speaker, take in indices)
    (directory / "utt2spk").write_text("".join(speakers))
    return directory


def test_read_kaldi_directory(directory, signal):
    (directory / "text").write_text("u00 SHE HAD\nu01\nu99 LOST\n")
    (directory / "spk2gender").write_text("000 F\n")
    (directory.parent / "WAVE/1/take 9.WAV").unlink()
    corpus = read_corpus(directory)
    assert (corpus.layout, corpus.speakers, corpus.sex) == ("kaldi", ["000", "001"], {"000": "f"})
    np.testing.assert_array_equal(Recording(corpus.utterances[0]).signal(), signal)
    assert [item.text for item in corpus.utterances[:3]] == ["SHE HAD", "", ""]
    assert list(corpus.left_out) == ["u19", "u99"]
    with pytest.raises(SvlibError, match="holds Kaldi directories.*test"):
        read_corpus(directory.parent)
    with pytest.raises(SvlibError, match="pattern=.* cannot apply"):
        read_corpus(directory, pattern="{speaker}/*")


def test_read_kaldi_directory_windows_text(directory):
    expected = read_corpus(directory)
    for path in directory.iterdir():
        lines = [line.replace(" ", "\t", 1) for line in path.read_text().splitlines()]
        path.write_bytes(" \r\n\r\n".join(lines).encode("utf-8-sig"))
    assert read_corpus(directory) == expected


def test_read_kaldi_directory_defers_transcript_error(directory):
    (directory / "text").write_bytes(b"u00 caf\xe9")
    assert "text: not UTF-8" in read_corpus(directory).utterances[0].text_error


@pytest.mark.parametrize(
    ("command", "audio_channel"),
    [
        ("/kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav {}", None),
        ("sph2pipe -f wav -p -c 2 {}", 1),
        ("flac -c -d -s {}", None),
        ("sox {} -t wav -r 16k -b 16 -c 1 -", None),
        ("sox -t sph {} -t wav - remix 1", 0),
        ("ffmpeg -v 8 -i {} -f wav -acodec pcm_s16le -", None),
        ("ffmpeg -nostdin -i {} -map_channel 0.0.1 -ar 16000 -f wav pipe:1", 1),
    ],
)
def test_read_kaldi_directory_conversion_pipe(directory, command, audio_channel):
    path = directory.parent / "WAVE/0/take 0.WAV"
    (directory / "wav.scp").write_text(f"u00 {command.format(repr(str(path)))} |\n")
    (utterance,) = read_corpus(directory).utterances
    assert (utterance.path, utterance.audio_channel) == (path, audio_channel)
    (utterance,) = read_corpus(directory, audio_channel=3).utterances
    assert utterance.audio_channel == (3 if audio_channel is None else audio_channel)


@pytest.mark.parametrize(
    "command",
    [
        "touch {marker}",
        "flac -cds {path}; touch {marker}",
        "flac -cds {path} | sox -t wav - -t wav -",
        "sox {path} -t wav - speed 0.9",
        "sox {path} -t wav -r 8000 -",
        "sph2pipe -t 1:2 {path}",
        "ffmpeg -ss 1 -i {path} -f wav -",
    ],
)
def test_read_kaldi_directory_refuses_other_pipes(directory, tmp_path, command):
    entry = command.format(marker=tmp_path / "marker", path="'WAVE/0/take 0.WAV'")
    (directory / "wav.scp").write_text(f"u00 {entry} |\n")
    with pytest.raises(SvlibError, match="wav.scp: u00 is a piped command"):
        read_corpus(directory)
    assert not (tmp_path / "marker").exists()


def test_read_kaldi_directory_segments(directory, signal, monkeypatch):
    for name in "ab":
        soundfile.write(directory / f"{name}.sph", np.c_[0 * signal, signal], 16_000, format="NIST")
    (directory / "wav.scp").write_text("a sph2pipe -f wav -c 2 a.sph |\nb b.sph\n")
    (directory / "segments").write_text("u00 a 0.5 1.25\nu01 a 2.00 -1\nu02 b 0 1\nu03 c 0 1\n")
    corpus = read_corpus(directory)
    assert [item.session for item in corpus.utterances] == ["a", "a", "b"]
    assert "no file '' for c" in corpus.left_out["u03"]
    recordings = [Recording(utterance) for utterance in corpus.utterances]
    expected_signals = signal[8000:20_000], signal[32_000:], signal[:16_000]
    for recording, expected in zip(recordings, expected_signals, strict=True):
        np.testing.assert_array_equal(recording.signal(), expected)

    hashed_paths = []
    monkeypatch.setattr(recording_module, "hash_file", hashed_paths.append)
    assert len({recording.content_hash for recording in recordings}) == 3
    assert [path.name for path in hashed_paths] == ["a.sph", "b.sph"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wav.scp", "u00 missing.wav", "no file 'missing.wav'"),
        ("wav.scp", "u00 a.wav\nu00 b.wav", "line 2: u00 is listed twice"),
        ("utt2spk", "", "give u00 a line"),
        ("segments", "u00 u00 0", "needs a recording, a start and an end"),
        ("segments", "u00 u00 2 1", "a later end"),
        ("segments", "u00 u00 0,5 1", "got '0,5'"),
    ],
)
def test_read_kaldi_directory_invalid_file(directory, name, text, cause):
    (directory / name).write_text(text)
    with pytest.raises(SvlibError, match=f"(?s){name}.*{cause}"):
        read_corpus(directory)
