"""The trials of assignment 6: clean enrolment, simulated telephone tests, and disjoint speakers.

No function returns the held-out labels or scores. A system receives only arrays of samples.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from svbook.assignments.checks import (
    Check,
    CheckError,
    Report,
    StudentFunction,
    call_function,
    compare_arrays,
    convert_array,
    run_checks,
)
from svlib import equal_error_rate, read_corpus, telephone
from svlib.arrays import FloatArray, IntArray
from svlib.audio import Signal
from svlib.corpora import Recording, Utterance
from svlib.errors import check_choice, check_range
from svlib.features import STANDARD_FRAMING, MelCepstrum, map_power_spectra
from svlib.metrics import Estimate, Trials, difference, estimate_rate

ENROLMENT_COUNT = 5  # utterances for each speaker; the others are tests
_BASELINE_CEPSTRUM = MelCepstrum(filters=24, band=(300, 3400), log_first=False)
_SUBSET_SIZE = 3  # speakers and tests in the checks of the rules


class TrialSet(NamedTuple):
    """Each speaker's clean signals, the telephone tests, and each test's index in ``enrolment``."""

    enrolment: list[list[Signal]]
    tests: list[Signal]
    truth: IntArray

    def run(self, score_trials: StudentFunction) -> Trials:
        """Score every test against every speaker with ``score_trials(enrolment, tests)``."""
        return Trials(_compute_scores(score_trials, self.enrolment, self.tests), self.truth)


class DevelopmentSet(NamedTuple):
    """The clean signals of each training speaker, and labelled trials of other speakers."""

    training: list[list[Signal]]
    trials: TrialSet


@dataclass(frozen=True)
class HeldOutResult:
    """A system's EER, the baseline's, and the paired difference of the first from the second."""

    eer: Estimate
    baseline_eer: Estimate
    change: Estimate

    @property
    def marks(self) -> int:
        """30 if the interval of ``change`` is below 0, 15 if only its value is, and 0 otherwise."""
        if self.change.value >= 0:
            return 0
        return 30 if self.change.high < 0 else 15

    def __str__(self) -> str:
        return (
            f"EER:        {self.eer}\nBaseline:   {self.baseline_eer}\n"
            f"Difference: {str(self.change).replace('%', ' points')}\n"
            f"Held-out trials: {self.marks} of 30 marks"
        )


def load_development_set(size: str = "sample") -> DevelopmentSet:
    """Load all the speech that a system may be trained and tuned on.

    Parameters
    ----------
    size : ``"sample"``, or ``"full"`` after ``svlib download speechocean762``
    """
    training = [_load_signals(utterances) for utterances in select_speakers(size, "training")]
    return DevelopmentSet(training, _build_trial_set(select_speakers(size, "development"), 0))


def evaluate_held_out(
    score_trials: StudentFunction, size: str = "sample", *, seed: int = 0
) -> HeldOutResult:
    """Compare ``score_trials`` with the baseline on speakers outside the development set.

    Parameters
    ----------
    seed : selects the enrolment utterances, the lines, and the order of speakers and of tests
    """
    check_range("seed", seed, 0, np.inf, integer=True)
    trial_set = _build_trial_set(select_speakers(size, "test"), seed)
    trials, baseline = trial_set.run(score_trials), trial_set.run(score_baseline)
    eer, baseline_eer = (estimate_rate(each, "eer") for each in (trials, baseline))
    return HeldOutResult(eer, baseline_eer, difference(trials, baseline, "eer"))


def score_baseline(enrolment: list[list[Signal]], tests: list[Signal]) -> FloatArray:
    """Return the negated distances between mean MFCCs: shape (test_count, speaker_count)."""
    speaker_means = np.array([_compute_mean_mfccs(np.concatenate(each)) for each in enrolment])
    test_means = np.array([_compute_mean_mfccs(signal) for signal in tests])
    return -np.linalg.norm(test_means[:, np.newaxis] - speaker_means, axis=2)


def check_challenge(score_trials: StudentFunction, trial_set: TrialSet, *, seed: int = 0) -> Report:
    """Check that ``score_trials`` follows the rules, and beats the baseline on ``trial_set``."""

    def check_independence(function: StudentFunction, generator: Generator) -> None:
        speaker_indices = generator.choice(len(trial_set.enrolment), _SUBSET_SIZE, replace=False)
        test_indices = generator.choice(len(trial_set.tests), _SUBSET_SIZE, replace=False)
        enrolment = [trial_set.enrolment[index] for index in speaker_indices]
        tests = [trial_set.tests[index] for index in test_indices]
        scores = _compute_scores(function, enrolment, tests)
        for name, hint, subset, expected in [
            ("a second call", "Seed every random choice.", (enrolment, tests), scores),
            ("one test", "A score must not use other tests.", (enrolment, tests[-1:]), scores[-1:]),
            (
                "one speaker",
                "A score must not use other enrolled speakers.",
                (enrolment[-1:], tests),
                scores[:, -1:],
            ),
        ]:
            try:
                compare_arrays(
                    "scores", _compute_scores(function, *subset), expected, tolerance=1e-3
                )
            except CheckError as error:
                raise CheckError(f"With {name}: {error} {hint}") from error

    def check_improvement(function: StudentFunction, generator: Generator) -> None:
        eer, baseline_eer = (
            equal_error_rate(trials.targets, trials.impostors)
            for trials in (trial_set.run(function), trial_set.run(score_baseline))
        )
        if eer >= baseline_eer:
            raise CheckError(
                f"The EER is {eer:.1%}, expected less than the baseline's {baseline_eer:.1%}. "
                "A higher score must mean that the claim is more probable."
            )

    checks = [
        Check("Repeatable, independent scores", 10, check_independence, score_trials),
        Check("Development EER below the baseline's", 10, check_improvement, score_trials),
    ]
    return run_checks(checks, seed)


def select_speakers(size: str, partition: str) -> list[list[Utterance]]:
    """Return each speaker's utterances in ``"training"``, ``"development"`` or ``"test"``."""
    check_choice("size", size, ("sample", "full"))
    index = ("training", "development", "test").index(partition)
    if size == "sample":
        return list(read_corpus("sample").by_speaker().values())[index::3]
    if partition == "test":
        return list(read_corpus("test").by_speaker().values())
    return list(read_corpus("development").by_speaker().values())[index::2]


