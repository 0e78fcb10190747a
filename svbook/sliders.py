"""The one slider mechanism: ipywidgets under a live kernel, stored frames in the built book."""

import itertools
import json
from collections.abc import Callable, Iterable
from html import escape
from typing import Any, NamedTuple

import ipywidgets
from IPython.display import HTML, display
from matplotlib.figure import Figure

from svbook.markup import encode_figure, format_figure, format_image
from svbook.paths import get_building_directory
from svbook.snapshot import snapshot_globals
from svlib.errors import SvlibError, check_choice


class Control:
    """One slider.

    Parameters
    ----------
    label : the text beside the slider
    values : the values that it can take, in order
    start : its initial value; by default the first
    """

    def __init__(self, label: str, values: Iterable[Any], start: Any = None) -> None:
        self.label, self.values = label, list(values)
        if not self.values:
            raise SvlibError(f"values of the control {label!r} must not be empty.")
        if start is not None:
            check_choice(f"start of the control {label!r}", start, self.values)
        self.start_index = 0 if start is None else self.values.index(start)
        self.value_names = [
            f"{value:zg}" if isinstance(value, float) else str(value) for value in self.values
        ]


class _Frame(NamedTuple):
    url: str
    status: str  # the sentence that ``draw`` returned


class _Animation:
    """A figure whose static artists stay, while those that ``draw`` adds change with each frame."""

    def __init__(
        self, figure: Figure, draw: Callable[..., str | None], controls: dict[str, Control]
    ) -> None:
        self.figure, self.draw, self.controls = figure, draw, controls
        self.static_artists = {axes: set(axes.get_children()) for axes in figure.axes}
        self.first_frame = self.render_frame(control.start_index for control in controls.values())
        # The first frame fixes the layout and the limits, so that no axis moves afterwards.
        figure.set_layout_engine("none")
        for axes in figure.axes:
            axes.set_autoscale_on(False)

    def render_frame(self, indices: Iterable[int]) -> _Frame:
        """Draw the figure for one value index of each control."""
        for axes, static_artists in self.static_artists.items():
            for artist in set(axes.get_children()) - static_artists:
                artist.remove()
            axes.containers.clear()
            axes.set_prop_cycle(None)
        selection = zip(self.controls.items(), indices, strict=True)
        status = self.draw(**{name: control.values[index] for (name, control), index in selection})
        return _Frame(encode_figure(self.figure, is_frame=True), status or "")

    def format_frame(self, frame: _Frame, alt: str) -> str:
        """Return the HTML of a frame's sentence and image."""
        image = format_image(self.figure, frame.url, alt)
        return f'<p aria-live="polite">{escape(frame.status)}</p>{image}'


def slider(
    fig: Figure,
    draw: Callable[..., str | None],
    *,
    caption: str,
    alt: str,
    label: str | Control = "",
    **controls: Control,
) -> None:
    """Show ``fig`` under sliders, one for each keyword argument of ``draw``.

    Draw what never changes before calling this. The axes keep the limits of the first frame, so
    set wider ones first if other frames need them.

    Parameters
    ----------
    draw : adds the rest to the figure's axes, and may return a sentence to show with it. It keeps
        the values that the notebook's variables have at this call, whatever later cells assign.
    caption : plain text, shown under the figure
    alt : a description for readers who cannot see the figure
    label : a literal such as ``"fig-rank"``, which numbers the figure and lets the text cite it
    controls : a :class:`Control` for each parameter of ``draw``
    """
    if isinstance(label, Control):  # ``draw`` has a parameter called label
        controls, label = controls | {"label": label}, ""
    animation = _Animation(fig, snapshot_globals(draw), controls)
    build_view = _build_stored_view if get_building_directory() else _build_live_view
    display(build_view(animation, caption, alt, label))


def _build_live_view(animation: _Animation, caption: str, alt: str, label: str) -> ipywidgets.VBox:
    sliders = [
        ipywidgets.SelectionSlider(
            options=[(name, index) for index, name in enumerate(control.value_names)],
            value=control.start_index,
            description=control.label,
            style={"description_width": "initial"},
            layout={"width": "min(100%, 36em)"},
        )
        for control in animation.controls.values()
    ]
    output = ipywidgets.HTML()

    def show_frame(frame: _Frame) -> None:
        output.value = format_figure(animation.format_frame(frame, alt), caption, label)

    def handle_move(_change: object) -> None:
        try:
            show_frame(animation.render_frame(widget.value for widget in sliders))
        except Exception as error:  # Jupyter would only log it, and leave the old frame showing
            output.value = f'<p role="alert">{escape(f"{type(error).__name__}: {error}")}</p>'

    for widget in sliders:
        widget.observe(handle_move, "value")
    show_frame(animation.first_frame)
    return ipywidgets.VBox([*sliders, output])


def _build_stored_view(animation: _Animation, caption: str, alt: str, label: str) -> HTML:
    """Return range inputs over every frame; ``book/_static/book.js`` selects the one to show."""
    controls = animation.controls.values()
    combinations = itertools.product(*(range(len(control.values)) for control in controls))
    frames = {
        ",".join(map(str, indices)): animation.render_frame(indices) for indices in combinations
    }
    data = json.dumps({"frames": frames, "names": [control.value_names for control in controls]})
    escaped_data = data.replace("<", "\\u003c")
    inputs = "".join(
        f'<label><span>{escape(control.label)}</span><input type="range" min="0" '
        f'max="{len(control.values) - 1}" value="{control.start_index}" '
        f'aria-label="{escape(control.label)}">'
        f"<output>{escape(control.value_names[control.start_index])}</output></label>"
        for control in controls
    )
    script = f'<script type="application/json">{escaped_data}</script>'
    content = inputs + animation.format_frame(animation.first_frame, alt) + script
    return HTML(format_figure(content, caption, label, "sv-slider"))
