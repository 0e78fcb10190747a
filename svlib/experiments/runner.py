"""The one protocol runner: any system, on any corpus, over any channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.audio import SAMPLE_RATE, Signal, resample
from svlib.cache import cached
from svlib.channel.line import STANDARD_LINE, Line
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.corpus import Corpus, Utterance
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError, check_choice, check_range
from svlib.experiments.evaluation import Evaluation
from svlib.experiments.protocols import Plan, build_plan
from svlib.files import PathLike
from svlib.metrics.trials import Trials
from svlib.parallel import MIN_PARALLEL_RECORDINGS, map_parallel, track_progress
from svlib.systems.base import AnySystem, Features, Models, System, compute_scores
from svlib.systems.registry import make_system

CHANNELS = {  # whether the enrolment and the tests go over the telephone
    "clean": (False, False),
    "telephone": (True, True),
    "mismatch": (False, True),
}


class IndexedFold(NamedTuple):
    """One fold's recordings, as indices into an experiment's list of them."""

    enrolment: list[list[int]]  # for each speaker
    tests: list[list[int]]

    def select_features(
        self, features: Sequence[Features]
    ) -> tuple[list[list[Features]], list[list[Features]]]:
        """Group ``features`` by enrolled speaker, and by test."""
        enrolment, tests = ([[features[i] for i in group] for group in side] for side in self)
        return enrolment, tests


@dataclass(frozen=True)
class Experiment:
    """A corpus, a protocol and a channel: everything but the system."""

    corpus: str
    channel: str
    line: str  # what stood for the telephone: "", "simulated" or "NTIMIT"
    plan: Plan
    recordings: list[Recording]  # each once
    folds: list[IndexedFold]  # one for each of the plan's

    @property
    def truth(self) -> IntArray:
        """The speaker index of each test, fold after fold."""
        return np.concatenate([fold.truth for fold in self.plan.folds])

    @property
    def fold_indices(self) -> IntArray:
        """The fold index of each test."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.tests) for fold in self.folds])

    def extract_features(self, system: System[Features, Models]) -> list[Features]:
        """Return the system's features for each of ``recordings``."""
        return extract_features(system, self.recordings)

    def limit_recordings(self, enrolment_count: int, test_count: int | None = None) -> "Experiment":
        """Keep only the first recordings of each speaker's enrolment, and of each test."""
        check_range("enrolment_count", enrolment_count, 1, np.inf, integer=True)
        folds, plan_folds = [], []
        for indexed, fold in zip(self.folds, self.plan.folds, strict=True):
            enrolment = [group[:enrolment_count] for group in indexed.enrolment]
            folds.append(IndexedFold(enrolment, [test[:test_count] for test in indexed.tests]))
            plan_folds.append(
                fold._replace(
                    enrolment=[group[:enrolment_count] for group in fold.enrolment],
                    tests=[test[:test_count] for test in fold.tests],
                )
            )
        return replace(self, folds=folds, plan=replace(self.plan, folds=plan_folds))

    def run(self, system: str | AnySystem = "segment") -> Evaluation:
        """Enrol and score every fold."""
        system = system if isinstance(system, System) else make_system(system)
        tests = (test for fold in self.plan.folds for test in fold.tests)
        test_ids = tuple("+".join(utterance.id for utterance in test) for test in tests)
        scores = _score_experiment(system, self.recordings, self.folds)
        trials = Trials(scores, self.truth, test_ids=test_ids)
        return Evaluation(self.corpus, self.channel, self.line, self.plan, system, trials)


def extract_features(
    system: System[Features, Models], recordings: Sequence[Recording]
) -> list[Features]:
    """Return the system's features for each recording, in parallel if there are many."""
    return map_parallel(
        system.features, recordings, "Features", min_item_count=MIN_PARALLEL_RECORDINGS
    )


def run_fold(
    system: System[Features, Models], fold: IndexedFold, features: Sequence[Features]
) -> tuple[Models, FloatArray]:
    """Enrol one fold. Return its models, and its scores of shape (test_count, speaker_count)."""
    enrolment, tests = fold.select_features(features)
    models = system.enrol(enrolment)
    return models, compute_scores(system, models, tests, len(enrolment))


