"""Sliders, stored and live, without a browser."""

import functools
import json
import re
from unittest import mock

import pytest

from svbook import Control, create_figure, slider
from svbook.snapshot import snapshot_globals
from svlib import SvlibError

MARKUP = "</script><b>$x_$"


def capture_slider(draw, figure, **options):
    with mock.patch("svbook.sliders.display") as display:
        slider(figure, draw, caption=MARKUP, alt=MARKUP, **options)
    return display.call_args.args[0]


def build_bar_slider():
    figure, axes = create_figure(height=1)
    axes.set(xlim=(0, 4), ylim=(0, 4))

    def draw(height, name):
        axes.bar(height, height, label=name)
        axes.legend()
        return f"{name} {height}"

    controls = {"height": Control("Height", [1, 2, 3]), "name": Control("Name", ["a", MARKUP])}
    return capture_slider(draw, figure, **controls)


def test_slider_live_frames_equal_stored_frames_in_any_order(monkeypatch):
    height, name, output = build_bar_slider().children
    monkeypatch.setenv("SVLIB_BUILDING", "book")
    html = build_bar_slider().data
    frames = json.loads(re.search(r'json">(.*)</script>', html)[1])["frames"]
    assert len({url for url, _ in frames.values()}) == 6
    for height.value, name.value in [(2, 1), (0, 0), (1, 1), (2, 0)]:
        assert frames[f"{height.value},{name.value}"][0] in output.value
    assert "<b>" not in html + output.value


def test_slider_shows_an_error_instead_of_a_stale_frame():
    view = capture_slider(
        lambda label: f"{1 / label}", create_figure(height=1)[0], label=Control("x", [1, 0])
    )
    control, output = view.children
    control.value = 1
    assert "ZeroDivisionError" in output.value and "<img" not in output.value


@pytest.mark.parametrize(("values", "start"), [([], None), ([1, 2], 3)])
def test_control_rejects_a_start_outside_its_values(values, start):
    with pytest.raises(SvlibError, match="'Rank'"):
        Control("Rank", values, start)


@pytest.mark.parametrize(
    "expression",
    ["read", "lambda: read()", "wrap(read)", "partial(call, read)", "lambda: recurse(3)"],
)
def test_snapshot_globals_ignores_later_assignments(expression):
    namespace = {"__name__": "__main__", "partial": functools.partial}
    exec(
        "value = 'before'\n"
        "def read(): return value\n"
        "def call(function): return function()\n"
        "def wrap(function): return lambda: function()\n"
        "def recurse(depth): return recurse(depth - 1) if depth else read()\n",
        namespace,
    )
    original = eval(expression, namespace)
    snapshot = snapshot_globals(original)
    namespace["value"] = "after"
    assert (original(), snapshot()) == ("after", "before")
