"""Evaluating the claims in ``TOPIC.toml`` against the result tables.

A file holds a list ``claim``, whose entries have:

- ``section``, ``claim``, ``published``, ``target`` and optionally ``is_leading`` and ``corpus``,
  as in :class:`Claim`.
- Our figure. Either ``table``, ``column`` and ``where`` (and ``minus``, the changes to ``where``
  that select a row to subtract), or ``function`` and ``arguments`` for a function of
  :mod:`svbook.claims.measures`, or the text ``ours``.
- ``unit``: ``"%"``, ``"points"`` or any other; and ``quantity``, which names the figure.
- One test: ``above`` and ``below``; ``size``; ``minimum`` and ``maximum`` for a figure with no
  interval; or a ``verdict`` for a claim that no open data can test.
"""

import tomllib
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from svbook.claims import measures
from svbook.claims.verdicts import (
    HELD,
    INCONSISTENT,
    LICENSED,
    NOT_HELD,
    REMARK,
    format_number,
    format_points,
    judge_range,
    judge_size,
)
from svbook.tables.files import get_estimate, get_row, read_estimate
from svlib.errors import SvlibError, check_choice
from svlib.metrics import Estimate

TOPICS = (
    *("front_end", "segment", "cohorts", "search", "telephone", "baselines", "improvements"),
    *("mixtures", "parameterized"),
)
_TEST_KEYS = ({"above", "below"}, {"size"}, {"minimum", "maximum"}, {"verdict"})
_KEYS = {
    *("section", "claim", "published", "target", "is_leading", "corpus", "unit", "quantity"),
    *("table", "column", "where", "minus", "function", "arguments", "ours"),
}.union(*_TEST_KEYS)


class Claim(NamedTuple):
    """One row of the replication scorecard."""

    section: str  # such as "Thesis 4.5" or "Paper 4.2"
    claim: str  # in our words
    published: str
    ours: str  # computed from the result tables, with its unit and interval
    corpus: str
    verdict: str
    target: str  # the MyST label of the section that runs the experiment
    is_leading: bool = False  # whether it is in the scorecard's first table


def load_claims(topic: str) -> list[Claim]:
    """Evaluate the claims on one of ``TOPICS``."""
    check_choice("topic", topic, TOPICS)
    content = tomllib.loads(Path(__file__).with_name(f"{topic}.toml").read_text(encoding="utf-8"))
    return [evaluate_claim(entry) for entry in content["claim"]]


def evaluate_claim(entry: dict[str, Any]) -> Claim:
    """Measure and judge one entry of a claims file."""
    if unknown := entry.keys() - _KEYS:
        raise SvlibError(f"Claim {entry['claim']!r} has unknown keys {sorted(unknown)}.")
    if sum(bool(keys & entry.keys()) for keys in _TEST_KEYS) != 1:
        raise SvlibError(f"Claim {entry['claim']!r} must have exactly one kind of test.")
    figure, corpus = _measure(entry)
    verdict, ours = _judge(entry, figure), _format_figure(figure, entry.get("unit", ""))
    if "quantity" in entry:
        ours = f"{entry['quantity']}: {ours}"
    if verdict == NOT_HELD and "size" in entry:
        assert isinstance(figure, Estimate)
        if min(figure.low / entry["size"], figure.high / entry["size"]) > 0:
            ours += "; the same direction, but smaller"
    return Claim(
        section=entry["section"],
        claim=entry["claim"],
        published=entry["published"],
        ours=ours,
        corpus=entry.get("corpus", corpus),
        verdict=verdict,
        target=entry["target"],
        is_leading=entry.get("is_leading", False),
    )


def _measure(entry: dict[str, Any]) -> tuple[Estimate | float | str, str]:
    """Return our figure, and the corpus of its row if it has one."""
    if "ours" in entry:
        return entry["ours"], "the source's own text"
    if "function" in entry:
        return getattr(measures, entry["function"])(**entry.get("arguments", {})), ""
    row = get_row(entry["table"], **entry["where"])
    estimate = read_estimate(row, entry["column"])
    if "minus" in entry:  # unpaired, so the interval spans the extremes of both
        other = get_estimate(entry["table"], entry["column"], **entry["where"] | entry["minus"])
        estimate = Estimate(
            estimate.value - other.value, estimate.low - other.high, estimate.high - other.low
        )
    is_simulated = row.get("line") == "simulated"
    return estimate, f"{row['corpus']}, simulated line" if is_simulated else row["corpus"]


def _judge(entry: dict[str, Any], figure: Estimate | float | str) -> str:
    if "verdict" in entry:
        check_choice("verdict", entry["verdict"], (LICENSED, INCONSISTENT, REMARK))
        return entry["verdict"]
    if entry.keys() & {"minimum", "maximum"}:
        return (
            HELD if entry.get("minimum", -inf) <= figure <= entry.get("maximum", inf) else NOT_HELD
        )
    assert isinstance(figure, Estimate), f"Claim {entry['claim']!r} needs an interval."
    if "size" in entry:
        return judge_size(figure, entry["size"])
    return judge_range(figure, above=entry.get("above", -inf), below=entry.get("below", inf))


def _format_figure(figure: Estimate | float | str, unit: str) -> str:
    if isinstance(figure, str):
        return figure
    if isinstance(figure, Estimate):
        formatters = {"%": repr, "points": format_points}
        return formatters[unit](figure) if unit in formatters else format_number(figure, unit)
    if unit == "%":
        return f"{100 * figure:.3g}%"
    number = f"{figure:.3g}" if isinstance(figure, float) else f"{figure:,}"
    return f"{number} {unit}".rstrip()
