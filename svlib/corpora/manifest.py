"""The reader for CSV manifests: a header, and then one utterance per row."""

import csv
import io
import unicodedata
from pathlib import Path

from svlib.corpora.corpus import Corpus, Utterance, group_utterances, sort_utterances
from svlib.corpora.kaldi import parse_time_range
from svlib.corpora.layouts import get_stem_path, infer_sessions, normalise_name
from svlib.corpora.text import read_text
from svlib.errors import SvlibError

_COLUMN_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_path", "filepath", "audio", "wav"), "path"),
    **dict.fromkeys(("speaker_id", "spk_id", "spk", "client_id"), "speaker"),
    **dict.fromkeys(("transcript", "sentence"), "text"),
    "session_id": "session",
    "gender": "sex",
}


def read_manifest(path: Path) -> Corpus:
    """Read a table with commas, semicolons or tabs between its columns.

    The columns ``path`` and ``speaker`` are required. ``id``, ``session``, ``text``, ``sex``,
    ``audio_channel``, and ``start`` with ``end`` in seconds, are optional.
    """
    rows = _read_rows(path)
    utterances: dict[str, Utterance] = {}
    sexes = {}
    for location, row in rows.items():
        utterance = _parse_row(row, path.parent, location)
        if utterances.setdefault(utterance.id, utterance) != utterance:
            raise SvlibError(f"{location}: {utterance.id} is listed twice. Keep one row.")
        if (sex := row.get("sex", "")[:1].lower()) in ("f", "m"):
            sexes[utterance.speaker] = sex
    listed = list(utterances.values())
    _check_spelling(path, "speaker", {utterance.speaker for utterance in listed})
    for group in group_utterances(listed, "speaker").values():
        _check_spelling(path, "session", {utterance.session for utterance in group})
    if not any("session" in row for row in rows.values()):
        listed = infer_sessions(listed)
    return Corpus(path.stem, "manifest", sort_utterances(listed), sex=sexes)


def _check_spelling(path: Path, column: str, values: set[str]) -> None:
    """Refuse values such as ``Ann`` and ``ann``, which would split one speaker or session."""
    spellings: dict[str, str] = {}
    for value in sorted(values):
        other = spellings.setdefault(
            unicodedata.normalize("NFKC", value).casefold().strip("."), value
        )
        if other != value:
            raise SvlibError(
                f"{path}: the {column} column has both {other!r} and {value!r}. Use one spelling, "
                "or names that differ in more than case."
            )


def _read_rows(path: Path) -> dict[str, dict[str, str]]:
    """Return each row that is not blank, keyed by its file and line for error messages."""
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise SvlibError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from error
    (_, header), *records = [line for line in lines if any(line[1])] or [(0, [])]
    names = [name.lower().replace(" ", "_") for name in header]
    aliases = {alias: name for alias, name in _COLUMN_ALIASES.items() if name not in names}
    columns = [aliases.get(name, name) for name in names]
    if not columns.count("path") == columns.count("speaker") == 1:
        raise SvlibError(f"{path}: the header needs one path and one speaker column, got {header}.")

    rows = {}
    for line_number, cells in records:
        location = f"{path}, line {line_number}"
        if any(cells[len(columns) :]):
            raise SvlibError(f"{location}: more cells than columns. Quote text with {delimiter!r}.")
        if cells != header:  # concatenated manifests repeat it
            rows[location] = dict(zip(columns, cells, strict=False))
    return rows


def _parse_row(row: dict[str, str], directory: Path, location: str) -> Utterance:
    if not (row.get("path") and row.get("speaker")):
        raise SvlibError(f"{location}: the path or the speaker is empty. Fill it in.")
    listed_path = Path(row["path"].replace("\\", "/"))
    default_id = get_stem_path(listed_path) if listed_path.name else row["path"]
    time_range = None
    if row.get("start") or row.get("end"):
        time_range = parse_time_range(row.get("start", ""), row.get("end", ""), location)
        default_id += f"@{row['start']}"
    if channel_text := row.get("audio_channel", ""):
        if not channel_text.isdecimal():
            raise SvlibError(f"{location}: audio_channel must be 0, 1, ..., got {channel_text!r}.")
        default_id += f"#{channel_text}"
    return Utterance(
        row.get("id") or default_id,
        normalise_name(row["speaker"]),
        directory / listed_path.expanduser(),
        row.get("session", ""),
        row.get("text", ""),
        audio_channel=int(channel_text) if channel_text else None,
        time_range=time_range,
    )
