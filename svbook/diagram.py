"""Block diagrams, drawn in HTML so that their text stays legible at any width."""

from collections.abc import Mapping, Sequence
from html import escape

from IPython.display import HTML, display

from svbook.markup import format_figure
from svbook.plots.style import BLUE, GREY
from svlib.errors import check_choice

SYSTEM_STAGES = {
    "Enrolment": ("Speech", "Channel", "Features", "Speaker model"),
    "Test": ("Speech", "Channel", "Features", "Score against the model", "Decision"),
}

# A notebook has no style sheet of ours, so the styles are inline.
_ROW_STYLE = "display:flex;flex-wrap:wrap;align-items:center;gap:0.4em;margin:0.2em 0 0.7em"
_BLOCK_STYLE = "display:inline-block;border-radius:4px;padding:0.45em 0.6em;text-align:center"
_PLAIN_STYLE = f"{_BLOCK_STYLE};border:1px solid {GREY}"
_HIGHLIGHT_STYLE = (
    f"{_BLOCK_STYLE};border:1px solid {BLUE};background:{BLUE};color:white;font-weight:700"
)


def show_block_diagram(
    stages: Sequence[str] | Mapping[str, Sequence[str]] = SYSTEM_STAGES,
    *,
    highlight: str | Sequence[str] = (),
    caption: str,
    label: str = "",
) -> None:
    """Show blocks joined by arrows, with the current part of the system highlighted.

    Parameters
    ----------
    stages : the names of the blocks in order, or several such rows by title
    highlight : the name of each block to highlight, in whichever rows have it
    caption : plain text, shown under the diagram
    label : a literal such as ``"fig-system"``, which numbers the diagram as a figure
    """
    rows = stages if isinstance(stages, Mapping) else {"": stages}
    highlighted = [highlight] if isinstance(highlight, str) else highlight
    all_names = dict.fromkeys(name for names in rows.values() for name in names)
    for name in highlighted:
        check_choice("highlight", name, all_names)
    content = "".join(_format_row(title, names, highlighted) for title, names in rows.items())
    display(HTML(format_figure(content, caption, label, "sv-diagram")))


def _format_row(title: str, names: Sequence[str], highlighted: Sequence[str]) -> str:
    items = []
    for index, name in enumerate(names):
        if name in highlighted:
            block = f'<span style="{_HIGHLIGHT_STYLE}" aria-current="step">{escape(name)}</span>'
        else:
            block = f'<span style="{_PLAIN_STYLE}">{escape(name)}</span>'
        arrow = '<span aria-hidden="true" style="margin-right:0.4em">→</span>' if index else ""
        items.append(f'<span role="listitem">{arrow}{block}</span>')
    heading = f'<div style="font-weight:600">{escape(title)}</div>' if title else ""
    return f'{heading}<div role="list" style="{_ROW_STYLE}">{"".join(items)}</div>'
