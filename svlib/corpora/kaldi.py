"""The reader for Kaldi data directories. It parses piped commands, and never runs one."""

import math
import re
import shlex
from pathlib import Path

from svlib.audio import SAMPLE_RATE
from svlib.corpora.corpus import Corpus, Utterance, sort_utterances
from svlib.corpora.layouts import infer_sessions, parse_librispeech_name
from svlib.corpora.text import read_table
from svlib.decoding import AudioFile, TimeRange, read_header
from svlib.errors import SvlibError

# Program: the options that leave the audio as it is, apart from its channel and sample rate.
_CONVERSION_OPTIONS = {
    "sph2pipe": r"-f \w+|-[pu]|-c (?P<channel_number>[12])",
    "flac": r"-[cdsf]+|--(decode|stdout|silent|totally-silent)",
    "sox": r"-t (wav|sph|flac|mp3|ogg)|-b (16|24|32)|-e signed\S*|-c 1|-[qDRG]|-V\d?|-"
    r"|(-r|rate) (?P<rate>\d+k?)|remix (?P<channel_number>[1-9])",
    "ffmpeg": r"-(v|loglevel) \w+|-f wav|-(acodec|c:a) pcm_\w+|-ac 1|-(ab|b:a) \w+|-|pipe:1?"
    r"|-ar (?P<rate>\d+k?)|-map_channel 0\.0\.(?P<channel_index>\d)|-(i|y|vn|nostdin|hide_banner)",
}


def read_kaldi_directory(directory: Path) -> Corpus:
    """Read ``wav.scp`` and ``utt2spk``, and ``segments``, ``text`` and ``spk2*`` if they exist."""

    def read_optional(name: str) -> dict[str, str]:
        return read_table(directory / name) if (directory / name).exists() else {}

    entries, speakers = read_table(directory / "wav.scp"), read_table(directory / "utt2spk")
    sources = {name: _parse_entry(directory, name, entry) for name, entry in entries.items()}
    segments: dict[str, tuple[str, TimeRange | None]] = {name: (name, None) for name in entries}
    listing_name = "wav.scp"
    if (directory / "segments").exists():
        segments, listing_name = _read_segments(directory / "segments"), "segments"
    try:
        texts, text_error = read_optional("text"), ""
    except SvlibError as error:
        texts, text_error = {}, str(error)
    sexes = {speaker: sex.lower() for speaker, sex in read_optional("spk2gender").items()}

    utterances = []
    left_out = {}
    for name, (recording_id, time_range) in segments.items():
        if len(speakers.get(name, "").split()) != 1:
            raise SvlibError(f"{directory / 'utt2spk'}: give {name} a line with one speaker.")
        path, audio_channel = sources.get(recording_id, (None, None))
        if path is None:
            left_out[name] = (
                f"{directory / 'wav.scp'}: no file {entries.get(recording_id, '')!r} for "
                f"{recording_id}. Give an absolute path, or one relative to this directory or "
                "one of the two above it."
            )
            continue
        speaker = _remove_chapter(speakers[name], path)
        if speakers[name] in sexes:
            sexes[speaker] = sexes[speakers[name]]
        utterance = Utterance(
            name,
            speaker,
            path,
            text=texts.get(name, ""),
            audio_channel=audio_channel,
            time_range=time_range,
            text_error=text_error,
        )
        utterances.append(utterance)
    left_out |= {
        name: f"not in {listing_name}" for name in speakers | texts if name not in segments
    }
    ordered = sort_utterances(infer_sessions(utterances))
    corpus_name = f"{directory.parent.name}/{directory.name}"
    return Corpus(corpus_name, "kaldi", ordered, left_out, sexes, read_optional("spk2age"))


def parse_time_range(start_text: str, end_text: str, location: str) -> TimeRange:
    """Parse two times in seconds. An end of -1 means the end of the file."""
    try:
        start, end = float(start_text), float(end_text)
    except ValueError:
        start = end = math.nan
    if end == -1:
        end = math.inf
    if not 0 <= start < end:
        raise SvlibError(
            f"{location}: expected a start and a later end in seconds, "
            f"got {start_text!r} and {end_text!r}."
        )
    return start, end


def _read_segments(path: Path) -> dict[str, tuple[str, TimeRange | None]]:
    segments: dict[str, tuple[str, TimeRange | None]] = {}
    for name, value in read_table(path).items():
        if len(value.split()) != 3:
            raise SvlibError(
                f"{path}: {name} needs a recording, a start and an end, got {value!r}."
            )
        recording_id, start_text, end_text = value.split()
        segments[name] = recording_id, parse_time_range(start_text, end_text, f"{path}, {name}")
    return segments


def _remove_chapter(speaker: str, path: Path) -> str:
    """Kaldi's LibriSpeech recipe makes each chapter a speaker, named ``READER-CHAPTER``."""
    if reader_and_chapter := parse_librispeech_name(path):
        reader, chapter = reader_and_chapter
        if re.search(rf"{reader}[-_]{chapter}$", speaker):
            return speaker[: -len(chapter) - 1]
    return speaker


def _parse_entry(directory: Path, name: str, entry: str) -> tuple[Path | None, int | None]:
    """Return the file of a ``wav.scp`` entry, or None if it is missing, and its channel."""
    if not (entry.endswith("|") or entry.startswith("|")):
        return _find_file(directory, entry), None
    error = SvlibError(
        f"{directory / 'wav.scp'}: {name} is a piped command that does more than convert one "
        "file, and svlib never runs commands. Write its output to a file and list that path."
    )
    command = entry.removesuffix("|")
    if re.search(r"[|;&$`<>]", command):
        raise error
    try:
        program, *arguments = shlex.split(command)
        option_expression = _CONVERSION_OPTIONS[Path(program).name]
    except (ValueError, KeyError):
        raise error from None

    operands = []
    options: dict[str, str] = {}
    while arguments:
        match = re.fullmatch(option_expression, " ".join(arguments[:2]))
        match = match or re.fullmatch(option_expression, arguments[0])
        if match:
            options |= {key: value for key, value in match.groupdict().items() if value}
        else:
            operands.append(arguments[0])
        arguments = arguments[len(match[0].split()) if match else 1 :]
    if len(operands) != 1:
        raise error
    path = _find_file(directory, operands[0])
    output_rate = int(options.get("rate", str(SAMPLE_RATE)).replace("k", "000"))
    if (
        path
        and output_rate < SAMPLE_RATE
        and output_rate < read_header(AudioFile(path)).sample_rate
    ):
        raise error  # the command removes a band that the file has
    if "channel_number" in options:
        return path, int(options["channel_number"]) - 1
    return path, int(options["channel_index"]) if "channel_index" in options else None


def _find_file(directory: Path, entry: str) -> Path | None:
    bases = (directory, directory.parent, directory.parent.parent)
    return next(filter(Path.is_file, (base / entry for base in bases)), None)
