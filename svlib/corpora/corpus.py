"""The data types that every corpus layout is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from svlib.decoding import TimeRange
from svlib.errors import SvlibError


@dataclass(frozen=True)
class Utterance:
    """One recording, or one segment of it, with its metadata."""

    id: str  # unique in the corpus
    speaker: str
    path: Path
    session: str = ""  # empty where the corpus does not label sessions
    text: str = ""
    label_path: Path | None = None
    over_ntimit: "Utterance | None" = None  # the same sentence in the user's NTIMIT
    audio_channel: int | None = None  # counted from 0
    time_range: TimeRange | None = None  # None for the whole file
    text_error: str = ""  # why the transcript could not be read
    content: bytes | None = field(default=None, repr=False)  # the file, if it is not on disk


@dataclass(frozen=True, repr=False)
class Corpus:
    """Utterances in order of speaker, then id."""

    name: str
    layout: str  # "folders", "kaldi", "manifest", "pattern", or a published one such as "timit"
    utterances: tuple[Utterance, ...]
    left_out: dict[str, str] = field(default_factory=dict)  # speaker or file: the reason
    sex: dict[str, str] = field(default_factory=dict)  # speaker: "f" or "m", where known
    age: dict[str, str] = field(default_factory=dict)
    default_protocol: str | None = None  # set for corpora with published results

    def __repr__(self) -> str:
        return f"{self.name}: {len(self.speakers)} speakers, {len(self.utterances)} utterances"

    @property
    def speakers(self) -> list[str]:
        """The speakers' names, in order."""
        return list(self.by_speaker())

    @property
    def has_ntimit(self) -> bool:
        """Whether real telephone recordings replace the simulated line."""
        return any(utterance.over_ntimit for utterance in self.utterances)

    def by_speaker(self) -> dict[str, list[Utterance]]:
        """Return each speaker's utterances."""
        return group_utterances(self.utterances, "speaker")

    def only(self, speakers: Iterable[str], name: str = "") -> "Corpus":
        """Return the same corpus with only ``speakers``, optionally under another ``name``."""
        selected = set(speakers)
        if unknown := selected - set(self.speakers):
            raise SvlibError(f"{self.name} has no speaker {min(unknown)!r}.")
        utterances = tuple(item for item in self.utterances if item.speaker in selected)
        name = name or f"{self.name}, {len(selected)} speakers"
        return replace(self, name=name, utterances=utterances)


def group_utterances(utterances: Iterable[Utterance], attribute: str) -> dict[str, list[Utterance]]:
    """Group ``utterances`` by ``"speaker"`` or ``"session"``, keeping their order."""
    groups: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        groups.setdefault(getattr(utterance, attribute), []).append(utterance)
    return groups


def sort_utterances(utterances: Iterable[Utterance]) -> tuple[Utterance, ...]:
    """Return ``utterances`` in the order of :class:`Corpus`."""
    return tuple(sorted(utterances, key=lambda item: (item.speaker, item.id.casefold())))


def summarise_left_out(left_out: Mapping[str, str], max_count: int = 5) -> str:
    """Return an indented line for each of the first ``max_count`` entries, and count the rest."""
    lines = [f"\n  {name}: {reason}" for name, reason in list(left_out.items())[:max_count]]
    if len(left_out) > max_count:
        lines.append(f"\n  and {len(left_out) - max_count} more")
    return "".join(lines)
