"""Reading and writing trial lists and score files: UTF-8 text, one trial a line."""

import functools
import itertools
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import ArrayLike

from svlib.errors import SvlibError
from svlib.experiments.trial_lists import TrialList
from svlib.files import PathLike, write_atomically

# A file without a header has the first layout that fits its first line. Every line must fit it.
TRIAL_LIST_LAYOUTS = (
    "model test label",  # Kaldi, WeSpeaker
    "label model test",  # VoxCeleb
    "model test",
)
SCORE_FILE_LAYOUTS = (
    "model test score label",  # WeSpeaker
    "model test score label _ _ _ _",  # WeSpeaker, after score normalisation
    "model test label score",  # SpeechBrain
    "model test score",  # Kaldi
    "score model test",
    "score label",  # the input of Kaldi's compute-eer
)
IS_TARGET_BY_LABEL = {"target": True, "nontarget": False, "1": True, "0": False}
COLUMNS = ("model", "test", "score", "label")


def read_trial_list(path: PathLike) -> TrialList:
    """Read VoxCeleb's ``1 a b``, Kaldi's ``a b target``, or ``a b`` without labels.

    Columns are separated by spaces or tabs, and an id that holds a space is double-quoted.
    A header of ``model``, ``test`` and ``label`` may give the columns in any order.
    """
    return _read_trials(Path(path).expanduser(), TRIAL_LIST_LAYOUTS)


def read_score_file(path: PathLike) -> TrialList:
    """Read a score file of svlib, Kaldi, WeSpeaker or SpeechBrain, with or without labels.

    A header of ``model``, ``test``, ``score`` and ``label`` may give the columns in any order.
    """
    trials = _read_trials(Path(path).expanduser(), SCORE_FILE_LAYOUTS)
    if trials.is_target is None and np.isin(trials.get_scores(), (0, 1)).all():
        raise SvlibError(f"{path}: every score is 0 or 1, as in a trial list. Give a score file.")
    return trials


def read_utt2spk(path: PathLike) -> dict[str, str]:
    """Read Kaldi's ``utt2spk``: an id and its speaker on each line."""
    speaker_by_id: dict[str, str] = {}
    for line_number, fields in _read_rows(Path(path).expanduser()):
        if len(fields) != 2 or speaker_by_id.setdefault(fields[0], fields[1]) != fields[1]:
            raise SvlibError(f"{path}, line {line_number}: expected a new id and its speaker.")
    return speaker_by_id


def format_score_file(
    models: Iterable[str], tests: Iterable[str], scores: ArrayLike, labels: ArrayLike | None
) -> str:
    """Format trials as tab-separated text under a header: model, test, score and label.

    Names are percent-encoded just enough that scripts may split lines at white space, and that
    no spreadsheet takes one for a formula.

    Parameters
    ----------
    models, tests, scores : one item for each trial
    labels : booleans, or "target" and "nontarget"; None omits the column
    """
    encode_name = functools.cache(_encode_name)
    columns = [map(encode_name, models), map(encode_name, tests), map(str, np.ravel(scores))]
    if labels is not None:
        is_target = (label in (True, "target") for label in np.ravel(labels).tolist())
        columns.append(map(("nontarget", "target").__getitem__, is_target))
    rows = itertools.chain([COLUMNS[: len(columns)]], zip(*columns, strict=True))
    return "".join("\t".join(row) + "\n" for row in rows)


def write_score_file(trials: TrialList, path: PathLike) -> None:
    """Write scored trials to ``path`` atomically, with LF line ends on every platform."""
    models, tests = np.array(trials.ids, object)[trials.get_pairs().T]
    text = format_score_file(models, tests, trials.get_scores(), trials.is_target)
    with write_atomically(Path(path).expanduser()) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def is_score_file(path: Path) -> bool:
    """Return whether the file is empty or starts with the header that svlib writes."""
    header = "\t".join(COLUMNS[:3]).encode()
    with path.open("rb") as file:
        return file.read(len(header)) in (header, b"")


