"""Who spoke when (chapter 17)."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes

from svbook.plots.style import PALETTE
from svlib.metrics import Turn


def plot_turns(axes: Axes, turns: Sequence[Turn]) -> None:
    """Draw a row of bars for each speaker, in order of first appearance, against seconds."""
    speakers = list(dict.fromkeys(turn.speaker for turn in sorted(turns)))
    for (row, speaker), colour in zip(enumerate(speakers), cycle(PALETTE)):
        spans = [(turn.start, turn.end - turn.start) for turn in turns if turn.speaker == speaker]
        axes.broken_barh(spans, (row - 0.4, 0.8), color=colour, linewidth=0)
    axes.set_yticks(range(len(speakers)), speakers)
    axes.set_ylim(max(len(speakers), 1) - 0.5, -0.5)
