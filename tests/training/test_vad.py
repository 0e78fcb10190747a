import numpy as np
import pytest
import torch

from svlib.audio import load_audio
from svlib.channel.augmentation import Augmenter
from svlib.errors import SvlibError
from svlib.features import vad
from svlib.training.vad import compute_torch_logits, train_vad


def compute_features(signal):
    return vad.compute_vad_features(vad.compute_band_powers(signal))


def test_compute_torch_logits_matches_numpy(signal):
    features, parameters = compute_features(signal), vad.load_parameters(vad.PARAMETER_PATH)
    tensors = {name: torch.tensor(array) for name, array in parameters.items()}
    logits = compute_torch_logits(torch.tensor(features), tensors)
    np.testing.assert_allclose(logits, vad.compute_logits(features, parameters), atol=1e-3)


def test_train_vad_learns_reproducibly(sample, signal, tmp_path):
    speech = [load_audio(utterance.path) for utterance in sample.utterances[15::15]]
    noise = np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)
    augmenter = Augmenter([noise * np.exp(-np.arange(32_000, dtype=np.float32) / 400)], [noise])
    paths = [tmp_path / "first.npz", tmp_path / "second.npz"]
    for path in paths:
        train_vad(speech, augmenter, path, sound_count=15, step_count=40)
    first, second = map(vad.load_parameters, paths)
    np.testing.assert_equal(first, second)
    speech_logits, noise_logits = (
        vad.compute_logits(compute_features(each), first) for each in (signal, noise)
    )
    assert np.median(speech_logits) > np.percentile(noise_logits, 90)


def test_train_vad_without_clean_speech(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    with pytest.raises(SvlibError, match="25 dB above its noise"):
        train_vad([noise], Augmenter(), tmp_path / "vad.npz")
