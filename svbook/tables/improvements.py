"""The thesis's future work, a step at a time, and every system across sessions (chapter 12)."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from svbook.tables.baselines import COMPARED_SYSTEMS
from svbook.tables.experiments import MATCHED_CHANNELS, get_experiment, summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.channel import STANDARD_LINE, Line
from svlib.corpora import Corpus, Utterance, read_corpus
from svlib.experiments import CHANNELS, ENROLMENT_COUNT, Evaluation, build_experiment
from svlib.metrics import difference
from svlib.systems import ENROLMENT_LINES, ImprovedSegment, Segment


class Step(NamedTuple):
    """One change to the system of an earlier step."""

    parent: str
    change: dict[str, Any]


THESIS_STEP = "The thesis's system"
MODEL_STEPS = {
    "Pooled priors": Step(THESIS_STEP, {"pooled_priors": True}),
    "MAP means and variances": Step("Pooled priors", {"relevance": 4.0}),
    "One path, by phones": Step("MAP means and variances", {"one_path": True}),
    "More MFCCs, log F0": Step("One path, by phones", {"rich": True}),
    "Axes for each class": Step("More MFCCs, log F0", {"covariance": "shared"}),
    "Two Gaussians a class": Step("Axes for each class", {"components": 2}),
    "Full covariances": Step("Axes for each class", {"covariance": "full"}),
    "Heavy tails": Step("Full covariances", {"tails": 20.0}),
    "Learnt classes": Step("Heavy tails", {"learnt_classes": 5}),
    "30 to 70% of a segment": Step("Heavy tails", {"part": (0.3, 0.7)}),
    "No silence": Step("Heavy tails", {"silence": False}),
    "Slopes": Step("Heavy tails", {"slopes": True}),
}
COMPENSATION_STEPS = {
    "Level removed": Step("Slopes", {"normalise": "level"}),
    "Mean removed": Step("Level removed", {"normalise": "mean"}),
    "Matched band": Step("Level removed", {"matched_band": True}),
    "Matched band, mean removed": Step("Matched band", {"normalise": "mean"}),
    "Enrolled over one line": Step("Matched band", {"lines": ENROLMENT_LINES[:1]}),
    "Enrolled over three lines": Step("Enrolled over one line", {"lines": ENROLMENT_LINES}),
}
STEPS = MODEL_STEPS | COMPENSATION_STEPS
FINAL_STEP = "Enrolled over three lines"
TEST_LINES = {  # nothing was tuned on the last two, and nobody enrols over them
    "standard": STANDARD_LINE,
    "gentle": Line(distortion=False, response_db=3, band=(200, 3700), snr_db=33),
    "harsh": Line(response_db=4, band=(450, 2900), snr_db=15),
}


def list_step_path(step: str) -> list[str]:
    """Return the steps that lead from the thesis's system to ``step``."""
    return [] if step == THESIS_STEP else [*list_step_path(STEPS[step].parent), step]


def build_step_system(step: str) -> Segment | ImprovedSegment:
    """Return the system after ``step``.

    Examples
    --------
    >>> build_step_system(FINAL_STEP) == ImprovedSegment()
    True
    """
    changes: dict[str, Any] = {}
    for name in list_step_path(step):
        changes |= STEPS[name].change
    return ImprovedSegment.from_thesis(**changes) if changes else Segment()


def split_largest_sessions(corpus: Corpus) -> Corpus:
    """Keep each speaker's largest session, split in two so that ``sessions`` enrols as before."""
    kept: list[Utterance] = []
    for utterances in corpus.by_speaker().values():
        largest, _ = Counter(utterance.session for utterance in utterances).most_common(1)[0]
        session = [utterance for utterance in utterances if utterance.session == largest]
        tests = session[ENROLMENT_COUNT : 2 * ENROLMENT_COUNT]
        kept += session[:ENROLMENT_COUNT] + [replace(test, session="rest") for test in tests]
    return replace(corpus, utterances=tuple(kept))


def _estimate_change(evaluation: Evaluation, reference: Evaluation) -> dict[str, float]:
    return difference(evaluation.trials, reference.trials, "rank_eer").to_columns("change")


def compute_ablation(corpus: str, channel: str, step: str) -> Rows:
    """Each step, and its paired change in rank EER from the step that it builds on."""
    experiment = get_experiment(corpus, channel)
    evaluation = experiment.run(build_step_system(step))
    row = summarise_evaluation(evaluation) | {"step": step}
    if step != THESIS_STEP:
        parent = STEPS[step].parent
        row |= {"parent": parent}
        row |= _estimate_change(evaluation, experiment.run(build_step_system(parent)))
    return [row]


def compute_compensation(test_line: str, step: str) -> Rows:
    """Enrol on clean speech and test over a line, with each kind of channel compensation."""
    experiment = build_experiment("test", channel="mismatch", line=TEST_LINES[test_line])
    evaluation = experiment.run(build_step_system(step))
    return [summarise_evaluation(evaluation) | {"step": step, "test_line": test_line}]


def compute_enrolment_length(sentences: int, step: str) -> Rows:
    """Clean speech, with less of it for enrolment."""
    experiment = get_experiment("test", "clean").limit_recordings(sentences)
    evaluation = experiment.run(build_step_system(step))
    row = summarise_evaluation(evaluation) | {"step": step, "sentences": sentences}
    if step != THESIS_STEP:
        row |= _estimate_change(evaluation, experiment.run(Segment()))
    return [row]


def compute_sessions(system: str, channel: str, session: str) -> Rows:
    """LibriSpeech, tested on another chapter or on the rest of the enrolment chapter."""
    corpus = read_corpus("librispeech")
    if session != "another":
        corpus = split_largest_sessions(corpus)
    evaluation = build_experiment(corpus, channel=channel, protocol="sessions").run(system)
    return [summarise_evaluation(evaluation) | {"session": session}]


_ABLATION_STEPS = [THESIS_STEP, *MODEL_STEPS]
RECIPES = [
    Recipe(
        "ablation",
        compute_ablation,
        build_grid(corpus=["test"], channel=MATCHED_CHANNELS, step=_ABLATION_STEPS)
        + build_grid(
            corpus=["test"], channel=MATCHED_CHANNELS, step=["Level removed", "Mean removed"]
        )
        + build_grid(corpus=["test"], channel=["telephone"], step=["Matched band"])
        + build_grid(corpus=["development"], channel=["telephone"], step=_ABLATION_STEPS),
        check={"corpus": "test", "channel": "telephone", "step": "Pooled priors"},
    ),
    Recipe(
        "remedies",
        compute_compensation,
        build_grid(test_line=["standard"], step=[THESIS_STEP, "Slopes", *COMPENSATION_STEPS])
        + build_grid(
            test_line=["gentle", "harsh"], step=[THESIS_STEP, *list(COMPENSATION_STEPS)[2:]]
        ),
        check={"test_line": "standard", "step": "Matched band"},
        corpora=("test",),
    ),
    Recipe(
        "enrolment_length",
        compute_enrolment_length,
        build_grid(
            sentences=[1, 2, 4, 8], step=[THESIS_STEP, "MAP means and variances", "Level removed"]
        ),
        check={"sentences": 2, "step": "MAP means and variances"},
        corpora=("test",),
    ),
    Recipe(
        "sessions",
        compute_sessions,
        build_grid(system=COMPARED_SYSTEMS, channel=CHANNELS, session=["another"])
        + build_grid(system=COMPARED_SYSTEMS, channel=["clean"], session=["the same"]),
        check={"system": "gmm", "channel": "clean", "session": "another"},
        corpora=("librispeech",),
    ),
]
