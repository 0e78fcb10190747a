"""Identification rates over the warp's α and β (chapter 10)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from svbook.plots.style import GREEN, GREY, VERMILION, create_figure
from svbook.tables import paper
from svlib.errors import SvlibError


def tabulate_beta_sweep(rows: pd.DataFrame) -> pd.DataFrame:
    """Lay out a sweep of β over the protocol ``pairs`` as the paper's Table 1, in percent.

    Parameters
    ----------
    rows : the columns ``fold``, ``beta`` and ``identification``, for one α, channel and system
    """
    if rows.duplicated(["fold", "beta"]).any():
        raise SvlibError(
            "rows has several results for one fold and beta. Select one alpha, channel and system."
        )
    rates = 100 * rows.pivot(index="fold", columns="beta", values="identification")
    averaged = rates.drop(paper.FIRST_PAIR)
    rates.loc["Average"], rates.loc["Deviation"] = averaged.mean(), averaged.std(ddof=0)
    return rates.rename_axis(index=None, columns="β")


def plot_beta_sweeps(table: pd.DataFrame, mfcc_percentage: float, title: str = "Ours") -> Figure:
    """Plot the paper's Figure 3 beside the same figure for ``table``.

    Parameters
    ----------
    table : the result of :func:`tabulate_beta_sweep`
    mfcc_percentage : the identification rate of MFCCs in the same system
    title : of our panel
    """
    figure, panels = create_figure(1, 2, height=3.2)
    published = (paper.BETAS, paper.AVERAGES, paper.DEVIATIONS, paper.MFCC)
    ours = (table.columns, table.loc["Average"], table.loc["Deviation"], mfcc_percentage)
    for axes, (betas, means, deviations, baseline), colour, label in (
        (panels[0], published, GREY, "MFCC, quoted from another system"),
        (panels[1], ours, VERMILION, "MFCC, same system"),
    ):
        axes.errorbar(betas, means, deviations, fmt=".-", color=colour, elinewidth=0.7)
        axes.axhline(baseline, color=GREEN, linestyle="--", label=label)
        axes.set(xlabel="β", ylabel="Identified (%)")
        axes.legend(loc="lower center")
    # Both panels span the same number of points, so that their slopes can be compared.
    span = 1.15 * max(np.ptp(axes.get_ylim()) for axes in panels)
    for axes, panel_title in zip(panels, ("Published: 630 speakers, NTIMIT", title), strict=True):
        top = axes.get_ylim()[1]
        axes.set(title=panel_title, ylim=(top - span, top))
    return figure


def plot_alpha_beta_surfaces(sweep: pd.DataFrame) -> Figure:
    """Plot identification in percent over α and β: a panel for each channel, one colour scale."""
    figure, panels = create_figure(1, sweep.channel.nunique(), height=2.7, squeeze=False)
    min_rate = 100 * sweep.identification.quantile(0.05)
    for axes, (channel, rows) in zip(panels[0], sweep.groupby("channel"), strict=True):
        rates = 100 * rows.pivot(index="alpha", columns="beta", values="identification")
        axes.imshow(rates, cmap="viridis", vmin=min_rate, vmax=100, origin="lower", aspect="auto")
        for (row, column), rate in np.ndenumerate(rates):
            colour = "black" if rate > (min_rate + 100) / 2 else "white"
            axes.text(column, row, f"{rate:.1f}", ha="center", va="center", color=colour, size=8)
        axes.set_xticks(range(rates.shape[1]), [f"{beta:g}" for beta in rates.columns])
        axes.set_yticks(range(rates.shape[0]), [f"{alpha:g}" for alpha in rates.index])
        axes.set(title=f"Identified (%), {channel}", xlabel="β", ylabel="α")
    return figure
