import io
import zlib
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from svlib.channel.line import STANDARD_LINE, telephone
from svlib.corpora.recording import Recording, build_recording
from svlib.errors import SvlibError
from svlib.files import hash_file


def test_build_recording_sources(utterance, signal):
    for source in (utterance.path, io.BytesIO(utterance.path.read_bytes()), signal):
        recording = build_recording(source)
        np.testing.assert_array_equal(recording.signal(), signal)
        assert recording.sample_rate == 16_000
    assert build_recording(signal).cache_key == build_recording(signal.copy()).cache_key
    assert build_recording(signal).cache_key != build_recording(signal[1:]).cache_key


def test_build_recording_audio_channel_and_stored_rate(signal, tmp_path):
    soundfile.write(tmp_path / "call.wav", np.c_[signal, 2 * signal], 8000)
    left, right = (build_recording(tmp_path / "call.wav", audio_channel=index) for index in (0, 1))
    np.testing.assert_allclose(right.signal(), 2 * left.signal(), atol=1e-6)
    assert (left.sample_rate, len(left.signal())) == (8000, 2 * len(signal))


def test_recording_line_is_seeded_by_samples(utterance, signal):
    expected = telephone(signal, seed=zlib.crc32(signal.tobytes()))
    np.testing.assert_array_equal(Recording(utterance, STANDARD_LINE).signal(), expected)


def test_recording_cache_key_covers_every_input(sample, utterance, recording):
    other = sample.utterances[1]
    changes = {
        "path": other.path,
        "text": other.text,
        "label_path": other.label_path,
        "audio_channel": 0,
        "time_range": (0.0, 1.0),
        "text_error": "unreadable",
    }
    recordings = [Recording(replace(utterance, **{key: value})) for key, value in changes.items()]
    recordings += [recording, Recording(utterance, STANDARD_LINE)]
    assert len({item.cache_key for item in recordings}) == len(recordings)
    assert recording.content_hash == hash_file(utterance.path)


def test_recording_unreadable_text_affects_only_labels(utterance, recording, tmp_path):
    for changes, cause in [
        ({"label_path": None, "text_error": "a.txt: not UTF-8"}, "a.txt: not UTF-8"),
        ({"label_path": tmp_path / "missing.phn"}, "missing.phn: No such file"),
    ]:
        changed = Recording(replace(utterance, **changes))
        assert changed.cache_key[0] == recording.content_hash
        with pytest.raises(SvlibError, match=cause):
            changed.labels()
