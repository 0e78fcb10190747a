"""The background-model systems at full size (chapters 13 and 16)."""

import functools

import numpy as np

from svbook.analysis import estimate_decision_errors, estimate_open_set_rates
from svbook.tables.experiments import (
    MATCHED_CHANNELS,
    get_experiment,
    join_columns,
    summarise_evaluation,
)
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.corpora import read_corpus
from svlib.experiments import CHANNELS
from svlib.metrics import Trials, compute_min_cllr, estimate_cllr, estimate_rate
from svlib.systems import FusionSystem, UbmSystem, score_subsystems
from svlib.voices import compute_identification_threshold

AGE_GROUPS = {"under 18": (0, 17), "18 to 22": (18, 22), "23 and over": (23, 200)}


def compute_ubm(corpus: str, channel: str) -> Rows:
    """GMM-UBM with and without score normalisation."""
    experiment = get_experiment(corpus, channel)
    return [
        summarise_evaluation(experiment.run(UbmSystem(normalised=is_normalised)))
        | {"normalised": is_normalised}
        for is_normalised in (False, True)
    ]


def compute_fusion(corpus: str, channel: str) -> Rows:
    """The usual protocols, and an everyday one: four recordings to enrol and one to test."""
    full = get_experiment(corpus, channel, "rotate" if corpus == "sample" else None)
    system, rows = FusionSystem(), []
    threshold = system.get_threshold()
    for speech, experiment in (("full", full), ("four and one", full.limit_recordings(4, 1))):
        evaluation = experiment.run(system)
        errors = estimate_decision_errors(evaluation.trials, threshold)
        identification_threshold = compute_identification_threshold(
            threshold, len(experiment.plan.speakers)
        )
        rows.append(
            summarise_evaluation(evaluation)
            | {"speech": speech, "threshold": threshold, "min_dcf": evaluation.min_dcf}
            | join_columns(errors)
            | join_columns(estimate_open_set_rates(evaluation.trials, identification_threshold))
            | estimate_cllr(evaluation.trials).to_columns("cllr")
            | {"min_cllr": compute_min_cllr(evaluation.trials.targets, evaluation.trials.impostors)}
        )
    return rows


def compute_fusion_subsystems(corpus: str) -> Rows:
    """Each subsystem's score alone, on clean speech."""
    system, experiment = FusionSystem(), get_experiment(corpus, "clean")
    features = experiment.extract_features(system)
    folds = (fold.select_features(features) for fold in experiment.folds)
    scores = np.concatenate(
        [
            score_subsystems(system.subsystems, system.enrol(tests), system.enrol(enrolment))
            for enrolment, tests in folds
        ]
    )
    description = {
        "corpus": experiment.corpus,
        "protocol": experiment.plan.protocol,
        "settings": repr(system),
    }
    return [
        description
        | {"view": name}
        | estimate_rate(Trials(scores[..., index], experiment.truth), "eer").to_columns("eer")
        for index, name in enumerate(system.subsystems)
    ]


def compute_fusion_groups(channel: str) -> Rows:
    """Errors by sex and age with one speaker enrolled. Impostors come from the same group."""
    corpus, system = read_corpus("test"), FusionSystem()
    evaluation = get_experiment("test", channel).limit_recordings(4, 1).run(system)
    sexes = np.array([corpus.sex[name] for name in evaluation.plan.speakers])
    ages = np.array([int(corpus.age[name]) for name in evaluation.plan.speakers])
    groups = {"everyone": ages >= 0, "female": sexes == "f", "male": sexes == "m"}
    groups |= {name: (low <= ages) & (ages <= high) for name, (low, high) in AGE_GROUPS.items()}
    summary = evaluation.summary()
    description = {
        key: summary[key] for key in ("corpus", "protocol", "channel", "line", "settings")
    }
    rows = []
    for name, is_member in groups.items():
        speaker_count, test_count = is_member.sum(), is_member[evaluation.trials.truth].sum()
        row = description | {"group": name, "speakers": speaker_count}
        row |= {"target_trials": test_count, "impostor_trials": test_count * (speaker_count - 1)}
        errors = estimate_decision_errors(evaluation.trials, system.get_threshold(), is_member)
        rows.append(row | join_columns(errors))
    return rows


_JOBS = build_grid(corpus=["test", "librispeech"], channel=CHANNELS)
_CHEAPEST_JOB = {"corpus": "librispeech", "channel": "clean"}
_define_recipe = functools.partial(Recipe, requires_labels=False)
RECIPES = [
    _define_recipe("ubm", compute_ubm, _JOBS, check=_CHEAPEST_JOB),
    _define_recipe(
        "fusion",
        compute_fusion,
        _JOBS
        + build_grid(corpus=["librispeech-chapters", "sample"], channel=CHANNELS)
        + build_grid(corpus=["harper-valley"], channel=["clean"]),
        check=_CHEAPEST_JOB,
    ),
    _define_recipe(
        "fusion_views",
        compute_fusion_subsystems,
        build_grid(corpus=["test", "librispeech"]),
        check={"corpus": "librispeech"},
        trial_count=116,
    ),
    _define_recipe(
        "fusion_groups",
        compute_fusion_groups,
        build_grid(channel=MATCHED_CHANNELS),
        check={"channel": "clean"},
        corpora=("test",),
    ),
]
