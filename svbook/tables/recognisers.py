"""Every system on the same trials: across sessions, and on real calls (chapters 14 to 16)."""

from svbook.tables.experiments import get_experiment, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.systems import SYSTEMS

_CHANNEL_ROBUST_SYSTEMS = ("ubm", "ivector", "xvector", "fusion")


def compute_recognisers(corpus: str, channel: str, system: str) -> Rows:
    """Error rates and minDCF under the protocol ``sessions``."""
    evaluation = get_experiment(corpus, channel).run(system)
    return [summarise_evaluation(evaluation) | {"min_dcf": evaluation.min_dcf}]


RECIPES = [
    Recipe(
        "recognisers",
        compute_recognisers,
        build_grid(
            corpus=["librispeech-chapters", "harper-valley"], channel=["clean"], system=SYSTEMS
        )
        + build_grid(
            corpus=["librispeech-chapters"],
            channel=["telephone", "mismatch"],
            system=_CHANNEL_ROBUST_SYSTEMS,
        ),
        check={"corpus": "harper-valley", "channel": "clean", "system": "xvector"},
        requires_labels=False,
    )
]
