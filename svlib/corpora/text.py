"""Transcripts, phone label files and two-column tables."""

import re
from pathlib import Path

import numpy as np

from svlib.audio import Seconds
from svlib.corpora.phones import CLASS_INDEX_BY_PHONE, Labels
from svlib.errors import SvlibError

MAX_LABEL_OVERRUN: Seconds = 0.5
MAX_LABEL_MISMATCH = 0.2  # of the duration; labels for 16 kHz cover 73% of 22.05 kHz audio
_TIMIT_SAMPLE_RANGE = re.compile(r"^0\s+\d{3,}\s+")
_TIMED_LABEL = re.compile(r"[\d.]+\s+[\d.]+\s+[^\d\s]")


def read_text(path: Path) -> str:
    """Return the content of a UTF-8 file, with ``\\n`` for every kind of line end."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SvlibError(f"{path}: {error.strerror}. Check the path and permissions.") from error
    except UnicodeDecodeError as error:
        raise SvlibError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise SvlibError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Return the number and the stripped text of each line that is not blank."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [(line_number, line) for line_number, line in enumerate(lines, 1) if line]


def read_table(path: Path) -> dict[str, str]:
    """Read a file whose lines are a key, white space, and a value."""
    table: dict[str, str] = {}
    for line_number, line in read_lines(path):
        key = line.split()[0]
        value = line.removeprefix(key).strip()
        if table.setdefault(key, value) != value:
            raise SvlibError(f"{path}, line {line_number}: {key} is listed twice. Keep one line.")
    return table


def read_transcript(path: Path) -> str | None:
    """Return the words in ``path``, or None if it holds HTK or Audacity labels instead."""
    lines = [line for _, line in read_lines(path)]
    if len(lines) > 1 and all(map(_TIMED_LABEL.match, lines)):
        return None
    return _TIMIT_SAMPLE_RANGE.sub("", " ".join(lines))


def read_labels(path: Path, duration: Seconds, sample_rate: int) -> Labels:
    """Read TIMIT's ``first-sample last-sample phone`` lines.

    Parameters
    ----------
    duration
        The audio's length. Labels are clipped to it, and empty ones are dropped.
    sample_rate
        The rate at which the audio is stored, in Hz.
    """
    rows: list[tuple[str, Seconds, Seconds]] = []
    for line_number, line in read_lines(path):
        location = f"{path}, line {line_number}"
        try:
            first_sample, last_sample, phone = line.lower().split()
            start, end = int(first_sample) / sample_rate, int(last_sample) / sample_rate
        except ValueError:
            raise SvlibError(
                f"{location}: expected two integer sample indices and a phone, got {line!r}."
            ) from None
        if phone not in CLASS_INDEX_BY_PHONE:
            raise SvlibError(f"{location}: unknown phone {phone!r}. Use TIMIT's phone symbols.")
        if start == end:
            continue
        if not 0 <= start < end or (rows and start <= rows[-1][1]):
            raise SvlibError(f"{location}: the times decrease or repeat. Sort the lines by time.")
        rows.append((phone, start, end))
    if not rows or rows[0][1] >= duration:
        raise SvlibError(f"{path}: no labels within the audio. Correct or delete the file.")

    label_end, tolerance = rows[-1][2], MAX_LABEL_MISMATCH * duration
    if not -tolerance <= label_end - duration <= min(tolerance, MAX_LABEL_OVERRUN):
        raise SvlibError(
            f"{path}: the labels end at {label_end:.2f} s but the audio at {duration:.2f} s. Check "
            f"that the files belong together, and that the labels count {sample_rate} Hz samples."
        )
    phones, starts, ends = zip(*(row for row in rows if row[1] < duration), strict=True)
    return Labels(phones, np.array(starts), np.minimum(ends, duration), "corpus")
