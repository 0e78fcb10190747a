"""Experiments that several recipes share, and the columns that describe them."""

import functools
from typing import Any

from svlib.experiments import Evaluation, Experiment, build_experiment
from svlib.metrics import Estimate

MATCHED_CHANNELS = ("clean", "telephone")
HALVES = ("development", "test")  # of speechocean762
_UNSTORED_COLUMNS = ("min_dcf", "session_relation", "background")


@functools.cache
def get_experiment(corpus: str, channel: str, protocol: str | None = None) -> Experiment:
    """Return the experiment on an open corpus, built once in each process."""
    return build_experiment(corpus, channel=channel, protocol=protocol)


def describe_experiment(corpus: str, channel: str, settings: object) -> dict[str, Any]:
    """Return the columns that say what was run, and on how many trials."""
    experiment = get_experiment(corpus, channel)
    return {
        "corpus": experiment.corpus,
        "protocol": experiment.plan.protocol,
        "channel": channel,
        "line": experiment.line,
        "settings": str(settings),
        "target_trials": len(experiment.truth),
        "impostor_trials": len(experiment.truth) * (len(experiment.plan.speakers) - 1),
    }


def summarise_evaluation(evaluation: Evaluation) -> dict[str, Any]:
    """Return the columns of ``evaluation.summary()`` that the tables store."""
    summary = evaluation.summary()
    return {name: value for name, value in summary.items() if name not in _UNSTORED_COLUMNS}


def join_columns(estimates: dict[str, Estimate]) -> dict[str, Any]:
    """Return the three columns of each estimate."""
    columns: dict[str, Any] = {}
    for name, estimate in estimates.items():
        columns |= estimate.to_columns(name)
    return columns
