"""Systems that learn from other speakers before anyone enrols."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from svlib.corpora.corpus import Corpus, Utterance, group_utterances
from svlib.corpora.identity import compute_speaker_marks, get_speaker_identity
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.files import PathLike
from svlib.models.storage import NamedArrays
from svlib.sources import PACKAGE_DIRECTORY
from svlib.systems.base import AnySystem, Features, Models, System
from svlib.systems.model_files import (
    Background,
    read_background,
    write_background,
)

BACKGROUND_DIRECTORY = PACKAGE_DIRECTORY / "data" / "background"


@dataclass(frozen=True, kw_only=True, repr=False)
class BackgroundSystem(System[Features, Models]):
    """A system that starts from ``self.background``: the shipped one, unless another is given.

    Attributes
    ----------
    training_corpora : names of the corpora behind the shipped background
    training_settings : the fields that ``learn`` depends on; they must match the background's
    requires_training_labels : whether ``learn`` reads phone labels
    """

    training_corpora: ClassVar[tuple[str, ...]] = ("development", "background")
    training_settings: ClassVar[tuple[str, ...]] = ()
    requires_training_labels: ClassVar[bool] = False
    custom_background: Background | None = field(default=None, repr=False)

    @abstractmethod
    def learn(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Return the background's arrays, in the precision at which they are to be stored."""

    def fit_background(self, *corpora: Corpus) -> Self:
        """Return this system with a background learnt from ``corpora``."""
        utterances = _merge_corpora(corpora)
        if len({utterance.speaker for utterance in utterances}) < 2:
            raise SvlibError("A background needs corpora with at least two speakers.")
        marks = compute_speaker_marks(each for corpus in corpora for each in corpus.utterances)
        names = [repr(corpus) for corpus in corpora]
        settings, arrays = self._get_training_settings(), self.learn(utterances)
        background = Background(self.name, settings, names, sorted(marks), arrays)
        return replace(self, custom_background=background)

    def save_model(self, path: PathLike) -> None:
        """Write the background to a file that ``make_system(name, model=path)`` reads."""
        write_background(self.background, Path(path).expanduser())

    @classmethod
    def load_model(cls, path: Path, **settings: Any) -> Self:
        """Return the system with the background in ``path``, and the settings stored there."""
        background = read_background(path)
        if background.system != cls.name:
            raise SvlibError(f"{path} is a model for {background.system}, not for {cls.name}.")
        numbers = {
            key: value for key, value in background.settings.items() if type(value) is not str
        }
        return cls(**numbers | settings, custom_background=background)

    @cached_property
    def background(self) -> Background:
        """The parameters that ``learn`` gave."""
        background = self.custom_background or _read_shipped_background(self.name)
        for key, value in self._get_training_settings().items():
            if value != background.settings.get(key):
                raise SvlibError(
                    f"The background of {self.name} was fitted with {key}="
                    f"{background.settings.get(key)}, got {value}. Call fit_background first."
                )
        return background

    @property
    def cache_key(self) -> tuple[str, Background]:
        """The settings and the background."""
        return repr(self), self.background

    def describe_background(self) -> str:
        """Name the background's file and its training corpora."""
        return f"{self.background.source} ({'; '.join(self.background.corpora)})"

    def get_speaker_marks(self) -> set[str]:
        """Return the marks of every speaker that the parameters were fitted on."""
        return set(self.background.speaker_marks)

    def check_strangers(self, recordings: Sequence[Recording]) -> None:
        """Refuse the background's own speakers, whose error rates would be biased."""
        check_speaker_overlap(self, self.get_speaker_marks(), recordings)

    def _get_training_settings(self) -> dict[str, Any]:
        """Return the settings as JSON values: numbers as they are, and objects as text."""
        values = {key: getattr(self, key) for key in self.training_settings}
        return {
            key: value if isinstance(value, int | float) else repr(value)
            for key, value in values.items()
        }


def check_speaker_overlap(
    system: AnySystem, training_marks: set[str], recordings: Sequence[Recording]
) -> None:
    """Raise :class:`~svlib.SvlibError` if a speaker of ``recordings`` has a training mark."""
    utterances = (recording.utterance for recording in recordings)
    for speaker, group in group_utterances(utterances, "speaker").items():
        if training_marks & compute_speaker_marks(group):
            raise SvlibError(
                f"The background of {system.name}, {system.describe_background()}, was fitted on "
                f"speaker {speaker}, which would bias the error rates. "
                "Evaluate other speakers, or fit another with `svlib train` or fit_background."
            )


def _merge_corpora(corpora: Sequence[Corpus]) -> list[Utterance]:
    """Join the corpora. A speaker is renamed if an earlier corpus has another of that name."""
    identities: dict[str, tuple[str, str]] = {}
    utterances = []
    for index, corpus in enumerate(corpora):
        for speaker, group in corpus.by_speaker().items():
            identity = get_speaker_identity(group[0])
            is_taken = identities.setdefault(speaker, identity) != identity
            name = f"{speaker} ({index})" if is_taken else speaker
            utterances += [replace(utterance, speaker=name) for utterance in group]
    return utterances


@cache
def _read_shipped_background(name: str) -> Background:
    return replace(read_background(BACKGROUND_DIRECTORY / f"{name}.npz"), source="shipped")
