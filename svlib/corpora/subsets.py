"""The rules that reduce each unpacked download to the subset that the book uses, in place."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np

from svlib.audio import SAMPLE_RATE, load_audio, normalise_peak
from svlib.corpora.text import read_table, read_text
from svlib.decoding import AudioFile, decode_audio, encode_audio, read_header
from svlib.files import hash_bytes

SPEECHOCEAN_SPEAKER_COUNT = 100  # in each half
UTTERANCE_COUNT = 10  # of a speaker, or of one session
SECOND_CHAPTER_UTTERANCE_COUNT = 4
MIN_TURN_DURATION_MS, MAX_TURN_DURATION_MS = 2500, 6000
MIN_TURN_WORD_COUNT = 5
MIN_FRAME_DEVIATION = 0.001
MIXED_CALL_COUNT = 40


def keep_oldest_speakers(directory: Path) -> None:
    """Keep each half's 100 oldest speakers (ties by id), and their first 10 utterances."""
    kept_paths: set[Path] = set()
    for half in (directory / "train", directory / "test"):
        ages, speakers = read_table(half / "spk2age"), read_table(half / "utt2spk")
        by_age = sorted(ages, key=lambda speaker: (-int(ages[speaker]), speaker))
        kept_keys = set()
        for speaker in by_age[:SPEECHOCEAN_SPEAKER_COUNT]:
            utterance_ids = sorted(name for name in speakers if speakers[name] == speaker)
            kept_keys |= {speaker, *utterance_ids[:UTTERANCE_COUNT]}
        for path in half.iterdir():
            rows = sorted(read_table(path).items())
            lines = (f"{key}\t{value}\n" for key, value in rows if key in kept_keys)
            path.write_text("".join(lines), encoding="utf-8")
        kept_paths |= {directory / entry for entry in read_table(half / "wav.scp").values()}
    _delete_other_files(directory, "*.WAV", kept_paths)


def keep_two_chapters(directory: Path) -> None:
    """Of utterances of 2 s or more, keep each speaker's 10 shortest in a chapter and 4 in another.

    Each time, the chapter is the one in which their total duration is least.
    """
    kept_paths: set[Path] = set()
    for speaker_directory in directory.glob("*/"):
        paths = sorted(speaker_directory.glob("*/*.flac"))
        durations = {path: read_header(AudioFile(path)).duration for path in paths}
        paths = sorted((path for path in paths if durations[path] >= 2), key=durations.__getitem__)
        chapters = [
            [path for path in paths if path.parent == chapter_directory]
            for chapter_directory in sorted(speaker_directory.iterdir())
        ]
        selected: list[Path] = []
        for count in (UTTERANCE_COUNT, SECOND_CHAPTER_UTTERANCE_COUNT):
            if candidates := [chapter for chapter in chapters if len(chapter) >= count]:
                totals = [sum(durations[path] for path in item[:count]) for item in candidates]
                shortest = candidates[totals.index(min(totals))]
                chapters.remove(shortest)
                selected += shortest[:count]
        if len(selected) == UTTERANCE_COUNT + SECOND_CHAPTER_UTTERANCE_COUNT:
            kept_paths.update(selected)
    _delete_other_files(directory, "*.flac", kept_paths)
    transcripts = {text for path in kept_paths for text in path.parent.glob("*.trans.txt")}
    _delete_other_files(directory, "*.trans.txt", transcripts)


def keep_first_seconds(directory: Path) -> None:
    """Keep the first 5 s of each speaker's first utterance; drop every fifth speaker by name."""
    for number, speaker_directory in enumerate(sorted(directory.glob("*/")), 1):
        first_path = min(speaker_directory.glob("*/*.flac"), key=lambda path: path.name)
        if number % 5:
            content = encode_audio(load_audio(first_path)[: 5 * SAMPLE_RATE], SAMPLE_RATE, "flac")
            (speaker_directory / first_path.name).write_bytes(content)
    _delete_other_files(directory, "*.flac", set(directory.glob("*/*.flac")))