def build_experiment(
    corpus: Corpus | PathLike | None = None,
    *,
    channel: str = "clean",
    protocol: str | None = None,
    line: Line | None = None,
    enrolment_count: int | None = None,
    requires_labels: bool = True,
) -> Experiment:
    """Lay out an experiment without running it. The arguments are those of :func:`evaluate`.

    With ``requires_labels``, an utterance with a bad transcript or label file is left out.
    """
    check_choice("channel", channel, CHANNELS)
    if not isinstance(line, Line | None):
        raise SvlibError(f"line must be a svlib.channel.Line or None, got {line!r}.")
    if line is not None and channel == "clean":
        raise SvlibError("line has no effect with channel='clean'. Use 'telephone' or 'mismatch'.")
    source = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    plan = build_plan(
        source, protocol, enrolment_count=enrolment_count, requires_labels=requires_labels
    )
    uses_ntimit = source.has_ntimit and line is None
    indices: dict[Recording, int] = {}

    def get_index(utterance: Utterance, is_telephone: bool) -> int:
        if is_telephone and uses_ntimit and utterance.over_ntimit:
            recording = Recording(utterance.over_ntimit)
        else:
            recording = Recording(utterance, (line or STANDARD_LINE) if is_telephone else None)
        return indices.setdefault(recording, len(indices))

    is_telephone_enrolment, is_telephone_test = CHANNELS[channel]
    folds = [
        IndexedFold(
            [[get_index(u, is_telephone_enrolment) for u in group] for group in fold.enrolment],
            [[get_index(u, is_telephone_test) for u in group] for group in fold.tests],
        )
        for fold in plan.folds
    ]
    line_kind = "" if channel == "clean" else "NTIMIT" if uses_ntimit else "simulated"
    return Experiment(source.name, channel, line_kind, plan, list(indices), folds)


def evaluate(
    corpus: Corpus | PathLike | None = None,
    *,
    system: str | AnySystem = "segment",
    channel: str = "clean",
    protocol: str | None = None,
    line: Line | None = None,
    enrolment_count: int | None = None,
) -> Evaluation:
    """Run a system on a corpus.

    Parameters
    ----------
    corpus : a corpus, or anything that ``read_corpus`` takes
    system : a system, or anything that ``make_system`` takes
    channel : ``"clean"``, ``"telephone"``, or ``"mismatch"``, which enrols on clean speech and
        tests over the telephone
    protocol : a protocol's name; the default suits the corpus
    line : a simulated line to use in place of the standard one, or of the reader's NTIMIT
    enrolment_count : recordings that enrol each speaker; the default is the protocol's

    Examples
    --------
    >>> evaluate("sample").trials.scores.shape
    (16, 16)
    """
    system = system if isinstance(system, System) else make_system(system)
    experiment = build_experiment(
        corpus,
        channel=channel,
        protocol=protocol,
        line=line,
        enrolment_count=enrolment_count,
        requires_labels=system.requires_labels,
    )
    return experiment.run(system)


@dataclass(frozen=True)
class _BandLimitedRecording(Recording):
    """A recording without the frequencies that ``max_sample_rate`` cannot represent."""

    max_sample_rate: int = SAMPLE_RATE

    def signal(self) -> Signal:
        signal = super().signal()
        downsampled = resample(signal, SAMPLE_RATE, self.max_sample_rate)
        restored = resample(downsampled, self.max_sample_rate, SAMPLE_RATE)[: len(signal)]
        return np.pad(restored, (0, len(signal) - len(restored)))

    @property
    def cache_key(self) -> tuple[object, ...]:
        return (*Recording(self.utterance, self.line).cache_key, self.max_sample_rate)


@cached
def _score_experiment(
    system: AnySystem, recordings: list[Recording], folds: list[IndexedFold]
) -> FloatArray:
    """Score all folds. A system with a fixed band gets each trial at its lowest sample rate."""
    system.check_strangers(recordings)
    if not system.has_fixed_band:
        return _score_folds(system, recordings, folds)
    rates = [min(recording.sample_rate, SAMPLE_RATE) for recording in recordings]
    test_rates = []
    for fold in folds:
        enrolment, tests = fold.select_features(rates)
        enrolment_rate = min(map(min, enrolment))
        test_rates += [min(enrolment_rate, *test) for test in tests]
    scores = np.empty((len(test_rates), len(folds[0].enrolment)))
    for limit in set(test_rates):
        limited = [
            _BandLimitedRecording(each.utterance, each.line, limit) if rate > limit else each
            for each, rate in zip(recordings, rates, strict=True)
        ]
        rows = np.equal(test_rates, limit)
        scores[rows] = _score_folds(system, limited, folds)[rows]
    return scores


def _score_folds(
    system: AnySystem, recordings: list[Recording], folds: list[IndexedFold]
) -> FloatArray:
    features = extract_features(system, recordings)
    results = (run_fold(system, fold, features) for fold in track_progress(folds, "Scoring"))
    return np.concatenate([scores for _, scores in results])
