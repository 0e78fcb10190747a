"""ONNX inference, on small graphs with known outputs and on the shipped encoder."""

import json
import pickle

import numpy as np
import onnx
import pytest

from svlib.channel.line import telephone
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.features.filterbank import compute_filterbank
from svlib.models.encoder import DEFAULT_ENCODER_PATH, Encoder

MAXIMUM = "embs = ReduceMax<axes=[1], keepdims=0>(feats)"


@pytest.fixture
def write_model(tmp_path):
    def write(inputs="float[B, T, 80] feats", outputs="float[B, D] embs", body=MAXIMUM, **metadata):
        header = '<ir_version: 8, opset_import: ["" : 17]>'
        model = onnx.parser.parse_model(f"{header} encoder ({inputs}) => ({outputs}) {{ {body} }}")
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write


def generate_features(frame_count, band_count=80):
    return np.random.default_rng(0).normal(10, 2, (frame_count, band_count))


@pytest.mark.parametrize(("declared", "band_count"), [("80", 80), ("64", 64), ("F", 80)])
def test_encoder_passes_mean_normalised_features(write_model, declared, band_count):
    encoder = Encoder(write_model(f"float[B, T, {declared}] feats"))
    features = generate_features(300, band_count)
    assert (encoder.band_count, encoder.dimension) == (band_count, band_count)
    expected = features.max(axis=0) - features.mean(axis=0)
    np.testing.assert_allclose(encoder.extract_embedding(features), expected, atol=1e-5)


def test_encoder_averages_equal_chunks_of_long_input(write_model):
    features = generate_features(4500)
    chunks = features.reshape(3, 1500, 80)
    expected = (chunks.max(axis=1) - chunks.mean(axis=1)).mean(axis=0)
    actual = Encoder(write_model()).extract_embedding(features)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_encoder_repeats_short_input():
    encoder, features = Encoder(), generate_features(10)
    expected = encoder.extract_embedding(np.tile(features, (5, 1)))
    np.testing.assert_array_equal(encoder.extract_embedding(features), expected)


def test_encoder_survives_pickling(write_model):
    encoder, features = Encoder(write_model()), generate_features(60)
    restored = pickle.loads(pickle.dumps(encoder))
    assert restored.cache_key == encoder.cache_key != Encoder().cache_key
    expected = encoder.extract_embedding(features)
    np.testing.assert_array_equal(restored.extract_embedding(features), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": "float[B, T, 80] x", "body": MAXIMUM.replace("feats", "x")}, "input 'feats'"),
        ({"outputs": "float[B, D] y", "body": MAXIMUM.replace("embs", "y")}, "output 'embs'"),
        ({"inputs": "float[B, 200, 80] feats"}, "any frame count"),
        ({"inputs": "double[B, T, 80] feats", "outputs": "double[B, D] embs"}, "failed on input"),
        ({"outputs": "float[B, T, D] embs", "body": "embs = Identity(feats)"}, "output shape"),
        ({"body": "x = ReduceMin<axes=[1], keepdims=0>(feats) embs = Log(x)"}, "NaN"),
        ({"svlib_format_version": "2"}, "format version 2"),
    ],
)
def test_encoder_rejects_other_interface(write_model, arguments, message):
    with pytest.raises(SvlibError, match=f"model.onnx: .*{message}"):
        Encoder(write_model(**arguments))


@pytest.mark.parametrize("byte_count", [0, 10, 100_000])
def test_encoder_rejects_truncated_file(tmp_path, byte_count):
    path = tmp_path / "truncated.onnx"
    path.write_bytes(DEFAULT_ENCODER_PATH.read_bytes()[:byte_count])
    with pytest.raises(SvlibError, match="truncated.onnx: not a loadable ONNX model"):
        Encoder(path)


def test_encoder_rejects_missing_file(tmp_path):
    with pytest.raises(SvlibError, match="absent.onnx: No such file"):
        Encoder(tmp_path / "absent.onnx")


@pytest.mark.parametrize(
    "features", [np.zeros((0, 80)), np.zeros((60, 40)), np.zeros(80), np.full((60, 80), np.nan)]
)
def test_extract_embedding_rejects_invalid_features(write_model, features):
    with pytest.raises(SvlibError, match="features must"):
        Encoder(write_model()).extract_embedding(features)


def test_shipped_encoder_is_small_and_records_its_recipe():
    metadata = Encoder().metadata
    assert DEFAULT_ENCODER_PATH.stat().st_size < 8e6
    assert sum(corpus["speaker_count"] for corpus in json.loads(metadata["corpora"])) > 2000
    assert json.loads(metadata["settings"])["step_count"] > 1000


@pytest.mark.parametrize(("channel", "min_correct"), [(np.asarray, 15), (telephone, 12)])
def test_shipped_encoder_identifies_sample_speakers(sample, channel, min_correct):
    encoder = Encoder()

    def embed_utterances(utterances, transform):
        signal = np.concatenate([Recording(utterance).signal() for utterance in utterances])
        embedding = encoder.extract_embedding(compute_filterbank(transform(signal)))
        return embedding / np.linalg.norm(embedding)

    speakers = sample.by_speaker().values()
    models = np.array([embed_utterances(utterances[2:6], np.asarray) for utterances in speakers])
    tests = np.array([embed_utterances(utterances[:2], channel) for utterances in speakers])
    assert np.sum((tests @ models.T).argmax(axis=1) == np.arange(16)) >= min_correct