def cut_call_turns(directory: Path) -> None:
    """Replace Harper Valley's calls by ``SPEAKER/SESSION/CALL-INDEX.flac`` and transcripts.

    Of the turns of 2.5 to 6 s with five words or more and no annotation, each speaker's first ten
    in a session are taken, by the hash of the name. Mostly silent ones are then dropped.
    """
    turns_by_directory: dict[Path, dict[str, tuple[Path, dict]]] = {}
    for metadata_path in (directory / "metadata").iterdir():
        call, metadata = metadata_path.stem, json.loads(read_text(metadata_path))
        for turn in json.loads(read_text(directory / "transcript" / metadata_path.name)):
            text, role = turn["human_transcript"], turn["speaker_role"]
            if (
                MIN_TURN_DURATION_MS <= turn["duration_ms"] <= MAX_TURN_DURATION_MS
                and len(text.split()) >= MIN_TURN_WORD_COUNT
                and not set(text) & set("[<~")
            ):
                speaker, session = f"{metadata[role]['speaker_id']:02d}", metadata["session"][-1]
                turns = turns_by_directory.setdefault(directory / speaker / session, {})
                turns[f"{call}-{turn['index']}"] = directory / "audio" / role / f"{call}.wav", turn

    for session_directory, turns in turns_by_directory.items():
        for name in sorted(turns, key=lambda name: hash_bytes(name.encode()))[:UTTERANCE_COUNT]:
            call_path, turn = turns[name]
            start_ms, end_ms = turn["start_ms"], turn["start_ms"] + turn["duration_ms"]
            samples, rate = decode_audio(AudioFile(call_path), (start_ms / 1000, end_ms / 1000))
            signal, frame_length = samples[:, 0], rate // 100
            frames = signal[: len(signal) // frame_length * frame_length].reshape(-1, frame_length)
            if len(frames) and (frames.std(axis=1) > MIN_FRAME_DEVIATION).mean() >= 0.5:
                session_directory.mkdir(parents=True, exist_ok=True)
                (session_directory / f"{name}.flac").write_bytes(encode_audio(signal, rate, "flac"))
                transcript = turn["human_transcript"] + "\n"
                (session_directory / f"{name}.txt").write_text(transcript, encoding="utf-8")
    for name in ("audio", "metadata", "transcript"):
        shutil.rmtree(directory / name)


def mix_calls(directory: Path) -> None:
    """Replace Harper Valley's calls by ``CALL/mixed.flac`` and ``CALL/turns.csv`` for 40 of them.

    The calls are chosen by the hash of the name. Each side's file starts when that side joined, so
    it is delayed to the call's own clock. A turn that holds only annotations is not speech.
    """
    paths = sorted((directory / "transcript").iterdir(), key=lambda p: hash_bytes(p.stem.encode()))
    for path in paths[:MIXED_CALL_COUNT]:
        turns, sides, rows = json.loads(read_text(path)), [], []
        for role in sorted({turn["speaker_role"] for turn in turns}):
            role_turns = [turn for turn in turns if turn["speaker_role"] == role]
            delay_ms = max(role_turns[0]["offset_ms"] - role_turns[0]["start_ms"], 0)
            samples, rate = decode_audio(AudioFile(directory / "audio" / role / f"{path.stem}.wav"))
            sides.append(np.pad(samples[:, 0], (delay_ms * rate // 1000, 0)))
            for turn in role_turns:
                if re.sub(r"\[.*?\]", "", turn["human_transcript"]).strip():
                    start_ms = turn["start_ms"] + delay_ms
                    rows.append((start_ms / 1000, (start_ms + turn["duration_ms"]) / 1000, role))
        length = max(map(len, sides))
        mixed = np.sum([np.pad(side, (0, length - len(side))) for side in sides], axis=0)
        call_directory = directory / path.stem
        call_directory.mkdir()
        content = encode_audio(normalise_peak(mixed, 0.9), rate, "flac")
        (call_directory / "mixed.flac").write_bytes(content)
        lines = [f"{start},{end},{role}\n" for start, end, role in sorted(rows)]
        (call_directory / "turns.csv").write_text("start,end,speaker\n" + "".join(lines), "utf-8")
    for name in ("audio", "metadata", "transcript"):
        shutil.rmtree(directory / name)


def keep_esc10_clips(directory: Path) -> None:
    """Keep the clips of ESC-50 that are marked ``esc10``; the others are non-commercial."""
    rows = csv.DictReader(read_text(directory / "esc50.csv").splitlines())
    kept_paths = {directory / row["filename"] for row in rows if row["esc10"] == "True"}
    _delete_other_files(directory, "*.wav", kept_paths)


def _delete_other_files(directory: Path, pattern: str, kept_paths: set[Path]) -> None:
    """Delete the other files that match ``pattern``, and the directories that become empty."""
    for path in set(directory.rglob(pattern)) - kept_paths:
        path.unlink()
    for subdirectory in sorted(directory.rglob("*/"), reverse=True):
        if not any(subdirectory.iterdir()):
            subdirectory.rmdir()
