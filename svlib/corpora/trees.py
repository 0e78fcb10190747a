"""The reader for directory trees: TIMIT, LibriSpeech, VoxCeleb, or a directory per speaker."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from svlib.corpora.corpus import Corpus, Utterance, sort_utterances
from svlib.corpora.layouts import (
    AUDIO_SUFFIXES,
    PUBLISHED_LAYOUTS,
    check_speaker_directories,
    detect_layout,
    get_stem_path,
    normalise_name,
    parse_librispeech_name,
    translate_pattern,
)
from svlib.corpora.text import read_lines, read_table, read_transcript
from svlib.errors import SvlibError
from svlib.files import PathLike

_NO_RECORDINGS = "no recordings"
_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".normalized.txt")
_UNUSED_LABELS = "unused: phone labels must be in TIMIT's .phn format"


def read_voices(directory: PathLike) -> dict[str, list[Utterance]]:
    """Return each speaker's utterances in a voices directory; an empty subdirectory has none.

    No audio is decoded, and no file's content raises an error.
    """
    corpus = read_tree(Path(directory).expanduser(), is_strict=False)
    empty_names = [name for name, reason in corpus.left_out.items() if reason == _NO_RECORDINGS]
    return corpus.by_speaker() | {name: [] for name in empty_names if name not in corpus.speakers}


def read_tree(root: Path, pattern: str | None = None, *, is_strict: bool = True) -> Corpus:
    """Read the audio files under ``root``, with the transcripts and labels beside them.

    Parameters
    ----------
    pattern
        Where a path names its speaker. By default the layout is detected from the paths.
    is_strict
        If false, every subdirectory of ``root`` may be a speaker, whatever its name and depth.
    """
    if not root.is_dir():
        raise SvlibError(f"{root}: no such directory. Give the directory that holds the speakers.")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolve would rename a linked directory)
    left_out: dict[str, str] = {}
    paths = list(_walk_files(root, left_out))
    audio_paths = _select_audio_files(root, paths, left_out)
    root_length = len(normalise_name(root.as_posix()).rstrip("/"))
    layout = "pattern" if pattern else detect_layout(list(audio_paths))
    if layout == "folders" and is_strict:
        check_speaker_directories(root, (stem[root_length + 1 :] for stem in audio_paths))

    utterances: dict[str, Utterance] = {}
    expression = translate_pattern(pattern) if pattern else None
    for stem_path, path in audio_paths.items():
        relative_stem = stem_path[root_length + 1 :]
        if expression:
            utterance = _match_path(path, stem_path, expression, "")
            utterance = utterance and replace(utterance, id=relative_stem)
        elif layout == "folders":
            utterance = _parse_speaker_directory(path, relative_stem)
        else:
            matched_text = stem_path.lower() if layout == "timit" else stem_path
            utterance = _match_path(path, matched_text, *PUBLISHED_LAYOUTS[layout])
        if utterance is None and not is_strict:
            utterance = _parse_speaker_directory(path, relative_stem)
        if utterance is None:
            reason = f"does not match {pattern!r}" if pattern else "not in a speaker's directory"
            left_out[path.relative_to(root).as_posix()] = reason
        elif utterances.setdefault(utterance.id, utterance).path != path and is_strict:
            raise SvlibError(
                f"{path} and {utterances[utterance.id].path} are both {utterance.id}. "
                "Give the directory of one corpus."
            )

    annotated = sort_utterances(_attach_text(root, list(utterances.values()), paths, left_out))
    speakers = sorted({utterance.speaker for utterance in annotated})
    if layout == "folders" or not is_strict:
        names = {normalise_name(path.name) for path in root.glob("*/") if _is_visible(path.name)}
        for name in names - {stem[root_length + 1 :].partition("/")[0] for stem in audio_paths}:
            left_out.setdefault(name, _NO_RECORDINGS)
    left_out = dict(sorted(left_out.items()))
    return Corpus(root.name, layout, annotated, left_out, _read_sexes(root, layout, speakers))


def _walk_files(root: Path, left_out: dict[str, str]) -> Iterator[Path]:
    """Yield the visible files under ``root``, entering no directory twice."""

    def record_error(error: OSError) -> None:
        left_out[os.path.relpath(error.filename, root)] = f"cannot be listed: {error.strerror}"

    real_root = root.resolve()
    visited = {real_root, *real_root.parents}
    for parent, directory_names, file_names in os.walk(root, True, record_error, followlinks=True):
        entered_names = []
        for name in sorted(filter(_is_visible, directory_names)):
            directory = Path(parent, name)
            target = directory.resolve()
            is_alias = directory.is_symlink() and target.is_relative_to(real_root)
            if not is_alias and target not in visited:
                visited.add(target)
                entered_names.append(name)
        directory_names[:] = entered_names
        yield from (Path(parent, name) for name in sorted(filter(_is_visible, file_names)))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _select_audio_files(root: Path, paths: list[Path], left_out: dict[str, str]) -> dict[str, Path]:
    """Return one audio file for each stem path."""
    candidates = [path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES]
    candidates.sort(key=lambda path: (AUDIO_SUFFIXES.index(path.suffix.lower()), len(path.name)))
    selected: dict[str, tuple[str, Path]] = {}
    for path in candidates:
        stem_path = get_stem_path(path)
        _, preferred = selected.setdefault(stem_path.casefold(), (stem_path, path))
        if preferred is not path:
            left_out[path.relative_to(root).as_posix()] = f"has the same stem as {preferred.name}"
    return dict(selected.values())


def _match_path(path: Path, stem_path: str, expression: str, id_template: str) -> Utterance | None:
    match = re.search(expression, stem_path)
    if match is None:
        return None
    fields = {"session": "", "text": ""} | match.groupdict()
    utterance_id = id_template.format_map(fields)
    return Utterance(utterance_id, fields["speaker"], path, fields["session"], fields["text"])


def _parse_speaker_directory(path: Path, relative_stem: str) -> Utterance | None:
    *directories, _ = relative_stem.split("/")
    if not directories:
        return None
    _, chapter = parse_librispeech_name(path) or ("", "")
    session = directories[1] if len(directories) > 1 else chapter
    return Utterance(relative_stem, directories[0], path, session)


def _attach_text(
    root: Path, utterances: list[Utterance], paths: list[Path], left_out: dict[str, str]
) -> Iterator[Utterance]:
    """Yield each utterance with its transcript and label file, or its transcript's error."""
    sidecars = {
        get_stem_path(path).casefold() + path.suffix.lower(): path
        for path in paths
        if path.suffix.lower() not in AUDIO_SUFFIXES
    }
    chapter_texts: dict[str, str] = {}
    chapter_errors: dict[Path, str] = {}
    for key, path in sidecars.items():
        if key.endswith((".textgrid", ".mlf")):
            left_out[path.relative_to(root).as_posix()] = _UNUSED_LABELS
        elif key.endswith(".trans.txt"):
            try:
                chapter_texts |= read_table(path)
            except SvlibError as error:
                chapter_errors[path.parent] = str(error)

    for utterance in utterances:
        key = get_stem_path(utterance.path).casefold()
        text = chapter_texts.get(utterance.id, utterance.text)
        text_error = chapter_errors.get(utterance.path.parent, "")
        for path in filter(None, (sidecars.get(key + suffix) for suffix in _TRANSCRIPT_SUFFIXES)):
            try:
                transcript = read_transcript(path)
            except SvlibError as error:
                text_error = str(error)
                continue
            if transcript is None:
                left_out[path.relative_to(root).as_posix()] = _UNUSED_LABELS
            text = text or transcript or ""
        label_path = sidecars.get(key + ".phn")
        yield replace(utterance, text=text, label_path=label_path, text_error=text_error)


def _read_sexes(root: Path, layout: str, speakers: list[str]) -> dict[str, str]:
    """Return the sexes that TIMIT's speaker names or LibriSpeech's ``SPEAKERS.TXT`` give."""
    if layout == "timit":
        return {speaker: speaker[0] for speaker in speakers}
    sexes = {}
    if layout == "librispeech":
        for directory, name in product((root.parent, root), ("SPEAKERS.TXT", "SPEAKERS.txt")):
            with contextlib.suppress(SvlibError):  # the file is optional
                for _, line in read_lines(directory / name):
                    if match := re.match(r"(\d+)\s*\|\s*([fm])\b", line.lower()):
                        sexes[match[1]] = match[2]
    return {speaker: sexes[speaker] for speaker in speakers if speaker in sexes}
