"""Corpora by name or by path, and the environment variables that locate them."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import platformdirs

from svlib.audio import Seconds
from svlib.cache import cached
from svlib.corpora.commands import read_command_utterances
from svlib.corpora.corpus import (
    Corpus,
    Utterance,
    group_utterances,
    sort_utterances,
    summarise_left_out,
)
from svlib.corpora.kaldi import read_kaldi_directory
from svlib.corpora.layouts import detect_layout, get_stem_path
from svlib.corpora.manifest import read_manifest
from svlib.corpora.trees import read_tree
from svlib.decoding import AudioFile, read_header
from svlib.errors import SvlibError, check_choice, check_range
from svlib.files import PathLike, hash_bytes


class OpenCorpus(NamedTuple):
    """A named corpus in the data directory."""

    directories: dict[str, str]  # the download that holds each part: its directory
    default_protocol: str | None = None
    is_chapter_set: bool = False  # whether _select_chapter_set reduces it
    command_half: str | None = None  # the half of Speech Commands whose words are joined


def _list_librispeech_parts(half: str) -> dict[str, str]:
    names = (f"librispeech-{half}-clean", f"librispeech-{half}-other")
    return {name: name for name in names}


SAMPLE = Path(__file__).parents[1] / "data" / "timit"
_SPEECH_COMMANDS = {"speech-commands": "speech-commands"}
OPEN_CORPORA = {
    "development": OpenCorpus({"speechocean762": "speechocean762/train"}, "rotate"),
    "test": OpenCorpus({"speechocean762": "speechocean762/test"}, "rotate"),
    "librispeech": OpenCorpus({"librispeech": "librispeech/test-clean"}, "sessions"),
    "background": OpenCorpus({"background": "librispeech/background"}, "rotate"),
    "harper-valley": OpenCorpus({"harper-valley": "harper-valley"}, "sessions"),
    "harper-valley-calls": OpenCorpus({"harper-valley-calls": "harper-valley-calls"}),
    "speech-commands": OpenCorpus(_SPEECH_COMMANDS),
    **{
        f"speech-commands-{half}": OpenCorpus(_SPEECH_COMMANDS, "rotate", command_half=half)
        for half in ("test", "development")
    },
    "speechocean762-train": OpenCorpus({"speechocean762-full": "speechocean762-full/train"}),
    "speechocean762-test": OpenCorpus({"speechocean762-full": "speechocean762-full/test"}),
    "librispeech-dev": OpenCorpus(_list_librispeech_parts("dev")),
    "librispeech-chapters": OpenCorpus(_list_librispeech_parts("test"), "sessions", True),
    "librispeech-chapters-dev": OpenCorpus(_list_librispeech_parts("dev"), "sessions", True),
}
DOWNLOAD_NAMES = (
    *dict.fromkeys(name for corpus in OPEN_CORPORA.values() for name in corpus.directories),
    "room-responses",
    "esc-10",
)
TIMIT_SET_SIZES = {"m": 67, "f": 33}  # the thesis's two sets both have two men to each woman
CHAPTER_SET_DURATION: Seconds = 4.0
CHAPTER_SET_COUNTS = (8, 6)  # utterances from the largest chapter, and from each other one


def get_data_directory() -> Path:
    """Return ``SVLIB_DATA``, or else ``svlib`` in the user's data directory."""
    return Path(os.environ.get("SVLIB_DATA") or platformdirs.user_data_dir("svlib")).expanduser()


def is_corpus_present(name: str) -> bool:
    """Return whether ``name`` is the sample, or an open corpus that has been downloaded."""
    check_choice("name", name, ("sample", *OPEN_CORPORA))
    directories = () if name == "sample" else OPEN_CORPORA[name].directories.values()
    return all((get_data_directory() / directory).is_dir() for directory in directories)


