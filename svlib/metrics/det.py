"""The detection error trade-off (DET) curve: the ROC on normal-deviate axes (chapter 1)."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from svlib.metrics.detection import compute_roc

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

TICK_PERCENTAGES = (0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95, 99)
MIN_PLOTTED_RATE = 1e-12  # a rate of 0 or 1 has an infinite normal deviate


def plot_det(
    axes: "Axes",
    target_scores: ArrayLike,
    nontarget_scores: ArrayLike,
    *,
    limits: tuple[float, float] = (0.001, 0.6),
    **line_properties: Any,
) -> "Line2D":
    """Draw a DET curve on ``axes``, whose data coordinates are rates from 0 to 1.

    Parameters
    ----------
    limits : the lowest and the highest rate on both axes
    line_properties : passed to ``axes.plot``, such as ``label`` and ``color``
    """
    x, y = compute_roc(target_scores, nontarget_scores)
    is_corner = np.concatenate([[True], x[:-2] != x[2:], [True]])  # not inside a vertical segment
    (line,) = axes.plot(x[is_corner], y[is_corner], **line_properties)
    axes.set_xscale("function", functions=(_compute_normal_deviate, ndtr))
    axes.set_yscale("function", functions=(_compute_normal_deviate, ndtr))
    ticks, labels = np.divide(TICK_PERCENTAGES, 100), [f"{tick:g}" for tick in TICK_PERCENTAGES]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts (%)", ylabel="False rejects (%)")
    axes.set_box_aspect(1)
    axes.grid(True)
    return line


def _compute_normal_deviate(rates: ArrayLike) -> np.ndarray:
    return ndtri(np.clip(rates, MIN_PLOTTED_RATE, 1 - MIN_PLOTTED_RATE))
