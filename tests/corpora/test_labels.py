from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from svlib.audio import load_audio
from svlib.corpora.aligner import label_phones
from svlib.corpora.recording import Recording
from svlib.corpora.text import read_labels
from svlib.errors import SvlibError

CLEAN = "0 4000 h#\n4000 8000 sh\n8000 16000 iy\n"
EQUIVALENT_TEXTS = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "BOM": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(" ", "\t"),
    "blank lines": "\n" + CLEAN.replace("\n", " \n\n"),
    "upper case": CLEAN.upper(),
    "overrun": CLEAN.replace("16000", "16400"),
    "past the end": CLEAN + "16000 16100 h#",
    "zero length": CLEAN.replace("sh\n", "sh\n8000 8000 t\n"),
}


@pytest.fixture
def parse_labels(tmp_path):
    def parse(text, sample_rate=16_000):
        (tmp_path / "sa1.phn").write_bytes(text.encode())
        labels = read_labels(tmp_path / "sa1.phn", 1.0, sample_rate)
        return labels.phones, list(labels.starts), list(labels.ends)

    return parse


@pytest.mark.parametrize("variant", EQUIVALENT_TEXTS)
def test_read_labels_equivalent_files(parse_labels, variant):
    expected = ("h#", "sh", "iy"), [0, 0.25, 0.5], [0.25, 0.5, 1]
    assert parse_labels(EQUIVALENT_TEXTS[variant]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" + CLEAN.replace("sh", "zz"), ", line 3: unknown phone 'zz'"),
        (CLEAN.replace("4000 8000", "0.25 0.5"), ", line 2: expected two integer"),
        (CLEAN.replace("4000 8000", "8000 4000"), ", line 2: the times decrease"),
        (CLEAN.replace("16000", "64000"), ": the labels end at 4.00 s but the audio at 1.00 s"),
        (CLEAN.replace("16000", "9600"), ": the labels end at 0.60 s"),
        ("16000 16100 h#", ": no labels"),
        ("", ": no labels"),
    ],
)
def test_read_labels_invalid_file(parse_labels, text, message):
    with pytest.raises(SvlibError, match=f"sa1.phn{message}"):
        parse_labels(text)


@pytest.mark.parametrize("sample_rate", [8000, 11_025, 22_050, 44_100])
def test_read_labels_sample_rate_mismatch(parse_labels, sample_rate):
    with pytest.raises(SvlibError, match=f"count {sample_rate} Hz samples"):
        parse_labels(CLEAN, sample_rate)


@pytest.mark.parametrize(
    ("transform", "source"),
    [
        (lambda text: text, "aligner"),
        (lambda text: f"“{text.upper().replace(' ', ', ')}!”", "aligner"),
        (lambda text: text.replace("all", "365"), "recogniser"),
        (lambda text: text.replace("greasy", "grrreezy"), "recogniser"),
        (lambda text: " ".join([text] * 9), "recogniser"),
        (lambda text: "", "recogniser"),
    ],
    ids=["plain", "punctuation", "digits", "unknown word", "too long", "none"],
)
def test_label_phones_agrees_with_corpus_labels(utterance, recording, transform, source):
    actual = Recording(replace(utterance, label_path=None, text=transform(utterance.text))).labels()
    expected = recording.labels()
    assert actual.source == source
    assert (actual.ends > actual.starts).all()
    distances = np.abs(expected.boundaries[:, np.newaxis] - actual.boundaries).min(axis=0)
    assert np.mean(distances <= 0.0201) > 0.55
    times = np.arange(0.01, expected.ends[-1], 0.01)
    classes = [item.classes[item.starts.searchsorted(times) - 1] for item in (actual, expected)]
    assert np.mean(classes[0] == classes[1]) > 0.65


@pytest.mark.parametrize("has_text", [True, False])
def test_label_phones_independent_of_order_and_threads(sample, has_text):
    def compute_starts(utterance):
        text = utterance.text if has_text else ""
        return list(label_phones.__wrapped__(load_audio(utterance.path), text).starts)

    utterances = sample.utterances[3:7]
    expected = list(map(compute_starts, utterances))
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(compute_starts, utterances[::-1])) == expected[::-1]
