"""One style for every figure: Okabe and Ito's colour-blind-safe palette, on white."""

from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#888888", "#222222"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)
CLASS_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, GREY)  # in the order of PHONE_CLASSES
CHANNEL_COLOURS = {"clean": BLUE, "telephone": VERMILION, "mismatch": GREEN}
TARGET_COLOUR, NONTARGET_COLOUR = BLUE, VERMILION  # also false rejects and false accepts
SCREEN_DPI = 110

_FIGURE_WIDTH = 7.2  # inches
_RC_PARAMETERS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.dpi": SCREEN_DPI,
    "font.size": 9.5,
    "grid.alpha": 0.3,
    "image.cmap": "gray_r",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "text.parse_math": False,  # a speaker's name may contain dollar signs
}


def create_figure(
    row_count: int = 1, column_count: int = 1, *, height: float = 3, **options: Any
) -> tuple[Figure, Any]:
    """Return a page-wide figure and its axes, as ``pyplot.subplots`` does.

    Text is not parsed as mathematics, unless it is drawn with ``parse_math=True``.

    Parameters
    ----------
    height : in inches
    options : passed to ``Figure.subplots``
    """
    mpl.rcParams.update(_RC_PARAMETERS)
    figure = Figure(figsize=(_FIGURE_WIDTH, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(row_count, column_count, **options)


def format_log_ticks(axes: Axes) -> None:
    """Label logarithmic axes 0.1, 1, 10, because their default labels need parsed mathematics."""
    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
