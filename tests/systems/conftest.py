import pytest

from svlib.channel import STANDARD_LINE
from svlib.corpora import Recording


@pytest.fixture(scope="session")
def small_corpus(sample):
    """Four speakers of the sample."""
    return sample.only(sample.speakers[:4])


@pytest.fixture(scope="session")
def extract_groups(small_corpus):
    """A function that gives a system's features: four sentences to enrol, and two for one test."""

    def extract(system, *, is_telephone=False):
        line = STANDARD_LINE if is_telephone else None
        speakers = [
            [system.features(Recording(utterance, line)) for utterance in utterances[:6]]
            for utterances in small_corpus.by_speaker().values()
        ]
        return [group[2:] for group in speakers], [group[:2] for group in speakers]

    return extract
