"""The error of every system, from the thesis to the neural encoder (chapter 15)."""

import pandas as pd
from matplotlib.figure import Figure

from svbook.plots.intervals import plot_interval_bars
from svbook.plots.style import BLUE, GREY, ORANGE, create_figure
from svbook.tables import read_system_history

_SYSTEMS = {  # name: its label, and the colour of its group
    "segment": ("Segments, the 1997 thesis", ORANGE),
    "pfs": ("Parameterized features", ORANGE),
    "gmm": ("GMM", ORANGE),
    "hmm": ("HMM", ORANGE),
    "network": ("Expert networks", ORANGE),
    "improved": ("Improved segments", ORANGE),
    "ubm": ("GMM-UBM", BLUE),
    "ivector": ("i-vectors and PLDA", BLUE),
    "xvector": ("Neural encoder", BLUE),
    "fusion": ("Fusion", BLUE),
    "Resemblyzer": ("Resemblyzer, pretrained", GREY),
}
_PANEL_TITLES = {
    "librispeech-chapters": "LibriSpeech, another session",
    "harper-valley": "Harper Valley, real calls",
}


def plot_system_history(rows: pd.DataFrame | None = None) -> Figure:
    """Plot each system's EER and 95% interval, across sessions and on real calls.

    Chapters 1 to 12 are orange, chapters 13 to 16 are blue, and the outside reference is grey.

    Parameters
    ----------
    rows : by default those of ``svbook.tables.read_system_history``
    """
    rows = read_system_history() if rows is None else rows
    rows = rows[rows.channel == "clean"]
    names = [name for name in _SYSTEMS if name in set(rows.system)]
    figure, panels = create_figure(1, 2, height=1 + 0.27 * len(names), sharex=True, sharey=True)
    for axes, (corpus, title) in zip(panels, _PANEL_TITLES.items(), strict=True):
        for height, name in enumerate(names):
            row = rows[(rows.corpus == corpus) & (rows.system == name)]
            plot_interval_bars(axes, row, "eer", offset=height, color=_SYSTEMS[name][1], ms=5)
            for eer, high in zip(100 * row.eer, 100 * row.eer_high, strict=True):
                axes.text(high, height, f"  {eer:.1f}", va="center", fontsize=8.5)
        axes.set(title=title, xlabel="EER (%)", xlim=(0, 120 * rows.eer_high.max()))
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(names)), [_SYSTEMS[name][0] for name in names])
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    return figure
