"""The simulated line at full size (chapter 8)."""

from svbook.analysis import ABLATED_LINES
from svbook.tables.experiments import (
    MATCHED_CHANNELS,
    describe_experiment,
    get_experiment,
    summarise_evaluation,
)
from svbook.tables.recipe import Recipe, Rows, build_grid
from svbook.tables.subsets import FIXED_BOUNDARIES, get_scorer
from svlib.experiments import CHANNELS, Subset, draw_random_subsets, evaluate, run_cohort_experiment
from svlib.features import FEATURE_NAMES
from svlib.metrics import compute_top_n_rates, difference, estimate_rate
from svlib.systems import Segment


def _name_features(*features: int | str) -> Subset:
    return tuple(f"MFCC{feature}" if isinstance(feature, int) else feature for feature in features)


THESIS_SUBSETS = {  # the feature sets of the thesis's Table 4-5
    "all 17": FEATURE_NAMES,
    "clean ten": _name_features(1, 9, 12, 6, 2, 11, "energy", 5, 14, 4),
    "random ten": draw_random_subsets(10, 1)[0],  # the thesis does not list its own
    "second ten": _name_features(12, 1, 9, 14, 6, 11, 3, 2, 5, 10),
    "telephone six": _name_features("F0", 13, "duration", 7, 8, 6),
}
PUBLISHED_EERS = {  # Table 4-5 in percent: (cohort estimate, all speakers) on TIMIT, then NTIMIT
    ("all 17", "development"): ((0.55, 0.01), (8.85, 20.19)),
    ("all 17", "test"): ((0.00, 0.00), (8.33, 21.56)),
    ("clean ten", "development"): ((0.54, 0.01), (10.08, 25.28)),
    ("clean ten", "test"): ((1.10, 0.34), (9.88, 28.30)),
    ("random ten", "development"): ((1.13, 0.24), None),
    ("second ten", "test"): ((1.05, 0.11), (9.39, 27.08)),
    ("telephone six", "development"): (None, (7.47, 17.93)),
    ("telephone six", "test"): (None, (8.36, 17.44)),
}


def compute_line_stages(without: str) -> Rows:
    """The line with one stage switched off, and the change from the whole line."""
    evaluation = evaluate("test", channel="telephone", line=ABLATED_LINES[without])
    reference = get_experiment("test", "telephone").run()
    change = difference(evaluation.trials, reference.trials, "rank_eer")
    return [summarise_evaluation(evaluation) | {"without": without} | change.to_columns("change")]


def compute_single_features(channel: str) -> Rows:
    """Each feature alone: its rank EER, and the thesis's cohort estimate of it."""
    rows = []
    for feature in FEATURE_NAMES:
        rules = get_scorer("test", channel).build_cohort_experiment([feature]).apply_rules()
        row = describe_experiment("test", channel, FIXED_BOUNDARIES) | {"feature": feature}
        row |= estimate_rate(rules["everyone"], "eer").to_columns("rank_eer")
        rows.append(row | estimate_rate(rules["estimate"], "eer").to_columns("estimate"))
    return rows


def compute_prosody_network(feature: str) -> Rows:
    """One prosodic feature through the network, where the line can move the boundaries too."""
    system = Segment(subset=(feature,))
    evaluations = {channel: get_experiment("test", channel).run(system) for channel in CHANNELS}
    return [
        describe_experiment("test", channel, system)
        | {"feature": feature}
        | evaluation.rank_eer.to_columns("rank_eer")
        | difference(evaluation.trials, evaluations["clean"].trials, "rank_eer").to_columns("rise")
        for channel, evaluation in evaluations.items()
    ]


def compute_thesis_sets(features: str, corpus: str, channel: str) -> Rows:
    """Table 4-5 again: the thesis's own feature sets, through the network."""
    experiment, system = get_experiment(corpus, channel), Segment(subset=THESIS_SUBSETS[features])
    cohort_experiment = run_cohort_experiment(experiment, system)
    row = describe_experiment(corpus, channel, system) | {"features": features, "speakers": corpus}
    for name, trials in cohort_experiment.apply_rules().items():
        row |= estimate_rate(trials, "eer").to_columns(name)
    change = difference(cohort_experiment.trials, experiment.run().trials, "rank_eer")
    return [row | change.to_columns("minus_all")]


def compute_mismatch_curves(features: str, channel: str) -> Rows:
    """The top-N rule's error rates at every N, as in the thesis's Figure 5-1."""
    evaluation = get_experiment("test", channel).run(Segment(subset=THESIS_SUBSETS[features]))
    description = describe_experiment("test", channel, features)
    description |= evaluation.rank_eer.to_columns("rank_eer")
    rows = []
    for n in range(1, len(evaluation.plan.speakers) + 1):
        accepts, rejects = compute_top_n_rates(evaluation.trials, n)
        rows.append(description | {"n": n, "accepts": accepts, "rejects": rejects})
    return rows


RECIPES = [
    Recipe(
        "line_stages",
        compute_line_stages,
        build_grid(without=ABLATED_LINES),
        check={"without": "nothing"},
        corpora=("test",),
    ),
    Recipe(
        "single_features",
        compute_single_features,
        build_grid(channel=CHANNELS),
        check={"channel": "telephone"},
        corpora=("test",),
    ),
    Recipe(
        "prosody_network",
        compute_prosody_network,
        build_grid(feature=["energy", "F0", "duration"]),
        check={"feature": "duration"},
        corpora=("test",),
    ),
    Recipe(
        "thesis_sets",
        compute_thesis_sets,
        [
            {"features": features, "corpus": corpus, "channel": channel}
            for (features, corpus), figures in PUBLISHED_EERS.items()
            for channel, published in zip(MATCHED_CHANNELS, figures, strict=True)
            if published
        ],
        check={"features": "telephone six", "corpus": "test", "channel": "telephone"},
    ),
    Recipe(
        "mismatch_curves",
        compute_mismatch_curves,
        build_grid(features=["all 17", "clean ten"], channel=CHANNELS),
        check={"features": "all 17", "channel": "telephone"},
        corpora=("test",),
    ),
]
