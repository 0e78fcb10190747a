"""The data of the shipped encoder, and what is held out from it. PyTorch is optional here."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from svlib.corpora.catalogue import get_data_directory, read_corpus
from svlib.corpora.corpus import Corpus, Utterance, group_utterances, sort_utterances
from svlib.errors import SvlibError
from svlib.files import PathLike

_MAX_WORD_COUNT = 45  # of one Speech Commands speaker
_MIN_HELD_OUT_WORD_COUNT = 30
_HELD_OUT_FRACTION = 0.25  # of the rooms and the noises


def train_shipped_encoder(output_path: PathLike, **arguments: Any) -> None:
    """Call :func:`train_encoder` with the shipped encoder's data and further ``arguments``."""
    from svlib.training.loop import train_encoder

    data_directory = get_data_directory()
    corpora = read_training_corpora()
    sources = {
        "room_directory": _list_training_files(data_directory / "room-responses"),
        "noise_directory": _list_training_files(data_directory / "esc-10")
        + _list_files(data_directory / "speech-commands" / "_background_noise_"),
    }
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, paths in sources.items():
            arguments[name] = Path(temporary_directory, name)
            arguments[name].mkdir()
            for path in paths:
                shutil.copy(path, arguments[name])
        train_encoder(corpora, output_path, **arguments)


def read_training_corpora() -> list[Corpus]:
    """Read the shipped encoder's speech from the data directory, without held-out speakers.

    In each group, the speakers whose names have the smallest SHA-256 digests are held out: 100 of
    Speech Commands with 30 words or more, 15 each of LibriSpeech dev-clean and dev-other with two
    chapters or more, and 25 of speechocean762's training half.
    """
    commands = read_corpus("speech-commands")
    words_by_speaker = commands.by_speaker()
    candidates = [
        name for name, words in words_by_speaker.items() if len(words) >= _MIN_HELD_OUT_WORD_COUNT
    ]
    kept_words = [
        word
        for words in words_by_speaker.values()
        for word in sorted(words, key=_hash_word)[:_MAX_WORD_COUNT]
    ]
    commands = replace(commands, utterances=sort_utterances(kept_words))

    chapters = read_corpus("librispeech-dev")
    candidates_by_part: dict[str, list[str]] = {}
    for speaker, utterances in chapters.by_speaker().items():
        if len(group_utterances(utterances, "session")) > 1:
            candidates_by_part.setdefault(utterances[0].path.parents[2].name, []).append(speaker)

    learners = read_corpus("speechocean762-train")
    return [
        _exclude_speakers(commands, [candidates], 100),
        _exclude_speakers(chapters, candidates_by_part.values(), 15),
        read_corpus("background"),
        _exclude_speakers(learners, [learners.speakers], 25),
    ]


def list_held_out_files(directory: PathLike) -> list[Path]:
    """List the files of the ``room-responses`` or ``esc-10`` download that training never uses.

    Whole buildings (subdirectories) and whole source recordings of clips are held out, in the
    order of the SHA-256 digests of their names, until they make up about a quarter.
    """
    root = Path(directory)
    paths = _list_files(root)
    if all(path.parent == root for path in paths):  # clips are named FOLD-SOURCE-TAKE-CLASS
        sources = {path: path.stem.partition("-")[2].partition("-")[0] for path in paths}
        names = sorted(set(sources.values()), key=_hash_name)
        held_out_names = names[: int(_HELD_OUT_FRACTION * len(names))]
        return [path for path in paths if sources[path] in held_out_names]
    buildings = {path: path.parent.relative_to(root).as_posix() for path in paths}
    held_out: list[Path] = []
    for building in sorted(set(buildings.values()), key=_hash_name):
        if len(held_out) < int(_HELD_OUT_FRACTION * len(paths)):
            held_out += [path for path in paths if buildings[path] == building]
    return sorted(held_out)


def _list_training_files(directory: Path) -> list[Path]:
    return sorted(set(_list_files(directory)) - set(list_held_out_files(directory)))


def _list_files(directory: Path) -> list[Path]:
    if paths := sorted(directory.rglob("*.wav")):
        return paths
    raise SvlibError(f"{directory}: no WAV files. Fetch them with `svlib download`.")


def _exclude_speakers(corpus: Corpus, groups: Iterable[list[str]], count: int) -> Corpus:
    held_out = {name for group in groups for name in sorted(group, key=_hash_name)[:count]}
    return corpus.only(set(corpus.speakers) - held_out, corpus.name)


def _hash_word(utterance: Utterance) -> str:
    return _hash_name(f"{utterance.path.parent.name}/{utterance.path.name}")


def _hash_name(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
