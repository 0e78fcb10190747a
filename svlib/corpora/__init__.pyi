from .aligner import label_phones
from .catalogue import (
    DOWNLOAD_NAMES,
    OPEN_CORPORA,
    SAMPLE,
    get_data_directory,
    is_corpus_present,
    read_corpus,
)
from .corpus import Corpus, Utterance, summarise_left_out
from .download import ARCHIVES, download_corpus
from .identity import compute_speaker_marks, get_speaker_identity, sample_speakers
from .layouts import AUDIO_SUFFIXES, normalise_name
from .phones import CLASS_INDEX_BY_PHONE, PHONE_CLASSES, PHONES_BY_CLASS, SILENCE_CLASS, Labels
from .recording import Recording, build_recording
from .screening import screen_corpus
from .trees import read_voices

__all__ = [
    "ARCHIVES",
    "AUDIO_SUFFIXES",
    "CLASS_INDEX_BY_PHONE",
    "DOWNLOAD_NAMES",
    "OPEN_CORPORA",
    "PHONES_BY_CLASS",
    "PHONE_CLASSES",
    "SAMPLE",
    "SILENCE_CLASS",
    "Corpus",
    "Labels",
    "Recording",
    "Utterance",
    "build_recording",
    "compute_speaker_marks",
    "download_corpus",
    "get_data_directory",
    "get_speaker_identity",
    "is_corpus_present",
    "label_phones",
    "normalise_name",
    "read_corpus",
    "read_voices",
    "sample_speakers",
    "screen_corpus",
    "summarise_left_out",
]
