"""Figures, audio players, tables and source listings."""

import inspect
import io
import re
import textwrap
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import av
import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from svbook.markup import encode_data_url, encode_figure, format_figure, format_image
from svbook.tables import read_estimate
from svlib.audio import SAMPLE_RATE, normalise_peak

_PLAYBACK_PEAK = 0.7
_MP3_BIT_RATE = 48_000
_PAUSE_OTHER_PLAYERS = "for (const p of document.querySelectorAll('audio')) p != this && p.pause()"
_RATE_HEADINGS = {"identification": "Identified", "eer": "EER", "rank_eer": "Rank EER"}
_INTERVAL = re.compile(r"\(([−+]?[\d.]+) to ([−+]?[\d.]+)\)")


def show_figure(figure: Figure, *, caption: str, alt: str, label: str = "") -> None:
    """Show a Matplotlib figure.

    Parameters
    ----------
    caption : plain text, shown under the figure
    alt : a description for readers who cannot see the figure
    label : a literal such as ``"fig-det"``, which numbers the figure and lets the text cite it
    """
    display(HTML(format_figure(format_image(figure, encode_figure(figure), alt), caption, label)))


def show_audio(signals: Mapping[str, ArrayLike]) -> None:
    """Show a player for each signal. All play at the same peak level, one at a time.

    Parameters
    ----------
    signals : each player's title, and its 16 kHz samples of shape (sample_count,)
    """
    players = "".join(
        f'<div><div>{escape(title)}</div><audio controls src="{_encode_mp3(signal)}" '
        f'aria-label="{escape(title)}" onplay="{_PAUSE_OTHER_PLAYERS}"></audio></div>'
        for title, signal in signals.items()
    )
    display(HTML(f'<div class="sv-audio mathjax_ignore">{players}</div>'))


def show_table(
    rows: pd.DataFrame | list[dict[str, Any]], *, caption: str, label: str = "", index: bool = False
) -> None:
    """Show every row of a table. Floats get three significant figures.

    Parameters
    ----------
    caption : plain text, shown under the table
    label : a literal such as ``"tab-rates"``, which numbers the table and lets the text cite it
    index : whether to show the data frame's index
    """
    table = pd.DataFrame(rows).map(_format_value).to_html(index=index, border=0, justify="left")
    content = f'<div class="sv-table" tabindex="0">{table}</div>'
    display(HTML(format_figure(content, caption, label)))


def format_rates(rows: pd.DataFrame | list[dict[str, Any]], *columns: str) -> pd.DataFrame:
    """Select ``columns`` of result rows, then format each rate with its interval.

    Returns
    -------
    A table for :func:`show_table`, with whichever of ``identification``, ``eer`` and
    ``rank_eer`` the rows hold.
    """
    rows = pd.DataFrame(rows)
    table = rows[list(columns)].rename(columns=lambda name: name.replace("_", " ").capitalize())
    for rate, heading in _RATE_HEADINGS.items():
        if rate in rows:
            table[heading] = [str(read_estimate(row, rate)) for _, row in rows.iterrows()]
    return table


def show_source(function: Callable[..., Any]) -> None:
    """Show the source code of a function or class, including one compiled by numba."""
    code = inspect.getsource(getattr(function, "py_func", function))
    display(Markdown(f"```python\n{textwrap.dedent(code)}```"))


def _encode_mp3(signal: ArrayLike) -> str:
    samples = normalise_peak(np.asarray(signal, float), _PLAYBACK_PEAK).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    content = io.BytesIO()
    with av.open(content, "w", format="mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=_MP3_BIT_RATE)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return encode_data_url("audio/mpeg", content.getvalue())


def _format_value(value: Any) -> str:
    if not isinstance(value, float):
        return _INTERVAL.sub("(\\1\u00a0to\u00a0\\2)", str(value))  # no line break in an interval
    if np.isnan(value):
        return ""
    text = f"{value:z.3g}" if abs(value) < 100 else f"{value:,.0f}"
    return text.replace("-", "−")
