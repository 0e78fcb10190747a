"""The interface that every system offers to the runner and to the commands."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import Seconds
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.features.bandwidth import analyse_speech

Features = TypeVar("Features")
Models = TypeVar("Models")
# The features of each recording of each speaker, or of each test.
Groups: TypeAlias = Sequence[Sequence[Features]]

# Field metadata of a setting that ``repr`` shows only when it differs from its default.
ADVANCED = {"advanced": True}


class Explanation(NamedTuple):
    """One trial's score, what each subsystem adds to it, and why it is weak, if it is."""

    score: float
    evidence: dict[str, float]
    limitations: list[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class System(ABC, Generic[Features, Models]):
    """A front end and a model. Its fields are its settings.

    ``enrol`` does all the fitting. No method changes the system or its arguments.

    Attributes
    ----------
    name : shown in results; the default is the name of the class
    requires_labels : whether ``features`` reads a recording's phone labels
    has_independent_scores : whether a score depends on one speaker and one test alone
    has_fixed_band : whether the runner must reduce both sides of a trial to one sample rate
    is_calibrated : whether scores are natural logarithms of likelihood ratios
    """

    name: ClassVar[str]
    requires_labels: ClassVar[bool] = False
    has_independent_scores: ClassVar[bool] = True
    has_fixed_band: ClassVar[bool] = False
    is_calibrated: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls) and not cls.__module__.startswith("svlib."):
            has_default_name = any(
                getattr(cls, "name", None) == base.__name__ for base in cls.__mro__
            )
            if has_default_name or not hasattr(cls, "name"):
                cls.name = cls.__name__

    @abstractmethod
    def features(self, recording: Recording) -> Features:
        """Return what the system keeps of a recording, whose samples are ``recording.signal()``."""

    @abstractmethod
    def enrol(self, speakers: Groups[Features]) -> Models:
        """Fit the models of all speakers, from the features of each one's recordings."""

    @abstractmethod
    def score(self, models: Models, tests: Groups[Features]) -> FloatArray:
        """Return scores of shape (test_count, speaker_count). A test has one recording or more."""

    def check_strangers(self, recordings: Sequence[Recording]) -> None:  # noqa: B027
        """Raise :class:`~svlib.SvlibError` if the system was trained on any of these speakers."""

    def get_threshold(self) -> float | None:
        """Return the default decision threshold, or ``None`` if the scores are not calibrated."""
        return None

    def explain_scores(
        self, models: Models, test: Sequence[Features], speaker_count: int
    ) -> list[Explanation]:
        """Score one test against each speaker, for ``verify``, ``identify`` and ``compare``."""
        scores = compute_scores(self, models, [test], speaker_count)[0].tolist()
        return [Explanation(score, {self.name: score}, []) for score in scores]

    def measure_speech_duration(self, recording: Recording, features: Features) -> Seconds:
        """Return the duration of speech in a recording whose ``features`` have been extracted."""
        return analyse_speech(recording.signal()).duration

    def describe_background(self) -> str:
        """Name the parameters that were learnt before enrolment, if there are any."""
        return ""

    def get_settings(self) -> dict[str, Any]:
        """Return the settings that results report. Advanced ones appear only when changed."""
        settings = {}
        for setting in fields(self):
            value = getattr(self, setting.name)
            if setting.repr and (setting.metadata != ADVANCED or value != setting.default):
                settings[setting.name] = value
        return settings

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in self.get_settings().items())
        return f"{self.name}({', '.join(settings)})"


AnySystem: TypeAlias = System[Any, Any]


def compute_scores(
    system: System[Features, Models], models: Models, tests: Groups[Features], speaker_count: int
) -> FloatArray:
    """Call ``system.score``, and refuse a result that is not a finite matrix of the right shape."""
    result = system.score(models, tests)
    try:
        scores = np.asarray(result, float)
    except (TypeError, ValueError) as error:
        raise SvlibError(f"{system.name}.score must return a matrix of numbers: {error}") from error
    if scores.shape != (len(tests), speaker_count):
        raise SvlibError(
            f"{system.name}.score must return shape (test_count, speaker_count) = "
            f"{(len(tests), speaker_count)}, got {scores.shape}."
        )
    if invalid_count := np.count_nonzero(~np.isfinite(scores)):
        raise SvlibError(
            f"{system.name}.score returned NaN or infinity for {invalid_count} of {scores.size} "
            "trials. Every score must be finite."
        )
    return scores