def _encode_name(name: str) -> str:
    encoded = "".join(
        quote(character, errors="surrogateescape")
        if character.isspace() or character in '%"' or not character.isprintable()
        else character
        for character in name
    )
    return re.sub(r"^[=+\-@]", lambda match: f"%{ord(match[0]):02X}", encoded)


def _read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that is not blank."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line_number, line in enumerate(file, start=1):
                fields = line.split()
                if '"' in line:
                    fields = [field.strip('"') for field in re.findall(r'"[^"]*"|\S+', line)]
                if fields:
                    yield line_number, fields
    except UnicodeDecodeError as error:
        raise SvlibError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise SvlibError(f"{path}: {error.strerror}. Check the path and permissions.") from error


def _parse_score(field: str) -> float:
    try:
        score = float(field)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise ValueError(f"the score must be a finite number such as -1.5, got {field!r}")
    return score


def _parse_label(field: str) -> bool:
    is_target = IS_TARGET_BY_LABEL.get(field.lower())
    if is_target is None:
        raise ValueError(f"the label must be target, nontarget, 1 or 0, got {field!r}")
    return is_target


def _fits_layout(fields: list[str], layout: str) -> bool:
    try:
        field_by_column = dict(zip(layout.split(), fields, strict=True))
        _parse_score(field_by_column.get("score", "0"))
        _parse_label(field_by_column.get("label", "0"))
    except ValueError:
        return False
    return True


def _read_trials(path: Path, layouts: Sequence[str]) -> TrialList:
    rows = _read_rows(path)
    line_number, fields = next(rows, (1, []))
    if not fields:
        raise SvlibError(f"{path} is empty. Give a file with one trial a line.")
    columns = [field.lower() for field in fields]
    has_header = {"model", "test"} <= set(columns) or {"score", "label"} <= set(columns)
    if not has_header:
        layout = next((layout for layout in layouts if _fits_layout(fields, layout)), None)
        if layout is None:
            raise SvlibError(
                f"{path}, line {line_number}: expected columns separated by spaces or tabs, as "
                f"{' or '.join(map(repr, layouts))}, with a finite score and a label of target, "
                f"nontarget, 1 or 0 where present; got {' '.join(fields)[:200]!r}."
            )
        columns, rows = layout.split(), itertools.chain([(line_number, fields)], rows)
    trials = _parse_rows(path, rows, columns)
    if has_header:
        trials.ids[:] = [unquote(name, errors="surrogateescape") for name in trials.ids]
    return trials


def _parse_rows(path: Path, rows: Iterable[tuple[int, list[str]]], columns: list[str]) -> TrialList:
    """Parse into typed arrays, which take 17 bytes a trial."""
    model, test, score, label = (columns.index(c) if c in columns else None for c in COLUMNS)
    index_by_id: dict[str, int] = defaultdict(itertools.count().__next__)
    pairs, scores, labels = array("i"), array("d"), array("b")
    for line_number, fields in rows:
        try:
            if len(fields) != len(columns):
                raise ValueError(f"expected {len(columns)} columns, got {len(fields)}")
            if model is not None and test is not None:
                pairs.append(index_by_id[fields[model]])
                pairs.append(index_by_id[fields[test]])
            if score is not None:
                scores.append(_parse_score(fields[score]))
            if label is not None:
                labels.append(_parse_label(fields[label]))
        except ValueError as error:
            raise SvlibError(
                f"{path}, line {line_number}: {error}. The first line gives the columns "
                f"'{' '.join(columns)[:200]}'. Keep one trial a line, with no title or comment, "
                "and double-quote an id that holds a space."
            ) from error
    if not (pairs or scores):
        raise SvlibError(f"{path} has a header but no trials.")
    return TrialList(
        name=str(path),
        ids=list(index_by_id),
        pairs=np.frombuffer(pairs, np.intc).reshape(-1, 2) if pairs else None,
        is_target=np.frombuffer(labels, bool) if labels else None,
        scores=np.frombuffer(scores) if scores else None,
    )
