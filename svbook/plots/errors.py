"""Score distributions, and the trade between false accepts and false rejects."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svbook.plots.style import BLACK, GREY, NONTARGET_COLOUR, TARGET_COLOUR, create_figure
from svlib.errors import check_choice
from svlib.metrics import Trials, compute_roc, plot_det

_DET_LIMITS = (0.001, 0.6)
_POINTS_PER_ROC_STEP = 20


def plot_score_histograms(axes: Axes, trials: Trials) -> None:
    """Plot the target and the non-target scores, each as percentages of its own kind."""
    bins = np.histogram_bin_edges(trials.scores, 40).tolist()
    for label, scores, colour in (
        ("non-target trials", trials.impostors, NONTARGET_COLOUR),
        ("target trials", trials.targets, TARGET_COLOUR),
    ):
        weights = np.full(len(scores), 100 / len(scores))
        axes.hist(scores, bins, weights=weights, color=colour, alpha=0.6, label=label)
    axes.set(xlabel="Score", ylabel="Trials (%)")
    axes.legend(loc="upper left")


def plot_roc_and_det(curves: Mapping[str, Trials], formats: Sequence[str] = ()) -> Figure:
    """Plot false rejects against false accepts, on linear and on normal-deviate axes.

    Parameters
    ----------
    curves : the trials of each curve, by its label
    formats : a Matplotlib format string for each curve, such as ``"C1--"``
    """
    figure, (roc_axes, det_axes) = create_figure(1, 2, height=3.5)
    formats = formats or ["-"] * len(curves)
    for (label, trials), line_format in zip(curves.items(), formats, strict=True):
        rates = np.array(compute_roc(trials.targets, trials.impostors))
        roc_axes.plot(*100 * rates, line_format, label=label, clip_on=False, zorder=3)
        # The ROC's straight segments are curves on the DET's axes.
        steps = np.arange(rates.shape[1])
        fine_steps = np.linspace(0, steps[-1], _POINTS_PER_ROC_STEP * steps[-1] + 1)
        det_axes.plot(*(np.interp(fine_steps, steps, rate) for rate in rates), line_format)
    roc_axes.plot((0, 100), (0, 100), ":", color=GREY, label="equal errors")
    roc_axes.set(xlim=(0, 100), ylim=(0, 100), title="ROC", aspect="equal")
    roc_axes.set(xlabel="False accepts (%)", ylabel="False rejects (%)")
    roc_axes.legend(loc="upper center")
    _format_det_axes(det_axes, "DET")
    return figure


def plot_det_curves(points: pd.DataFrame) -> Figure:
    """Plot stored DET curves: a panel for each channel, and a curve for each system.

    Parameters
    ----------
    points : the columns ``channel`` and ``system``, and the rates ``fa`` and ``fr``
    """
    figure, panels = create_figure(1, points.channel.nunique(), height=3.9, squeeze=False)
    for axes, (channel, rows) in zip(panels[0], points.groupby("channel", sort=False), strict=True):
        for system, curve in rows.groupby("system", sort=False):
            axes.plot(curve.fa, curve.fr.clip(1e-4), label=system)
        _format_det_axes(axes, str(channel))
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def plot_cohort_errors(axes: Axes, curve: pd.DataFrame, rank_threshold: int) -> None:
    """Plot one cohort size's error rates against the rank threshold, and mark ``rank_threshold``.

    Parameters
    ----------
    curve : the rows of the table ``cohort_curves`` for one channel and size
    """
    check_choice("rank_threshold", rank_threshold, curve["n"].tolist())
    marked_row = curve[curve["n"] == rank_threshold]
    for column, label, colour, line_style in (
        ("accepts", "False accepts, all impostors", NONTARGET_COLOUR, "-"),
        ("counted", "False accepts, as the thesis counts", NONTARGET_COLOUR, "--"),
        ("rejects", "False rejects", TARGET_COLOUR, "-"),
    ):
        axes.plot(curve["n"], 100 * curve[column], line_style, color=colour, label=label)
        axes.plot(rank_threshold, 100 * marked_row[column], "o", color=colour, mec=BLACK)
    axes.axvline(rank_threshold, color=GREY, linewidth=0.8, zorder=0)


def _format_det_axes(axes: Axes, title: str) -> None:
    """Give ``axes`` the scales of :func:`plot_det`, with its line as the equal-error diagonal."""
    diagonal = plot_det(axes, [1], [0], limits=_DET_LIMITS, color=GREY, linestyle=":")
    diagonal.set_data(_DET_LIMITS, _DET_LIMITS)
    axes.set_title(title)