def read_corpus(
    where: PathLike | None = None,
    *,
    speakers: str = "",
    pattern: str | None = None,
    audio_channel: int | None = None,
) -> Corpus:
    """Read a corpus's file names, transcripts and metadata. No audio is decoded.

    Parameters
    ----------
    where
        A directory in any layout; a CSV manifest; ``"sample"``; or the name of an open corpus in
        the data directory, such as ``"development"``, ``"test"``, ``"librispeech"`` or
        ``"harper-valley"``. A directory that holds ``TIMIT`` and ``NTIMIT`` side by side gives
        TIMIT with its real telephone recordings. The default is ``SVLIB_CORPUS``, or the sample.
    speakers
        For full TIMIT: ``"test"`` (the default), ``"development"`` or ``"all"``.
    pattern
        How the end of each path names the speaker, such as ``"*_{speaker}_*.wav"`` or
        ``"{session}/{speaker}/*"``. It may also hold ``{text}``.
    audio_channel
        The channel to read, counted from 0, wherever the corpus does not name one.

    Examples
    --------
    >>> read_corpus("sample")
    TIMIT sample: 16 speakers, 160 utterances
    """
    where = where or os.environ.get("SVLIB_CORPUS") or "sample"
    if where == "sample":
        corpus = replace(_read_path(SAMPLE, pattern), name="TIMIT sample")
    elif isinstance(where, str) and where in OPEN_CORPORA:
        if pattern:
            raise SvlibError(f"{where} names its speakers, so pattern={pattern!r} cannot apply.")
        corpus = _read_open_corpus(where)
    else:
        corpus = _read_with_ntimit(Path(where).expanduser(), pattern)
    if audio_channel is not None:
        check_range("audio_channel", audio_channel, 0, 255, integer=True)
        utterances = tuple(
            replace(item, audio_channel=audio_channel) if item.audio_channel is None else item
            for item in corpus.utterances
        )
        corpus = replace(corpus, utterances=utterances)
    is_large = len(corpus.speakers) >= 2 * sum(TIMIT_SET_SIZES.values())
    speakers = speakers or ("test" if corpus.layout == "timit" and is_large else "all")
    check_choice("speakers", speakers, ("development", "test", "all"))
    return corpus if speakers == "all" else _select_timit_set(corpus, speakers)


def _read_path(path: Path, pattern: str | None) -> Corpus:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve would rename a linked directory)
    is_manifest = path.suffix.lower() in (".csv", ".tsv") and not path.is_dir()
    if pattern:
        if is_manifest or (path / "wav.scp").exists():
            raise SvlibError(f"{path} lists its speakers, so pattern={pattern!r} cannot apply.")
        corpus = read_tree(path, pattern)
    elif is_manifest:
        corpus = read_manifest(path)
    elif (path / "wav.scp").exists():
        corpus = read_kaldi_directory(path)
    elif parts := sorted(str(listing.parent) for listing in path.glob("*/wav.scp")):
        raise SvlibError(f"{path} holds Kaldi directories. Give one: {', '.join(parts)}")
    else:
        corpus = read_tree(path)
    is_listed = corpus.layout in ("kaldi", "manifest")
    if not corpus.utterances:
        remedy = (
            "Give each speaker a subdirectory of audio files, or name the speaker in each path "
            "with a pattern (--pattern), such as '*_{speaker}_*.wav'."
        )
        if is_listed:
            remedy = "List at least one file that exists."
        raise SvlibError(f"{path}: no recordings. {remedy}{summarise_left_out(corpus.left_out)}")
    if is_listed:
        stem_paths = [get_stem_path(utterance.path) for utterance in corpus.utterances]
        if detect_layout(stem_paths) == "timit":
            return replace(corpus, default_protocol="thesis")
    return corpus


