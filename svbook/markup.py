"""HTML fragments that look the same in the built book and in a notebook."""

import base64
import io
from html import escape

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from svbook.plots.style import SCREEN_DPI, format_log_ticks

# The build and the export replace a label such as "fig-det" by its number, "Figure 1.2".
_UNRESOLVED_LABEL_PREFIXES = ("fig-", "tab-")
_STILL_DPI = 1.5 * SCREEN_DPI


def encode_data_url(media_type: str, content: bytes) -> str:
    """Return ``content`` as a base64 data URL."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_figure(figure: Figure, *, is_frame: bool = False) -> str:
    """Render ``figure`` as a WebP data URL.

    A slider stores many frames, so ``is_frame`` selects a lower resolution and lossy compression.
    """
    for axes in figure.axes:
        format_log_ticks(axes)
    figure.set_dpi(SCREEN_DPI if is_frame else _STILL_DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    content = io.BytesIO()
    image.save(content, "webp", lossless=not is_frame, quality=70 if is_frame else 30, method=1)
    return encode_data_url("image/webp", content.getvalue())


def format_image(figure: Figure, url: str, alt: str) -> str:
    """Return the HTML that shows ``url``, a rendering of ``figure``, at the figure's own size."""
    width, height = (round(inches * SCREEN_DPI) for inches in figure.get_size_inches())
    return (
        f'<div class="sv-image"><img src="{url}" alt="{escape(alt)}" width="{width}" '
        f'height="{height}" style="max-width:100%;height:auto"></div>'
    )


def format_figure(content: str, caption: str, label: str = "", css_class: str = "") -> str:
    """Return a ``figure`` element with the HTML ``content`` above a plain-text ``caption``."""
    is_numbered = label and not label.startswith(_UNRESOLVED_LABEL_PREFIXES)
    number = f"<b>{escape(label)}.</b> " if is_numbered else ""
    return (
        f'<figure class="sv-figure mathjax_ignore {css_class}" style="margin:0.5rem 0 1rem">'
        f"{content}<figcaption>{number}{escape(caption)}</figcaption></figure>"
    )
