"""Every system of the 1990s on identical trials: the thesis's Tables 3-1 and 3-2 (chapter 11)."""

import time
from typing import Any

import numpy as np

from svbook.tables.experiments import MATCHED_CHANNELS, get_experiment, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.experiments import CHANNELS
from svlib.metrics import compute_roc, difference
from svlib.systems import make_system

COMPARED_SYSTEMS = ("segment", "improved", "pfs", "gmm", "hmm", "network")
_FALSE_ACCEPT_RATES = np.geomspace(0.0005, 0.5, 31)


def count_parameters(system: str, models: Any) -> int:
    """Count the numbers that enrolment estimated for the speakers, without shared transforms."""
    if system == "network":
        networks = [each for each in (models.detector, *models.experts) if each is not None]
        return sum(array.size for each in networks for array in (*each.coefs_, *each.intercepts_))
    if system == "segment":
        gaussians = models.classes.speakers
        return gaussians.means.size + gaussians.variances.size + gaussians.priors.size
    speaker_models = models if system == "pfs" else models.by_band["wide"]
    if system == "improved":  # a mean, and one triangle of a covariance
        shapes = (each.speaker_density.means.shape for each in speaker_models[0].classes)
        return sum(count * (size + size * (size + 1) // 2) for count, size in shapes)
    if system == "hmm":
        return sum(mixture.means.size for state in speaker_models for mixture in state)
    return sum(m.weights.size + m.means.size + m.variances.size for m in speaker_models)


def compute_baseline_rates(system: str, channel: str) -> Rows:
    """Error rates, and the paired difference in rank EER from the thesis's system."""
    experiment = get_experiment("test", channel)
    evaluation = experiment.run(system)
    change = difference(evaluation.trials, experiment.run("segment").trials, "rank_eer")
    return [summarise_evaluation(evaluation) | change.to_columns("change")]


def compute_baseline_curves(system: str, channel: str) -> Rows:
    """Points on the DET curve of one threshold."""
    evaluation = get_experiment("test", channel).run(system)
    accepts, rejects = compute_roc(evaluation.trials.targets, evaluation.trials.impostors)
    row = {"system": system, "channel": channel, "corpus": evaluation.corpus}
    row |= {"settings": repr(evaluation.system), "protocol": evaluation.plan.protocol}
    return [row | {"fa": fa, "fr": rejects[accepts <= fa].min()} for fa in _FALSE_ACCEPT_RATES]


def compute_baseline_costs(system: str) -> Rows:
    """Size, and processor time beyond the features, for one fold of clean speech."""
    experiment, instance = get_experiment("test", "clean"), make_system(system)
    enrolment, tests = experiment.folds[0].select_features(experiment.extract_features(instance))
    warm_up_models = instance.enrol([group[:1] for group in enrolment[:2]])
    instance.score(warm_up_models, tests[:1])  # loads compiled code
    start_time = time.process_time()
    models = instance.enrol(enrolment)
    enrolled_time = time.process_time()
    instance.score(models, tests)
    durations = {"enrol": enrolled_time - start_time, "test": time.process_time() - enrolled_time}
    row = {
        "system": system,
        "corpus": experiment.corpus,
        "protocol": experiment.plan.protocol,
        "settings": repr(instance),
        "speakers": len(enrolment),
        "parameters": count_parameters(system, models),
    }
    return [row | {"stage": stage, "seconds": seconds} for stage, seconds in durations.items()]


RECIPES = [
    Recipe(
        "rivals",
        compute_baseline_rates,
        build_grid(system=COMPARED_SYSTEMS, channel=CHANNELS),
        check={"system": "hmm", "channel": "clean"},
        corpora=("test",),
    ),
    Recipe(
        "rival_curves",
        compute_baseline_curves,
        build_grid(system=COMPARED_SYSTEMS, channel=MATCHED_CHANNELS),
        check={"system": "pfs", "channel": "telephone"},
        corpora=("test",),
        trial_count=500,
    ),
    Recipe(
        "rival_costs",
        compute_baseline_costs,
        build_grid(system=COMPARED_SYSTEMS),
        check={"system": "segment"},
        corpora=("test",),
    ),
]
