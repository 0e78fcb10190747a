"""Which utterances enrol each speaker, and which are tested (chapter 1)."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

from svlib.corpora.corpus import Corpus, Utterance, group_utterances, summarise_left_out
from svlib.corpora.screening import screen_corpus
from svlib.errors import SvlibError, check_choice, check_range

Group: TypeAlias = list[Utterance]
Split: TypeAlias = dict[str, tuple[Group, list[Group]]]  # fold: one speaker's enrolment and tests

ENROLMENT_COUNT = 8  # utterances, by default
_HOLDOUT_FOLD_COUNT = 5


class Fold(NamedTuple):
    """One round of enrolling every speaker and scoring the tests."""

    name: str
    enrolment: list[Group]  # for each speaker
    tests: list[Group]  # the utterances of a test are scored together
    truth: list[int]  # the speaker index of each test


@dataclass(frozen=True)
class Plan:
    """A protocol applied to a corpus."""

    protocol: str
    speakers: list[str]
    folds: list[Fold]
    left_out: dict[str, str]  # every speaker or file that takes no part, with the reason

    @property
    def session_relation(self) -> str:
        """Whether a speaker's enrolment and tests share sessions, as a short phrase."""
        trial_sessions = [
            ({item.session for item in fold.enrolment[speaker]}, {item.session for item in test})
            for fold in self.folds
            for test, speaker in zip(fold.tests, fold.truth, strict=True)
        ]
        if all(enrolled | tested == {""} for enrolled, tested in trial_sessions):
            return "sessions not labelled"
        is_shared = [bool(enrolled & tested) for enrolled, tested in trial_sessions]
        if all(is_shared):
            return "same session"
        return "mixed sessions" if any(is_shared) else "different sessions"


def _split_thesis(utterances: Group, enrolment_count: int | None) -> Split:
    count = enrolment_count or ENROLMENT_COUNT
    test = [item for item in utterances if item.path.name.lower().startswith(("sa1.", "sa2."))]
    enrolment = [item for item in utterances if item not in test][:count]
    return {"sa": (enrolment, [test])} if (len(enrolment), len(test)) == (count, 2) else {}


def _split_pairs(
    pairs: list[tuple[int, int]], utterances: Group, enrolment_count: int | None
) -> Split:
    count = enrolment_count or ENROLMENT_COUNT
    if len(utterances) < max(count, ENROLMENT_COUNT) + 2:
        return {}
    split = {}
    for first, second in pairs:
        others = [item for index, item in enumerate(utterances) if index not in (first, second)]
        split[f"{first},{second}"] = (others[:count], [[utterances[first], utterances[second]]])
    return split


def _split_sessions(utterances: Group, enrolment_count: int | None) -> Split:
    count = enrolment_count or ENROLMENT_COUNT
    largest = max(group_utterances(utterances, "session").values(), key=len)
    tests = [[item] for item in utterances if item.session != largest[0].session]
    return {"sessions": (largest[:count], tests)} if len(largest) >= count and tests else {}


def _split_cross_session(utterances: Group, enrolment_count: int | None) -> Split:
    """Enrol on the largest sessions and test the others; then swap, if the others can enrol."""
    count = enrolment_count or ENROLMENT_COUNT
    sessions = sorted(group_utterances(utterances, "session").values(), key=len, reverse=True)
    first_side: Group = []
    while len(first_side) < count and len(sessions) > 1:
        first_side += sessions.pop(0)
    if len(first_side) < (enrolment_count or 1):
        return {}
    test_sessions = {session[0].session for session in sessions}
    second_side = [item for item in utterances if item.session in test_sessions]
    enrolment = first_side[:count]
    split = {"1": (enrolment, [[item] for item in second_side]), "2": (enrolment, [])}
    if len(second_side) >= len(enrolment):
        split["2"] = (second_side[: len(enrolment)], [[item] for item in first_side])
    return split


def _split_holdout(utterances: Group, enrolment_count: int | None) -> Split:
    """Test a fifth of the utterances in each fold, and enrol on those that follow in turn."""
    count = enrolment_count or ENROLMENT_COUNT
    if len(utterances) <= count:
        return {}
    split = {}
    for fold_index in range(_HOLDOUT_FOLD_COUNT):
        start = fold_index * len(utterances) // _HOLDOUT_FOLD_COUNT
        end = (fold_index + 1) * len(utterances) // _HOLDOUT_FOLD_COUNT
        end = min(end, start + len(utterances) - count)
        others = utterances[end:] + utterances[:start]
        split[str(fold_index + 1)] = (others[:count], [[item] for item in utterances[start:end]])
    return split


class Protocol(NamedTuple):
    """A rule that splits one speaker's utterances, or returns no fold if they are too few."""

    split: Callable[[Group, int | None], Split]
    requirement: str  # a template for messages
    is_shuffled: bool = False  # order the utterances by a hash of their samples, not by name


