"""The scores behind a verification or an identification (chapter 18)."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from svbook.plots.style import BLACK, NONTARGET_COLOUR, TARGET_COLOUR

if TYPE_CHECKING:
    from svlib.voices import Identification, Verification


def plot_speaker_ranking(axes: Axes, identification: "Identification", max_count: int = 8) -> None:
    """Plot the ``max_count`` best scores, and the threshold that the best must reach."""
    scores = dict(list(identification.scores.items())[:max_count])
    _plot_bars(axes, scores, [name == identification.speaker for name in scores])
    axes.axvline(identification.threshold, color=BLACK, linestyle="--")
    axes.set(xlabel="Log-likelihood ratio (dashed: threshold)")


def plot_evidence(axes: Axes, verification: "Verification") -> None:
    """Plot what each subsystem adds to, or subtracts from, the score of one claim."""
    evidence = verification.evidence
    _plot_bars(axes, evidence, [value > 0 for value in evidence.values()])
    axes.set(xlabel=f"Evidence for {verification.name} (total {verification.score:z.1f})")


def _plot_bars(axes: Axes, values: dict[str, float], target_flags: list[bool]) -> None:
    heights = range(0, -len(values), -1)
    colours = [TARGET_COLOUR if is_target else NONTARGET_COLOUR for is_target in target_flags]
    axes.barh(heights, list(values.values()), color=colours)
    axes.set_yticks(heights, list(values))
    axes.axvline(0, color=BLACK, linewidth=0.6)
