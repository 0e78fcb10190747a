"""How far a recomputed row may lie from the stored one.

Another processor rounds differently. That can flip one discrete decision, such as a landmark or a
k-means label, and so move one test across a threshold. It cannot move a rate by several trials.
"""

import re

import numpy as np
import pandas as pd

_UNCOMPARED_COLUMNS = ["seconds"]
_NONTARGET_RATE = re.compile(r"false_accepts|accepts|counted|fa")
_CONTINUOUS_VALUE = re.compile(
    r"distance|forced|threshold|(min_)?cllr|same_class.*|recall|precision"
)
_NONTARGET_TRIAL_TOLERANCE = 3  # one test makes a trial with every speaker, and a few may be close
_INTERVAL_FACTOR = 2  # a resample may draw that test's speaker more than once
_CONTINUOUS_TOLERANCE = 2e-3  # relative
_PRINTED_PRECISION = 1e-5  # relative: the files hold six significant digits
_MAX_REPORTED_CELLS = 5


def find_differences(
    fresh: pd.DataFrame, stored: pd.DataFrame, trial_count: int | None = None
) -> list[str]:
    """Describe the cells of one job that differ by more than rounding can explain.

    Parameters
    ----------
    fresh, stored : the job's rows, both as read from CSV text
    trial_count : the number of target trials, where the rows have no ``target_trials``
    """
    fresh, stored = (
        rows.dropna(axis=1, how="all").drop(columns=_UNCOMPARED_COLUMNS, errors="ignore")
        for rows in (fresh, stored)
    )
    if len(fresh) != len(stored):
        return [f"{len(fresh)} rows were computed, and {len(stored)} are stored"]
    if unshared := sorted(set(fresh) ^ set(stored)):
        return [f"columns on one side only: {', '.join(unshared)}"]
    differences = [
        f"row {index}, {column}: computed {fresh_row[column]}, stored {stored_row[column]}"
        for index, (fresh_row, stored_row) in enumerate(
            zip(fresh.to_dict("records"), stored.to_dict("records"), strict=True)
        )
        for column in stored_row
        if not _is_close(column, fresh_row[column], stored_row, trial_count)
    ]
    if len(differences) > _MAX_REPORTED_CELLS:
        return [*differences[:_MAX_REPORTED_CELLS], f"{len(differences)} cells differ in all"]
    return differences


def _is_close(column: str, value: object, stored_row: dict, trial_count: int | None) -> bool:
    expected = stored_row[column]
    if pd.isna(value) or pd.isna(expected):
        return bool(pd.isna(value) and pd.isna(expected))
    if column == "marks":  # one character for each test
        marks = str(value)
        return len(marks) == len(expected) and sum(map(str.__ne__, marks, expected)) <= 1
    if not isinstance(value, int | float) or not isinstance(expected, int | float):
        return str(value) == str(expected)
    tolerance = _compute_tolerance(column, stored_row, trial_count)
    return bool(np.isclose(value, expected, rtol=_PRINTED_PRECISION, atol=tolerance))


def _compute_tolerance(column: str, row: dict, trial_count: int | None) -> float:
    """Return the absolute tolerance. A count differs by 1 or more, so it must be equal."""
    name = re.sub(r"_(low|high)$", "", column)
    target_count = row.get("target_trials", trial_count)
    target_step = 1 / target_count if target_count else 0.0
    nontarget_step = 1 / row["impostor_trials"] if "impostor_trials" in row else 0.0
    if _CONTINUOUS_VALUE.fullmatch(name):
        tolerance = _CONTINUOUS_TOLERANCE * abs(row[column])
    elif _NONTARGET_RATE.fullmatch(name):
        tolerance = _NONTARGET_TRIAL_TOLERANCE * nontarget_step
    elif name.endswith("_dcf"):  # at a prior of 0.01, a false accept weighs 99 times as much
        tolerance = target_step + 99 * nontarget_step
    else:
        tolerance = target_step
    return tolerance if name == column else _INTERVAL_FACTOR * tolerance
