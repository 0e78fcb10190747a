"""Every live slider in the book: the kernel's time from a new value to the new frame."""

import contextlib
import io
import math
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import jupytext
import numpy as np

from benchmarks.timing import Row, measure_time
from svbook.paths import BOOK_DIRECTORY

MAX_MOVE_COUNT = 8


def measure_slider(widget: Any, output: Any) -> float:
    """Return the median time to move ``widget`` to another value and redraw ``output``."""
    indices = [index for index in range(len(widget.options)) if index != widget.value]
    durations = []
    for index in indices[:: math.ceil(len(indices) / MAX_MOVE_COUNT)]:
        durations.append(measure_time(partial(setattr, widget, "value", index), 1))
        if 'role="alert"' in output.value:
            raise RuntimeError(f"The slider {widget.description!r} failed: {output.value}")
    return float(np.median(durations))


def measure_chapter(path: Path) -> list[Row]:
    """Execute a chapter's cells, and time each slider that they display."""
    rows = []
    namespace: dict[str, Any] = {}
    for cell in jupytext.read(path).cells:
        if cell.cell_type != "code":
            continue
        with (
            mock.patch("svbook.sliders.display") as display,
            contextlib.redirect_stdout(io.StringIO()),
        ):
            exec(cell.source, namespace)
        for call in display.call_args_list:
            *widgets, output = call.args[0].children
            for widget in widgets:
                description = f"chapter {int(path.name[:2])}: {widget.description}"
                duration = measure_slider(widget, output)
                rows.append({"work": description, "ours": duration, "target": "0.15 s"})
    return rows


def run_benchmark() -> list[Row]:
    """Time the sliders of every chapter."""
    paths = sorted((BOOK_DIRECTORY / "chapters").glob("*.md"))
    return [row for path in paths for row in measure_chapter(path)]
