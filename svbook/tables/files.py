"""Reading the result tables."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from svbook.paths import BOOK_DIRECTORY
from svlib.errors import SvlibError
from svlib.metrics import Estimate

BOOK_RESULTS_DIRECTORY = BOOK_DIRECTORY / "results"


def list_table_paths() -> dict[str, Path]:
    """Return each table's file. One in ``SVLIB_RESULTS`` takes precedence over the book's."""
    directories = [BOOK_RESULTS_DIRECTORY]
    if override := os.environ.get("SVLIB_RESULTS"):
        directories.append(Path(override).expanduser())
    return {path.stem: path for directory in directories for path in directory.glob("*.csv")}


def results(name: str, **where: Any) -> pd.DataFrame:
    """Read a full-size table.

    Parameters
    ----------
    name : the table's file name, without ``.csv``
    where : only rows whose columns have these values are returned

    Examples
    --------
    >>> set(results("baseline", channel="clean").protocol) == {"rotate", "sessions"}
    True
    """
    paths = list_table_paths()
    if name not in paths:
        raise SvlibError(f"name must be one of {', '.join(sorted(paths))}, got {name!r}.")
    rows = pd.read_csv(paths[name])
    for column, value in where.items():
        if column not in rows:
            raise SvlibError(f"Table {name} has no column {column!r}: {', '.join(rows)}.")
        rows = rows[rows[column] == value]
    return rows.reset_index(drop=True)


def get_row(table: str, **where: Any) -> pd.Series:
    """Return the one row of ``table`` that matches ``where``."""
    rows = results(table, **where)
    if len(rows) != 1:
        raise SvlibError(f"Exactly one row of {table} must match {where}, got {len(rows)}.")
    return rows.iloc[0]


def get_estimate(table: str, rate: str, **where: Any) -> Estimate:
    """Return ``rate`` and its interval from the one row of ``table`` that matches ``where``."""
    return read_estimate(get_row(table, **where), rate)


def read_estimate(row: pd.Series, rate: str) -> Estimate:
    """Return the columns ``rate``, ``rate_low`` and ``rate_high`` of ``row``."""
    return Estimate(*(float(row[rate + suffix]) for suffix in ("", "_low", "_high")))
