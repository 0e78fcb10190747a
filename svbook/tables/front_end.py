"""The two orders of the logarithm and the mel filters, at full size (chapter 2)."""

from svbook.tables.experiments import MATCHED_CHANNELS, get_experiment, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.metrics import difference
from svlib.systems import Segment


def compute_log_order(channel: str) -> Rows:
    """Error rates on the development speakers, and each order's rank EER minus the thesis's."""
    experiment = get_experiment("development", channel)
    evaluations = {
        "log first": experiment.run(Segment(log_first=True)),
        "filters first": experiment.run(Segment(log_first=False)),
    }
    reference = evaluations["log first"].trials
    return [
        summarise_evaluation(evaluation)
        | {"order": order}
        | difference(evaluation.trials, reference, "rank_eer").to_columns("change")
        for order, evaluation in evaluations.items()
    ]


RECIPES = [
    Recipe(
        "log_order",
        compute_log_order,
        build_grid(channel=MATCHED_CHANNELS),
        check={"channel": "clean"},
        corpora=("development",),
    )
]