def _load_signals(utterances: list[Utterance]) -> list[Signal]:
    return [Recording(utterance).signal() for utterance in utterances]


def _build_trial_set(speakers: list[list[Utterance]], seed: int) -> TrialSet:
    generator = np.random.default_rng(seed)
    enrolment, tests, truth = [], [], []
    for label, speaker_index in enumerate(generator.permutation(len(speakers))):
        signals = _load_signals(speakers[speaker_index])
        signals = [signals[index] for index in generator.permutation(len(signals))]
        enrolment.append(signals[:ENROLMENT_COUNT])
        for signal in signals[ENROLMENT_COUNT:]:
            tests.append(telephone(signal, seed=int(generator.integers(2**31))))
            truth.append(label)
    order = generator.permutation(len(tests))
    return TrialSet(enrolment, [tests[index] for index in order], np.array(truth)[order])


def _compute_scores(
    score_trials: StudentFunction, enrolment: list[list[Signal]], tests: list[Signal]
) -> FloatArray:
    result = call_function(score_trials, enrolment, tests)
    scores = convert_array("scores", result, (len(tests), len(enrolment)))
    if not np.isfinite(scores).all():
        raise CheckError("scores must be finite, but holds NaN or infinity.")
    return scores


def _compute_mean_mfccs(signal: Signal) -> FloatArray:
    return map_power_spectra(_BASELINE_CEPSTRUM, signal, STANDARD_FRAMING).mean(axis=0, dtype=float)
