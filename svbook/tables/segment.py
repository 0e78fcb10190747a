"""The thesis's system at full size (chapter 5)."""

from svbook.tables.experiments import HALVES, get_experiment, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.experiments import CHANNELS
from svlib.systems import Segment


def compute_baseline(corpus: str, channel: str, boundaries: str) -> Rows:
    """Error rates through the network, and on the aligner's own boundaries for comparison."""
    evaluation = get_experiment(corpus, channel).run(Segment(boundaries=boundaries))
    return [summarise_evaluation(evaluation) | {"boundaries": boundaries}]


RECIPES = [
    Recipe(
        "baseline",
        compute_baseline,
        build_grid(
            corpus=[*HALVES, "librispeech"], channel=CHANNELS, boundaries=["network", "labels"]
        ),
        check={"corpus": "test", "channel": "telephone", "boundaries": "network"},
    )
]
