"""Random recording conditions."""

import numpy as np
import pytest

from svlib.channel.augmentation import (
    TRAINING_CODECS,
    Augmenter,
    add_noise,
    add_reverberation,
    change_speed,
    synthesise_music,
    synthesise_tones,
)
from svlib.channel.codecs import CODEC_NAMES


def generate_noise(sample_count, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, sample_count).astype(np.float32)


def generate_sinusoid(frequency):
    return np.sin(2 * np.pi * frequency * np.arange(16_000) / 16_000).astype(np.float32)


def compute_power_spectrum(signal):
    return np.abs(np.fft.rfft(signal * np.hanning(len(signal)), 16_000)) ** 2  # bins of 1 Hz


def test_change_speed_scales_frequency_and_duration():
    faster = change_speed(generate_sinusoid(1000), 1.25)
    assert len(faster) == 12_800
    assert compute_power_spectrum(faster).argmax() == 1250


def test_add_noise_reaches_snr(signal):
    residual = add_noise(signal, generate_noise(len(signal)), 12) - signal
    assert 10 * np.log10(np.sum(signal**2) / np.sum(residual**2)) == pytest.approx(12, abs=0.01)


def test_add_reverberation_aligns_peak_and_scales_reflections(signal):
    response = np.zeros(1000, np.float32)
    response[[100, 600]] = 1, 0.5
    expected = signal + 0.1 * np.pad(signal, (500, 0))[: len(signal)]
    np.testing.assert_allclose(add_reverberation(signal, response, 20), expected, atol=1e-5)


@pytest.mark.parametrize("synthesise", [synthesise_tones, synthesise_music])
def test_synthesised_interference_is_tonal(synthesise):
    interference = synthesise(16_000, np.random.default_rng(1))
    power = np.sort(compute_power_spectrum(interference))
    assert interference.shape == (16_000,)
    assert power[-400:].sum() > 0.9 * power.sum() > 0


def test_augment_signal_is_seeded_and_finite_with_degenerate_resources(signal):
    augmenter = Augmenter([np.ones(4, np.float32)], [np.zeros(100, np.float32)])
    outputs = np.array(
        [augmenter.augment_signal(signal[:8001], np.random.default_rng(i % 40)) for i in range(80)]
    )
    assert (outputs.shape, outputs.dtype) == ((80, 8001), np.float32)
    assert np.isfinite(outputs).all()
    np.testing.assert_array_equal(outputs[:40], outputs[40:])
    assert len(np.unique(outputs, axis=0)) == 40


def test_augment_signal_covers_bandwidths_and_uses_recorded_noise():
    augmenter, rng = Augmenter(noises=[generate_sinusoid(700)]), np.random.default_rng(0)
    signal = generate_noise(16_000)
    powers = [compute_power_spectrum(augmenter.augment_signal(signal, rng)) for _ in range(150)]
    bandwidths = [np.searchsorted(power.cumsum(), 0.999 * power.sum()) for power in powers]
    assert np.histogram(bandwidths, [1000, 2500, 4000, 6000, 8001])[0].all()
    assert sum(power.argmax() == 700 for power in powers) > 10


def test_training_codecs_exclude_reserved_codecs():
    assert set(CODEC_NAMES) - set(TRAINING_CODECS) == {"aac", "g722", "g723_1"}
