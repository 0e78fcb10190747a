"""Recognising a model's training speakers in another corpus, without storing their names."""

import re
from collections.abc import Iterable

from svlib.corpora.corpus import Utterance, group_utterances
from svlib.corpora.recording import Recording
from svlib.files import hash_bytes

_PUBLIC_SPEAKER_PATTERNS = {  # corpus: a pattern over "speaker file_stem" that captures the speaker
    "LibriSpeech": r".* (\d+)[-_]\d{3,}[-_]\d{4,}(?:_\d+)?",
    "Speech Commands": r".* ([0-9a-f]{8})_nohash_\d+",
    "speechocean762": r"(\d{4}) \d\1\d{4}",
    "TIMIT": r"(?:dr\d-)?([fm][a-z]{3}\d) s[aix]\d+",
    "VoxCeleb": r"(id\d{5}) \d{5}",
}
_MARK_LENGTH = 12  # hexadecimal digits
_MAX_CONTENT_MARK_COUNT = 20_000  # bounds the size of a model file


def get_speaker_identity(utterance: Utterance) -> tuple[str, str]:
    """Return a public corpus's name and its id for the speaker, or else "" and a local identity.

    A local identity includes the path of the speaker's directory, so another person with the
    same directory name has another.
    """
    path = utterance.path.absolute()
    for corpus, pattern in _PUBLIC_SPEAKER_PATTERNS.items():
        if match := re.fullmatch(pattern, f"{utterance.speaker} {path.stem}".lower()):
            return corpus, match[1]
    directory = next((each for each in path.parents if each.name == utterance.speaker), path.parent)
    return "", f"{directory} {utterance.speaker}"


def compute_speaker_marks(utterances: Iterable[Utterance]) -> set[str]:
    """Return short hashes of the speakers' identities, and of their audio files.

    Two sets of utterances that share a mark share a speaker. In a large set, only each speaker's
    first files are hashed.
    """
    groups = group_utterances(utterances, "speaker").values()
    max_count = max(_MAX_CONTENT_MARK_COUNT // max(len(groups), 1), 1)
    identities = {" ".join(get_speaker_identity(each)) for group in groups for each in group}
    marks = [hash_bytes(identity.encode(errors="surrogateescape")) for identity in identities]
    marks += [Recording(each).content_hash for group in groups for each in group[:max_count]]
    return {mark[:_MARK_LENGTH] for mark in marks}


def sample_speakers(utterances: Iterable[Utterance], max_count: int) -> list[list[Utterance]]:
    """Return the utterances of up to ``max_count`` speakers of each corpus, chosen by a hash."""
    groups = group_utterances(utterances, "speaker")
    groups_by_corpus: dict[str, list[list[Utterance]]] = {}
    for speaker in sorted(groups, key=lambda name: hash_bytes(ascii(name).encode())):
        corpus, _ = get_speaker_identity(groups[speaker][0])
        groups_by_corpus.setdefault(corpus, []).append(groups[speaker])
    return [group for corpus in groups_by_corpus.values() for group in corpus[:max_count]]
