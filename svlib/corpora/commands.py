"""Speech Commands as a corpus of NTIMIT's shape: 630 speakers, ten utterances each.

An utterance is three words, each cut from its one-second clip so that, like a read sentence, it
is mostly speech. Unlike NTIMIT, each speaker has their own microphone and room, an utterance lasts
1.5 s and not 3 s, and the vocabulary has only 30 words.
"""

import wave
from collections import defaultdict
from pathlib import Path

import numpy as np

from svlib.audio import SAMPLE_RATE, Signal, as_signal
from svlib.corpora.corpus import Corpus, Utterance
from svlib.errors import SvlibError, check_choice
from svlib.files import hash_bytes, write_atomically

HALVES = ("test", "development")
SPEAKER_COUNT = 630
UTTERANCE_COUNT = 10
WORD_COUNT = 3
WORD_LENGTH = SAMPLE_RATE // 2  # samples
_FADE_LENGTH = SAMPLE_RATE // 200  # samples, so that no join clicks


def read_command_utterances(
    source_directory: Path, half: str, *, speaker_count: int = SPEAKER_COUNT
) -> Corpus:
    """Join the words of Speech Commands v0.01 into utterances, by a fixed rule.

    Speakers with 30 clips or more are ordered by the hash of their name. The first
    ``speaker_count`` are the test half, and the next as many the development half. A speaker's
    first 30 clips, by the hash of ``WORD/FILE``, are cut by :func:`cut_word` and joined in threes.

    Parameters
    ----------
    source_directory : the corpus as published. The joined files are written once, beside it.
    half : ``"test"`` or ``"development"``
    """
    check_choice("half", half, HALVES)
    clips_by_speaker: defaultdict[str, list[str]] = defaultdict(list)
    for path in source_directory.glob("*/*_nohash_*.wav"):
        clips_by_speaker[path.name.partition("_")[0]].append(f"{path.parent.name}/{path.name}")
    clip_count = UTTERANCE_COUNT * WORD_COUNT
    eligible = [name for name, clips in clips_by_speaker.items() if len(clips) >= clip_count]
    if len(eligible) < len(HALVES) * speaker_count:
        raise SvlibError(
            f"{source_directory}: {len(HALVES) * speaker_count} speakers with {clip_count} clips "
            f"are needed, found {len(eligible)}. Run `svlib download speech-commands`."
        )
    first_index = HALVES.index(half) * speaker_count
    speakers = sorted(eligible, key=_hash_name)[first_index : first_index + speaker_count]
    output_directory = source_directory.with_name(f"{source_directory.name}-utterances")
    utterances = []
    for speaker in sorted(speakers):
        ordered_clips = sorted(clips_by_speaker[speaker], key=_hash_name)
        for index in range(UTTERANCE_COUNT):
            clips = ordered_clips[index * WORD_COUNT : (index + 1) * WORD_COUNT]
            # The file name identifies the clips, so a file joined from others is never reused.
            path = output_directory / speaker / f"{_hash_name(' '.join(clips))}.wav"
            if not path.exists():
                _join_words([source_directory / clip for clip in clips], path)
            text = " ".join(clip.partition("/")[0] for clip in clips)
            utterances.append(Utterance(f"{speaker}/{index}", speaker, path, text=text))
    return Corpus(f"speech-commands/{half}", "folders", tuple(utterances))


def cut_word(clip: Signal) -> Signal:
    """Return the ``WORD_LENGTH`` samples of ``clip`` with the most energy, faded at both ends."""
    length = min(WORD_LENGTH, len(clip))
    cumulative_energy = np.append(0, np.cumsum(np.square(clip, dtype=float)))
    start = int(np.argmax(cumulative_energy[length:] - cumulative_energy[:-length]))
    edge_distances = np.minimum(np.arange(length), np.arange(length)[::-1])
    return clip[start : start + length] * np.minimum(edge_distances / _FADE_LENGTH, 1)


def _hash_name(name: str) -> str:
    return hash_bytes(name.encode())


def _read_clip(path: Path) -> Signal:
    """Read the corpus's one format. Opening 37,800 clips with a general decoder takes minutes."""
    try:
        with wave.open(str(path)) as clip:
            if clip.getparams()[:3] != (1, 2, SAMPLE_RATE):
                raise wave.Error("not 16-bit mono at 16 kHz")
            return as_signal(np.frombuffer(clip.readframes(clip.getnframes()), "<i2"), str(path))
    except (wave.Error, EOFError, ValueError) as error:
        raise SvlibError(
            f"{path}: damaged ({error!r}). Run `svlib download speech-commands` again."
        ) from error


def _join_words(clip_paths: list[Path], output_path: Path) -> None:
    samples = np.concatenate([cut_word(_read_clip(path)) for path in clip_paths])
    codes = np.clip(np.round(samples * 2**15), -(2**15), 2**15 - 1).astype("<i2")
    with write_atomically(output_path) as path, wave.open(str(path), "wb") as output:
        output.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        output.writeframes(codes.tobytes())
