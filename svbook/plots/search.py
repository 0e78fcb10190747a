"""The course of a feature search (chapter 7)."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svbook.plots.intervals import plot_interval_band
from svbook.plots.style import CHANNEL_COLOURS, create_figure


def plot_search_stage(axes: Axes, search: pd.DataFrame, stage: int, colour: str) -> str:
    """Plot the candidates of one stage of a greedy search, and return the best subset.

    Parameters
    ----------
    search : the columns ``size``, ``feature``, ``subset`` and ``rank_eer``, best first in each size
    """
    rows = search[search["size"] == stage]
    bars = axes.bar(range(len(rows)), 100 * rows["rank_eer"], color=colour, alpha=0.4)
    bars[0].set_alpha(1)
    axes.bar_label(bars, rows["feature"], rotation=90, padding=2, fontsize=8)
    return rows["subset"].iloc[0]


def plot_subset_sizes(rows: pd.DataFrame, axis_labels: Mapping[str, str]) -> Figure:
    """Plot four columns against the number of features, with a line for each channel.

    Parameters
    ----------
    axis_labels : the label of each column; one that contains "%" is scaled by 100
    """
    figure, panels = create_figure(2, 2, height=4.8, sharex=True)
    for axes, (column, axis_label) in zip(panels.flat, axis_labels.items(), strict=True):
        for channel, channel_rows in rows.groupby("channel"):
            plot_interval_band(
                axes,
                channel_rows,
                "size",
                column,
                scale=100 if "%" in axis_label else 1,
                label=channel,
                color=CHANNEL_COLOURS[channel],
                linestyle="-" if channel == "clean" else "--",
            )
        axes.set(ylabel=axis_label, xticks=range(1, rows["size"].max() + 1, 2))
    for axes in panels[1]:
        axes.set_xlabel("Number of features")
    panels[0, 0].legend()
    return figure
