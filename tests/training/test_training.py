"""Batches, the loss, the loop and the export, with a tiny network on the TIMIT sample."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from scipy.special import logsumexp

from svlib.errors import SvlibError
from svlib.models.encoder import Encoder
from svlib.training import TrainingSettings, train_encoder
from svlib.training.batches import TrainingBatches, remove_pauses
from svlib.training.export import export_network
from svlib.training.network import AdditiveMarginLoss, AttentivePooling, SpeakerNetwork
from svlib.training.optimiser import Muon

TINY = TrainingSettings(step_count=6, batch_size=4, width=2, dimension=8, frame_count=50)


@pytest.fixture(scope="module")
def corpus(sample):
    two_speakers = sample.only([sample.speakers[0], sample.speakers[-1]], "pair")
    return replace(two_speakers, utterances=two_speakers.utterances[::4])


def raise_interrupt(step, loss):
    raise KeyboardInterrupt


def train_until_interrupt(corpus, path):
    with pytest.raises(KeyboardInterrupt):
        train_encoder([corpus], path, TINY, checkpoint_interval=3, on_checkpoint=raise_interrupt)


def test_settings_schedules_match_hand_worked_values():
    settings = TrainingSettings(step_count=1000, learning_rate=0.01, margin=0.2, frame_count=100)
    rates = [settings.compute_learning_rate(step) for step in (0, 500, 1000)]
    assert rates == pytest.approx([0.0002, 0.005, 0])
    assert [settings.compute_margin(step) for step in (0, 150, 999)] == pytest.approx([0, 0.1, 0.2])
    assert [settings.compute_frame_count(step) for step in (899, 900)] == [100, 200]


@pytest.mark.parametrize("name", asdict(TINY))
def test_settings_reject_negative_value(name):
    with pytest.raises(SvlibError, match=f"{name} must be"):
        TrainingSettings(**{name: -1})


def test_remove_pauses_keeps_margin_around_speech():
    burst = np.random.default_rng(0).normal(0, 0.1, 1600).astype(np.float32)
    np.testing.assert_array_equal(remove_pauses(np.pad(burst, 8000)), np.pad(burst, 1120))


def test_batches_depend_only_on_seed_and_index(corpus):
    batches = TrainingBatches([corpus, corpus], TINY)
    features, classes = batches[1]
    assert (features.shape, features.dtype, classes.shape) == ((4, 50, 80), np.float32, (4,))
    assert batches.class_count == 4 * TINY.speed_count
    np.testing.assert_allclose(features.mean(axis=1), 0, atol=1e-4)
    assert not np.array_equal(batches[0][0], features)
    np.testing.assert_array_equal(batches[1][0], features)
    assert not np.array_equal(TrainingBatches([corpus] * 2, replace(TINY, seed=1))[1][0], features)


def test_batches_read_room_and_noise_directories(corpus, tmp_path):
    path = corpus.utterances[0].path
    (tmp_path / "nested").mkdir()
    (tmp_path / "nested" / "clip.FLAC").write_bytes(path.read_bytes())
    (tmp_path / "._clip.wav").write_text("resource fork")
    (tmp_path / "README.md").write_text("notes")
    plain, extended = (
        TrainingBatches([corpus], TINY),
        TrainingBatches([corpus], TINY, *[tmp_path] * 2),
    )
    assert len(extended.augmenter.room_responses) == 1
    assert len(extended.augmenter.noises) == len(plain.augmenter.noises) + 1
    assert extended.data_hash != plain.data_hash


def test_batches_skip_unreadable_utterance_with_warning(corpus, tmp_path):
    (tmp_path / "empty.wav").touch()
    unreadable = replace(corpus.utterances[0], speaker="other", path=tmp_path / "empty.wav")
    with pytest.warns(UserWarning, match="skipped 1 of 6 utterances.*empty.wav"):
        batches = TrainingBatches(
            [replace(corpus, utterances=(unreadable, *corpus.utterances))], TINY
        )
    assert batches.data_hash == TrainingBatches([corpus], TINY).data_hash


def test_batches_raise_share_of_smaller_corpus(corpus):
    single = replace(corpus, utterances=corpus.utterances[:1])
    copies = [replace(single.utterances[0], speaker=str(index)) for index in range(10)]
    batches = TrainingBatches([single, replace(corpus, utterances=tuple(copies))], TINY)
    assert batches.speaker_probabilities[0] == pytest.approx(1 / (1 + 10**0.7))


@pytest.mark.parametrize("shape", [(8, 5, 3), (20, 6)])
def test_muon_update_approximates_polar_factor_of_gradient(shape):
    gradient = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    weight = torch.nn.Parameter(torch.ones(shape))
    weight.grad = torch.from_numpy(gradient)
    optimiser = Muon([weight], weight_decay=0.5)
    optimiser.param_groups[0]["lr"] = 0.1
    optimiser.step()
    update = (0.95 - weight.detach().numpy()).reshape(shape[0], -1)
    left, _, right = np.linalg.svd(gradient.reshape(update.shape), full_matrices=False)
    projected = left.T @ update @ right.T / (0.1 * 0.2 * max(update.shape) ** 0.5)
    np.testing.assert_allclose(projected, np.diag(projected.diagonal()), atol=1e-3)
    np.testing.assert_allclose(projected.diagonal(), 1, atol=0.35)


def test_margin_loss_matches_naive_version():
    criterion, classes = AdditiveMarginLoss(4, 5), [3, 0, 3]
    embeddings = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
    centres, expected_losses = criterion.centres.detach().numpy(), []
    for embedding, class_index in zip(embeddings, classes, strict=True):
        cosines = centres @ embedding / np.linalg.norm(centres, axis=1) / np.linalg.norm(embedding)
        cosines[class_index] -= 0.2
        expected_losses.append(logsumexp(30 * cosines) - 30 * cosines[class_index])
    loss = criterion(torch.from_numpy(embeddings), torch.tensor(classes), 0.2)
    assert loss.item() == pytest.approx(np.mean(expected_losses), abs=1e-4)


def test_attentive_pooling_with_uniform_weights_is_mean_and_deviation():
    pooling = AttentivePooling(12)
    torch.nn.init.zeros_(pooling.attention[-1].weight)
    frames = np.random.default_rng(0).normal(size=(2, 12, 30)).astype(np.float32)
    expected = np.hstack([frames.mean(axis=2), frames.std(axis=2)])
    np.testing.assert_allclose(pooling(torch.from_numpy(frames)).detach(), expected, atol=1e-5)


def test_export_agrees_with_pytorch(tmp_path):
    torch.manual_seed(0)
    network = SpeakerNetwork(2, 8)
    for _ in range(30):
        network(3 * torch.randn(4, 60, 80))  # moves the batch statistics off their initial values
    export_network(network, tmp_path / "tiny.onnx", {})
    encoder = Encoder(tmp_path / "tiny.onnx")
    for frame_count in (50, 333, 2000):
        features = 3 * torch.randn(frame_count, 80)
        expected = network((features - features.mean(dim=0))[None])[0].detach()
        np.testing.assert_allclose(encoder.extract_embedding(features.numpy()), expected, atol=1e-3)


def test_train_encoder_lowers_loss_and_records_recipe(corpus, tmp_path):
    settings, losses = replace(TINY, step_count=60, batch_size=16, margin=0, reuse_count=1), []
    train_encoder(
        [corpus],
        tmp_path / "tiny.onnx",
        settings,
        checkpoint_interval=10,
        on_checkpoint=lambda step, loss: losses.append(loss),
    )
    assert len(losses) == 6
    assert losses[-1] < 0.6 * losses[0]
    metadata = Encoder(tmp_path / "tiny.onnx").metadata
    assert json.loads(metadata["settings"]) == asdict(settings)
    expected_corpora = [{"name": "pair", "speaker_count": 2, "utterance_count": 5}]
    assert json.loads(metadata["corpora"]) == expected_corpora
    assert [path.name for path in tmp_path.iterdir()] == ["tiny.onnx"]


def test_train_encoder_resumed_with_worker_equals_uninterrupted(corpus, tmp_path):
    train_encoder([corpus], tmp_path / "whole.onnx", TINY)
    train_until_interrupt(corpus, tmp_path / "resumed.onnx")
    steps = []
    train_encoder(
        [corpus],
        tmp_path / "resumed.onnx",
        TINY,
        worker_count=1,
        checkpoint_interval=1,
        on_checkpoint=lambda step, loss: steps.append(step),
    )
    assert steps == [4, 5, 6]
    assert (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()


def test_train_encoder_rejects_incompatible_checkpoint(corpus, tmp_path):
    path = tmp_path / "tiny.onnx"
    train_until_interrupt(corpus, path)
    with pytest.raises(SvlibError, match="other settings or other data"):
        train_encoder([corpus], path, replace(TINY, margin=0.1))
    with pytest.raises(SvlibError, match="other settings or other data"):
        train_encoder([replace(corpus, utterances=corpus.utterances[1:])], path, TINY)
    checkpoint_path = tmp_path / "tiny.onnx.checkpoint"
    checkpoint_path.write_bytes(checkpoint_path.read_bytes()[:1000])
    with pytest.raises(SvlibError, match="not a readable checkpoint"):
        train_encoder([corpus], path, TINY)


def test_train_encoder_rejects_invalid_arguments(corpus, tmp_path):
    path = tmp_path / "tiny.onnx"
    with pytest.raises(SvlibError, match="at least 2 speakers, got 1"):
        train_encoder([corpus.only(corpus.speakers[:1])], path, TINY)
    with pytest.raises(SvlibError, match="absent: no audio files"):
        train_encoder([corpus], path, TINY, noise_directory=tmp_path / "absent")
    with pytest.raises(SvlibError, match="existing directory"):
        train_encoder([corpus], tmp_path / "absent" / "tiny.onnx", TINY)
    with pytest.raises(SvlibError, match="device must be one of"):
        train_encoder([corpus], path, TINY, device="tpu")


def test_train_encoder_without_pytorch_names_extra():
    code = "import sys; sys.modules['torch'] = None; from svlib.training import train_encoder"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "needs the torch package. Install svlib with its train extra." in result.stderr
