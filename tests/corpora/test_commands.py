import wave

import numpy as np
import pytest

from svlib import SvlibError, load_audio
from svlib.corpora.commands import WORD_LENGTH, cut_word, read_command_utterances


@pytest.fixture
def source_directory(tmp_path):
    """Write constant clips, each with its own level. The speaker ``few`` lacks one."""
    for speaker, clip_count in (("first", 31), ("second", 30), ("few", 29)):
        for index in range(clip_count):
            path = tmp_path / "speech-commands" / f"word{index}" / f"{speaker}_nohash_0.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            with wave.open(str(path), "wb") as clip:
                clip.setparams((1, 2, 16_000, 0, "NONE", ""))
                clip.writeframes(np.full(16_000, 100 + index, "<i2").tobytes())
    return tmp_path / "speech-commands"


def test_read_command_utterances_disjoint_halves_and_clips(source_directory):
    halves = [
        read_command_utterances(source_directory, half, speaker_count=1)
        for half in ("test", "development")
    ]
    assert sorted(corpus.speakers for corpus in halves) == [["first"], ["second"]]
    for corpus in halves:
        words = [word for utterance in corpus.utterances for word in utterance.text.split()]
        assert (len(corpus.utterances), len(set(words))) == (10, 30)
        signal = np.concatenate([load_audio(utterance.path) for utterance in corpus.utterances])
        levels = signal[WORD_LENGTH // 2 :: WORD_LENGTH] * 2**15
        assert levels.tolist() == [100 + int(word.removeprefix("word")) for word in words]


def test_read_command_utterances_incomplete_corpus(source_directory):
    with pytest.raises(SvlibError, match="1260 speakers with 30 clips are needed, found 2"):
        read_command_utterances(source_directory, "test")
    for path in source_directory.glob("*/*.wav"):
        path.write_bytes(b"RIFF")
    with pytest.raises(SvlibError, match=r"nohash_0.wav: damaged"):
        read_command_utterances(source_directory, "test", speaker_count=1)


def test_cut_word_keeps_loudest_window():
    clip = np.full(16_000, 0.01, np.float32)
    clip[5000 : 5000 + WORD_LENGTH] = 0.5
    word = cut_word(clip)
    assert len(word) == WORD_LENGTH and word[0] == word[-1] == 0
    np.testing.assert_array_equal(word[80:-80], 0.5)
    assert len(cut_word(clip[:3000])) == 3000
