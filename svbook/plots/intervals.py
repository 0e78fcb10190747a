"""Rates with their confidence intervals, from rows with the columns NAME, NAME_low, NAME_high."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svbook.plots.style import GREY, create_figure
from svbook.tables import read_estimate

_MARKERS = "os^DvP*X"
_SUFFIXES = ("", "_low", "_high")


def plot_interval_band(
    axes: Axes, rows: pd.DataFrame, x_column: str, column: str, *, scale: float = 100, **style: Any
) -> None:
    """Plot ``scale`` times ``column`` against ``x_column``, with its interval shaded."""
    values, lows, highs = (scale * rows[column + suffix] for suffix in _SUFFIXES)
    (line,) = axes.plot(rows[x_column], values, **{"marker": ".", **style})
    axes.fill_between(rows[x_column], lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)


def plot_interval_bars(
    axes: Axes, rows: pd.DataFrame, column: str, *, offset: Any = 0, **style: Any
) -> None:
    """Plot ``column`` in percent as a marker and a bar, at the height row index + ``offset``."""
    values, lows, highs = (100 * rows[column + suffix] for suffix in _SUFFIXES)
    heights = np.arange(len(rows)) + offset
    (markers,) = axes.plot(values, heights, linestyle="", **{"marker": "o", "ms": 4, **style})
    axes.hlines(heights, lows, highs, color=markers.get_color(), linewidth=1)


def plot_grouped_rates(
    rows: pd.DataFrame,
    group_column: str,
    series_column: str,
    rate: str = "rank_eer",
    *,
    axis_label: str = "Rank EER",
) -> Figure:
    """Plot a stripe for each group, and in it each series' ``rate`` in percent and its interval."""
    groups, series = list(rows[group_column].unique()), list(rows[series_column].unique())
    figure, axes = create_figure(height=1 + 0.14 * len(groups) * (len(series) + 1))
    for (index, name), marker in zip(enumerate(series), cycle(_MARKERS)):
        series_rows = rows[rows[series_column] == name]
        shift = (index - (len(series) - 1) / 2) / (len(series) + 1.5)
        heights = np.array([groups.index(group) for group in series_rows[group_column]]) + shift
        offset = heights - np.arange(len(series_rows))
        plot_interval_bars(axes, series_rows, rate, offset=offset, marker=marker, label=name)
    for index in range(0, len(groups), 2):
        axes.axhspan(index - 0.5, index + 0.5, color=GREY, alpha=0.08, linewidth=0)
    axes.set_yticks(range(len(groups)), groups)
    axes.set(xlabel=f"{axis_label} (%)", xlim=(0, None), ylim=(len(groups) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=min(len(series), 5))
    return figure


def format_ablation(
    rows: pd.DataFrame, conditions: Mapping[str, pd.Series], kept_steps: list[str]
) -> pd.DataFrame:
    """Tabulate each step's rank EER, and its change from the parent step.

    Parameters
    ----------
    rows : the columns ``step``, ``parent``, ``rank_eer`` and ``change``
    conditions : for each pair of output columns, its title and a boolean mask over ``rows``
    kept_steps : the steps that the final system uses
    """
    table: dict[str, dict[str, str]] = {}
    for title, mask in conditions.items():
        for _, row in rows[mask].iterrows():
            cells = table.setdefault(row.step, {"Step": row.step, "Kept": ""})
            cells[title], cells[f"{title}: change"] = f"{row.rank_eer:.2%}", ""
            if not pd.isna(row.parent):
                cells["Kept"] = "yes" if row.step in kept_steps else "no"
                change = repr(read_estimate(row, "change"))
                cells[f"{title}: change"] = change.replace("%", " points")
    return pd.DataFrame(table.values()).fillna("")
