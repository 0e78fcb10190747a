"""What a file's path says about its speaker and session."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

from svlib.corpora.corpus import Utterance, group_utterances
from svlib.errors import SvlibError

# In order of preference between files that share a stem.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".rf64", ".aiff", ".aif", ".ogg", ".oga", ".opus", ".mp3"),
    *(".m4a", ".aac", ".mp4", ".wma", ".amr", ".3gp", ".webm", ".caf", ".au", ".wv1", ".wave"),
    *(".w64", ".awb", ".mka", ".mkv", ".mov", ".avi"),
)
# Layout: a regular expression for the end of a file's stem path, and a template for the id.
PUBLISHED_LAYOUTS = {
    "timit": (r"(?i)/(dr\d-)?(?P<speaker>[fm][a-z]{3}\d)/(?P<name>s[aix]\d+)$", "{speaker}/{name}"),
    "librispeech": (
        r"/(?P<speaker>\d+)/(?P<session>\d+)/(?P<name>\1[-_]\2[-_][\d_]+)$",  # also LibriTTS
        "{name}",
    ),
    "voxceleb": (
        r"/(?P<speaker>id\d{5})/(?P<session>[^/]+)/(?P<name>[^/]+)$",
        "{speaker}/{session}/{name}",
    ),
    "speech-commands": (
        r"/(?P<text>[^/]+)/(?P<name>(?P<speaker>[0-9a-f]{8})_nohash_\d+)$",
        "{text}/{name}",
    ),
}
_LIBRISPEECH_NAME = re.compile(r"(?P<reader>\d+)[-_](?P<chapter>\d+)(-\d{4}|_\d{6}_\d{6})")
_PARTITION = re.compile(
    r"train(ing)?|test(ing)?|dev(el|elopment)?|eval(uation)?|val(id|idation)?|enroll?(ment)?"
    r"|wavs?|flac|aac|audio|data|(fe)?male",
    re.IGNORECASE,
)
_DEFAULT_PATTERN = "{speaker}/{session}/*"


def normalise_name(name: str) -> str:
    """Return ``name`` in composed Unicode form. macOS stores é as two code points."""
    return unicodedata.normalize("NFC", name)


def get_stem_path(path: Path) -> str:
    """Return ``path`` without its suffix, nor any audio suffix under it, as in ``SA1.WAV.wav``."""
    path = path.with_suffix("")
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return get_stem_path(path)
    return normalise_name(path.as_posix())


def detect_layout(stem_paths: Sequence[str]) -> str:
    """Return the published layout that most of ``stem_paths`` follow, or ``"folders"``."""
    for layout, (expression, _) in PUBLISHED_LAYOUTS.items():
        match_count = sum(map(bool, map(re.compile(expression).search, stem_paths)))
        if 2 * match_count > len(stem_paths):
            return layout
    return "folders"


def translate_pattern(pattern: str) -> str:
    """Translate a pattern such as ``"*_{speaker}_*.wav"`` into an expression for a stem path."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    is_valid = set(fields) <= {"speaker", "session", "text"} and len(set(fields)) == len(fields)
    if not is_valid or "speaker" not in fields:
        raise SvlibError(
            "pattern must hold {speaker} once, and may hold {session}, {text} and *, as in "
            f"'*_{{speaker}}_*.wav'; got {pattern!r}."
        )
    if Path(pattern).suffix.lower() in (*AUDIO_SUFFIXES, ".*"):
        pattern = pattern.rpartition(".")[0]
    expression = re.escape(normalise_name(pattern)).replace(r"\*", "[^/]*?")
    return "/" + re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+?)", expression) + "$"


def check_speaker_directories(root: Path, relative_paths: Iterable[str]) -> None:
    """Raise :class:`SvlibError` if the directories in ``root`` are not those of speakers."""
    path_parts = [parts for path in relative_paths if len(parts := path.split("/")) > 1]
    groups: dict[str, list[list[str]]] = {}
    for parts in path_parts:
        groups.setdefault(parts[0], []).append(parts)

    nested = {name for name, group in groups.items() if max(map(len, group)) > 2}
    partitions = [
        name
        for name in groups
        if any(map(_PARTITION.fullmatch, re.split(r"[\W\d_]+", name) if name in nested else [name]))
    ]
    # One speaker may be called Dev or Val.
    has_partitions = len(partitions) > 1 or (len(groups) <= 2 and bool(nested & set(partitions)))
    is_too_deep = 2 * sum(len(parts) > 3 for parts in path_parts) > len(path_parts)
    if has_partitions or is_too_deep:
        candidates = [
            str(root.joinpath(*commonprefix([parts[:-2] for parts in groups[name]]) or [name]))
            for name in (partitions or list(groups))[:3]
        ]
        raise SvlibError(
            f"{root}: its subdirectories do not look like speakers. Give the directory that holds "
            f"one subdirectory per speaker, such as {' or '.join(candidates)}, or describe the "
            f"paths with a pattern (--pattern), such as '{_DEFAULT_PATTERN}'."
        )


def infer_sessions(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Give listed utterances the sessions that their paths imply, as a directory tree would."""
    labelled = []
    for group in group_utterances(utterances, "speaker").values():
        common_depth = len(commonprefix([item.path.parent.parts for item in group]))
        labelled += [replace(item, session=_infer_session(item, common_depth)) for item in group]
    return labelled


def parse_librispeech_name(path: Path) -> tuple[str, str] | None:
    """Return the reader and chapter of a file named as in LibriSpeech or LibriTTS."""
    match = _LIBRISPEECH_NAME.fullmatch(path.stem)
    return (match["reader"], match["chapter"]) if match else None


def _infer_session(utterance: Utterance, common_depth: int) -> str:
    if reader_and_chapter := parse_librispeech_name(utterance.path):
        return reader_and_chapter[1]
    directories = utterance.path.parent.parts
    if utterance.speaker in directories[-2:-1] and directories[-1] != utterance.speaker:
        return directories[-1]
    if utterance.time_range:  # each file that is cut into segments is one session
        return "/".join([*directories[common_depth:], utterance.path.stem])
    return directories[common_depth] if len(directories) > common_depth else ""
