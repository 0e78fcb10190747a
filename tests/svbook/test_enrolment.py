"""The kernel's half of the enrolment widget."""

import wave

import numpy as np
import pytest

from svbook import build_enrolment_widget
from svbook.enrolment import widget as widget_module
from svlib.cache import get_cache_directory, measure_cache_size
from svlib.corpora import Recording
from svlib.systems import Segment


@pytest.fixture
def widget(tmp_path, monkeypatch):
    monkeypatch.setenv("SVLIB_CACHE", str(tmp_path / "cache"))
    return build_enrolment_widget(tmp_path / "voices")


def send_request(widget, action, name="", path=None, file_name="speech.flac"):
    """Upload ``path``, send the request, and return the reply."""
    request = {"id": 1, "upload_id": 2, "name": name, "file_names": [file_name] if path else []}
    if path:
        upload = request | {"action": "upload", "file_index": 0, "offset": 0}
        assert "error" not in widget.handle_request(upload, [path.read_bytes()])
    return widget.handle_request(request | {"action": action}, [])


def test_widget_reports_a_duplicate(widget, utterance):
    assert "enrolled for Ann" in send_request(widget, "enrol", "Ann", utterance.path)["html"]
    assert "Nothing was added" in send_request(widget, "enrol", "Ann", utterance.path)["html"]
    assert widget.recording_counts == {"Ann": 1}


def test_widget_rejects_an_enrolment_too_short_to_use(widget, signal, tmp_path):
    path = tmp_path / "short.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.int16(signal[8000:19_200] * 32767).tobytes())
    assert "speech" in send_request(widget, "enrol", "Ann", path, "short.wav")["error"]
    assert widget.recording_counts == {}


def test_widget_error_names_the_uploaded_file(widget, tmp_path):
    (tmp_path / "text").write_text("not audio")
    reply = send_request(widget, "enrol", "Ann", tmp_path / "text", "notes.wav")
    assert reply["error"].startswith("notes.wav: ")


def test_widget_rejects_a_missing_chunk(widget):
    request = {"id": 1, "upload_id": 2, "action": "upload", "file_names": ["a.wav"]}
    reply = widget.handle_request(request | {"file_index": 0, "offset": 5}, [b"bytes"])
    assert reply["error"] == "a.wav: part of the upload was lost. Try again."


def test_widget_verdict_keeps_names_as_text(widget, utterance):
    send_request(widget, "enrol", "<i>$x_$", utterance.path)
    html = send_request(widget, "identify", path=utterance.path, file_name="<i>.flac")["html"]
    assert "<i>" not in html and "&lt;i&gt;.flac: <b>&lt;i&gt;$x_$</b>" in html


def test_widget_removal_clears_recordings_and_cache(widget, utterance):
    send_request(widget, "enrol", "Ann", utterance.path)
    Segment().features(Recording(utterance))
    legacy_directory = get_cache_directory() / "svlib.systems.fusion._heard"
    legacy_directory.mkdir()
    assert measure_cache_size() > 0
    assert "name must be one of Ann" in send_request(widget, "remove", "..")["error"]
    send_request(widget, "remove", "Ann")
    assert list(widget.directory.iterdir()) == [] and measure_cache_size() == 0
    assert not legacy_directory.exists()
    assert "enrolled for Ann" in send_request(widget, "enrol", "Ann", utterance.path)["html"]


def test_build_enrolment_widget_moves_recordings_out_of_the_book(tmp_path, monkeypatch):
    legacy_directory, directory = tmp_path / "book/chapters/my-voices", tmp_path / "data"
    for path, text in (
        (legacy_directory / "Ann/1.wav", "old"),
        (legacy_directory / "Bea/1.wav", "other"),
        (directory / "Ann/1.wav", "new"),
    ):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    monkeypatch.setattr(widget_module, "BOOK_DIRECTORY", tmp_path / "book")
    monkeypatch.setattr(widget_module, "get_voices_directory", lambda: directory)
    widget = build_enrolment_widget()
    assert widget.recording_counts == {"Ann": 2, "Bea": 1} and "were moved" in widget.notice
    assert {path.read_text() for path in directory.rglob("*.wav")} == {"old", "other", "new"}
    assert list(legacy_directory.rglob("*.wav")) == []