def _read_open_corpus(name: str) -> Corpus:
    entry = OPEN_CORPORA[name]
    parts = []
    for download_name, directory_name in entry.directories.items():
        directory = get_data_directory() / directory_name
        if not directory.is_dir():
            raise SvlibError(
                f"{directory} is missing. Run `svlib download {download_name}`, "
                "or set SVLIB_DATA to the directory that holds it."
            )
        if entry.command_half:
            corpus = read_command_utterances(directory, entry.command_half)
            return replace(corpus, default_protocol=entry.default_protocol)
        parts.append(_read_path(directory, None))
    corpus = replace(
        parts[0],
        name=directory_name if len(parts) == 1 else name,
        utterances=sort_utterances(item for part in parts for item in part.utterances),
        left_out={key: reason for part in parts for key, reason in part.left_out.items()},
        sex={speaker: sex for part in parts for speaker, sex in part.sex.items()},
        default_protocol=entry.default_protocol,
    )
    return _select_chapter_set(corpus) if entry.is_chapter_set else corpus


def _select_chapter_set(corpus: Corpus) -> Corpus:
    """Keep a few utterances of each chapter, chosen by a hash of the id and cut to one length."""
    files = [(str(item.path), item.path.stat().st_size) for item in corpus.utterances]
    candidates = [
        replace(utterance, text="", time_range=(0.0, CHAPTER_SET_DURATION))
        for utterance, duration in zip(corpus.utterances, _read_durations(files), strict=True)
        if duration >= CHAPTER_SET_DURATION
    ]
    enrolment_count, test_count = CHAPTER_SET_COUNTS
    selected: list[Utterance] = []
    for utterances in group_utterances(candidates, "speaker").values():
        chapters = sorted(group_utterances(utterances, "session").values(), key=len, reverse=True)
        if len(chapters) > 1 and len(chapters[0]) >= enrolment_count:
            for index, chapter in enumerate(chapters):
                chapter.sort(key=lambda utterance: hash_bytes(utterance.id.encode()))
                selected += chapter[: test_count if index else enrolment_count]
    return replace(corpus, utterances=sort_utterances(selected))


@cached
def _read_durations(paths_and_sizes: list[tuple[str, int]]) -> list[Seconds]:
    return [read_header(AudioFile(Path(path))).duration for path, _ in paths_and_sizes]


def _select_timit_set(corpus: Corpus, set_name: str) -> Corpus:
    """Return one of two fixed, disjoint sets of 100 TIMIT speakers.

    The thesis does not list its speakers, so a hash of each name assigns them.
    """
    selected = []
    for sex, count in TIMIT_SET_SIZES.items():
        names = [name for name in corpus.speakers if corpus.sex.get(name) == sex]
        if corpus.layout != "timit" or len(names) < 2 * count:
            raise SvlibError(
                f"{corpus.name} is not full TIMIT, so it has no {set_name} set. Use speakers='all'."
            )
        names.sort(key=lambda name: hash_bytes(name.encode()))
        selected += names[:count] if set_name == "development" else names[count : 2 * count]
    return corpus.only(selected, f"{corpus.name}, {len(selected)} {set_name} speakers")


def _read_with_ntimit(path: Path, pattern: str | None) -> Corpus:
    """Read ``path``; if it holds TIMIT and NTIMIT, pair each sentence with its telephone copy."""
    directories = {re.sub(r"[-_]ldc\w+$", "", item.name.lower()): item for item in path.glob("*/")}
    if not {"timit", "ntimit"} <= directories.keys():
        return _read_path(path, pattern)
    clean = _read_path(directories["timit"], pattern)
    copies = {item.id: item for item in _read_path(directories["ntimit"], pattern).utterances}
    paired = tuple(
        replace(item, over_ntimit=copies[item.id]) for item in clean.utterances if item.id in copies
    )
    if not paired:
        raise SvlibError(f"{path}: TIMIT and NTIMIT share no sentence. Check the two directories.")
    unpaired = sorted(copies.keys() ^ {utterance.id for utterance in clean.utterances})
    left_out = clean.left_out | dict.fromkeys(unpaired, "not in both TIMIT and NTIMIT")
    return replace(clean, name="TIMIT", utterances=paired, left_out=left_out)
