"""One recording against time: waveform, spectrogram, phone labels and segment network."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from svbook.plots.style import BLACK, CLASS_COLOURS
from svlib.arrays import IntArray
from svlib.audio import SAMPLE_RATE, Seconds, Signal
from svlib.corpora import PHONE_CLASSES, Labels
from svlib.features import THESIS_FRAME_RATE, compute_power_spectrum, to_decibels

_DYNAMIC_RANGE = 65  # dB from a spectrogram's maximum, which is black, down to white
_CLASS_OPACITY = 0.45
_SEGMENT_COLOUR = "#C4C4C4"


def plot_waveform(axes: Axes, signal: Signal) -> None:
    """Plot a 16 kHz signal against time in seconds."""
    axes.plot(np.arange(len(signal)) / SAMPLE_RATE, signal, color=BLACK, linewidth=0.4)
    axes.set_ylabel("Amplitude")


def plot_spectrogram(axes: Axes, signal: Signal) -> None:
    """Plot the power spectrum of a 16 kHz signal against seconds and kHz. Darker is stronger."""
    levels = to_decibels(compute_power_spectrum(signal))
    start, end = np.array([-0.5, len(levels) - 0.5]) / THESIS_FRAME_RATE
    extent = (start, end, 0, SAMPLE_RATE / 2000)
    min_level = levels.max() - _DYNAMIC_RANGE
    axes.imshow(levels.T, origin="lower", aspect="auto", extent=extent, vmin=min_level)
    axes.set_ylabel("Frequency (kHz)")


def plot_phone_labels(
    axes: Axes, labels: Labels, time_range: tuple[Seconds, Seconds], title: str = "Phones"
) -> None:
    """Draw a box for each phone within ``time_range``, in the colour of its class."""
    min_time, max_time = time_range
    phones = zip(labels.phones, labels.classes, labels.starts, labels.ends, strict=True)
    for phone, class_index, start, end in phones:
        start, end = max(start, min_time), min(end, max_time)
        if start < end:
            colour = (CLASS_COLOURS[class_index], _CLASS_OPACITY)
            axes.axvspan(start, end, facecolor=colour, edgecolor="white")
            is_narrow = end - start <= 0.02 * (max_time - min_time)
            position = ((start + end) / 2, 0.15 if is_narrow else 0.5)
            axes.text(*position, phone, ha="center", va="center", fontsize=8)
    axes.set(xlim=time_range, ylim=(0, 1), yticks=[])
    axes.set_ylabel(title, rotation=0, ha="right", va="center")


def add_class_legend(figure: Figure) -> None:
    """Add the colours of the six phone classes under ``figure``."""
    patches = [Patch(color=colour, alpha=_CLASS_OPACITY, linewidth=0) for colour in CLASS_COLOURS]
    figure.legend(patches, PHONE_CLASSES, loc="outside lower center", ncols=6, columnspacing=1)


def plot_segment_network(axes: Axes, spans: IntArray, path: IntArray | None = None) -> None:
    """Draw a box for each segment, stacked so that none overlap.

    Parameters
    ----------
    spans : shape (segment_count, 2), the start and end of each segment in 5 ms frames
    path : the spans to draw dark
    """
    path_spans = set() if path is None else set(map(tuple, path))
    rows: list[list[tuple[int, int]]] = []
    boxes, colours = [], []
    for start, end in sorted(spans.tolist(), key=lambda span: span[1] - span[0]):
        row_index = _find_free_row(rows, start, end)
        if row_index == len(rows):
            rows.append([])
        rows[row_index].append((start, end))
        left, right = start / THESIS_FRAME_RATE, end / THESIS_FRAME_RATE
        bottom, top = row_index, row_index + 1
        boxes.append([(left, bottom), (right, bottom), (right, top), (left, top)])
        colours.append(BLACK if (start, end) in path_spans else _SEGMENT_COLOUR)
    axes.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors="white"))
    axes.set(ylim=(0, len(rows)), yticks=[], ylabel="Segments")


def _find_free_row(rows: list[list[tuple[int, int]]], start: int, end: int) -> int:
    for index, row in enumerate(rows):
        if all(other_end <= start or end <= other_start for other_start, other_end in row):
            return index
    return len(rows)