_PAIR_REQUIREMENT = "{pair_count} different recordings"
PROTOCOLS = {
    "thesis": Protocol(_split_thesis, "TIMIT's two SA sentences and {count} others"),
    "rotate": Protocol(
        functools.partial(_split_pairs, [(index, index + 1) for index in range(0, 10, 2)]),
        _PAIR_REQUIREMENT,
    ),
    "pairs": Protocol(
        functools.partial(_split_pairs, [(0, 1), *combinations(range(2, 10), 2)]), _PAIR_REQUIREMENT
    ),
    "sessions": Protocol(
        _split_sessions, "{count} different recordings in one session and 1 in another"
    ),
    "cross-session": Protocol(
        _split_cross_session, "two sessions, with {min_count} or more recordings to enrol", True
    ),
    "holdout": Protocol(_split_holdout, "more than {count} different recordings", True),
}


def select_default_protocol(corpus: Corpus) -> str:
    """Return a published corpus's protocol; else ``cross-session`` if possible, or ``holdout``."""
    if corpus.default_protocol:
        return corpus.default_protocol
    if corpus.layout == "timit":
        return "thesis"
    groups = corpus.by_speaker().values()
    multi_session_count = sum(len(group_utterances(group, "session")) > 1 for group in groups)
    return "cross-session" if multi_session_count >= 2 else "holdout"


def build_plan(
    corpus: Corpus,
    protocol: str | None = None,
    *,
    enrolment_count: int | None = None,
    requires_labels: bool = True,
) -> Plan:
    """Split a corpus into folds in which no recording is both enrolled and tested.

    Parameters
    ----------
    protocol
        A key of ``PROTOCOLS``. The default is :func:`select_default_protocol`'s.
    enrolment_count
        How many utterances enrol each speaker. The default is 8; ``cross-session`` then uses
        fewer for a speaker whose sessions are smaller.
    requires_labels
        Whether a bad transcript or label file excludes its utterance.

    Examples
    --------
    >>> import svlib
    >>> [fold.name for fold in build_plan(svlib.read_corpus("sample"), "rotate").folds]
    ['0,1', '2,3', '4,5', '6,7', '8,9']
    """
    protocol = protocol or select_default_protocol(corpus)
    check_choice("protocol", protocol, PROTOCOLS)
    if enrolment_count is not None:
        check_range("enrolment_count", enrolment_count, 1, 10_000, integer=True)
    rule = PROTOCOLS[protocol]
    count = enrolment_count or ENROLMENT_COUNT
    requirement = rule.requirement.format(
        count=count, pair_count=max(count, ENROLMENT_COUNT) + 2, min_count=enrolment_count or 1
    )

    screened, sample_hashes = screen_corpus(corpus, requires_labels=requires_labels)
    utterances_by_speaker = screened.by_speaker()
    left_out = dict(screened.left_out)
    splits: dict[str, Split] = {}
    for speaker in corpus.speakers:
        utterances = utterances_by_speaker.get(speaker, [])
        if rule.is_shuffled:
            utterances.sort(key=lambda utterance: sample_hashes[utterance.id])
        if not (utterances and (split := rule.split(utterances, enrolment_count))):
            left_out[speaker] = f"{protocol} needs {requirement}"
            continue
        splits[speaker] = split
        groups = (group for enrolment, tests in split.values() for group in (enrolment, *tests))
        used_ids = {utterance.id for group in groups for utterance in group}
        unused_ids = sorted(item.id for item in utterances if item.id not in used_ids)
        left_out |= dict.fromkeys(unused_ids, f"more than {protocol} uses")
    if len(splits) < 2:
        remedy = "Add recordings, or change the protocol or enrolment_count."
        if len(corpus.speakers) == 1:
            remedy = f"If {corpus.speakers[0]} is a directory of speakers, give that directory."
        raise SvlibError(
            f"{corpus.name}: the protocol {protocol} needs at least two speakers, each with "
            f"{requirement}, and found {len(splits)}. {remedy}{summarise_left_out(left_out)}"
        )
    return Plan(protocol, list(splits), _merge_splits(list(splits.values())), left_out)


def _merge_splits(splits: list[Split]) -> list[Fold]:
    """Combine the speakers' splits into folds, and drop any fold without a test."""
    folds = []
    for name in splits[0]:
        enrolment, tests_by_speaker = zip(*(split[name] for split in splits), strict=True)
        tests = [test for speaker_tests in tests_by_speaker for test in speaker_tests]
        truth = [index for index, group in enumerate(tests_by_speaker) for _ in group]
        if tests:
            folds.append(Fold(name, list(enrolment), tests, truth))
    return folds
