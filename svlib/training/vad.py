"""The recipe of the voice activity detector in ``svlib.features.vad``."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch.nn import functional

from svlib.arrays import FloatArray, IntArray
from svlib.audio import SAMPLE_RATE, Signal, normalise_peak
from svlib.channel.augmentation import (
    Augmenter,
    add_reverberation,
    change_speed,
    synthesise_music,
    synthesise_tones,
)
from svlib.channel.filters import apply_frequency_response
from svlib.errors import SvlibError, check_range
from svlib.features import vad
from svlib.features.frames import to_decibels
from svlib.files import PathLike, write_atomically
from svlib.parallel import track_progress

_WIDTH = 64  # channels in each layer
_EXCERPT_COUNT = 24  # in each batch
_SOUND_LENGTH = 3 * SAMPLE_RATE


def train_vad(
    speech: Sequence[Signal],
    augmenter: Augmenter,
    output_path: PathLike,
    *,
    sound_count: int = 3500,
    step_count: int = 5000,
    seed: int = 0,
) -> None:
    """Train the detector to tell augmented speech from other sounds, and write its parameters.

    Parameters
    ----------
    speech : clean 16 kHz utterances, whose frames are labelled by their level
    augmenter : rooms and noises; the noises must hold no voice
    output_path : the ``.npz`` file to write
    sound_count : number of 3 s non-speech sounds to synthesise
    step_count : number of optimiser steps
    seed : selects the examples and the initial weights
    """
    check_range("sound_count", sound_count, 1, 10**6, integer=True)
    check_range("step_count", step_count, 1, 10**8, integer=True)
    rng = np.random.default_rng(seed)
    speech_powers, labels = _prepare_speech(speech, augmenter, rng)
    sounds = (_draw_sound(augmenter, rng) for _ in range(sound_count))
    sound_powers = np.vstack([_compute_unit_powers(sound) for sound in sounds])
    white_noise = _compute_unit_powers(rng.standard_normal(60 * SAMPLE_RATE, np.float32))
    examples = _Examples(speech_powers, labels, sound_powers, white_noise)

    parameters = _initialise_parameters(examples.draw_batch(rng)[0].shape[1], rng)
    optimiser = torch.optim.AdamW(parameters.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.003, step_count, pct_start=0.1)
    for _ in track_progress(range(step_count), "Training"):
        features, targets = map(torch.from_numpy, examples.draw_batch(rng))
        logits = compute_torch_logits(features, parameters)
        loss = functional.binary_cross_entropy_with_logits(logits, targets)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1)
        optimiser.step()
        schedule.step()
    arrays = {name: value.detach().half().numpy() for name, value in parameters.items()}
    with write_atomically(Path(output_path)) as path, path.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=vad.FORMAT_VERSION, **arrays)


def compute_torch_logits(
    features: torch.Tensor, parameters: dict[str, torch.Tensor]
) -> torch.Tensor:
    """The differentiable equivalent of ``svlib.features.vad.compute_logits``."""
    hidden = features
    for layer, dilation in enumerate((1, *vad.DILATIONS)):
        padded = functional.pad(hidden, (0, 0, dilation, dilation))
        taps = torch.hstack([padded[: len(hidden)], hidden, padded[2 * dilation :]])
        output = torch.relu(taps @ parameters[f"weights_{layer}"] + parameters[f"biases_{layer}"])
        hidden = hidden + output if layer else output
    return hidden @ parameters["output_weights"] + parameters["output_bias"]


def _initialise_parameters(feature_count: int, rng: Generator) -> dict[str, torch.Tensor]:
    arrays = {"output_weights": rng.normal(0, 0.03, _WIDTH), "output_bias": np.zeros(1)}
    for layer, input_count in enumerate([feature_count] + [_WIDTH] * len(vad.DILATIONS)):
        arrays[f"weights_{layer}"] = rng.normal(0, 0.04, (3 * input_count, _WIDTH))
        arrays[f"biases_{layer}"] = np.zeros(_WIDTH)
    return {name: torch.tensor(array).float().requires_grad_() for name, array in arrays.items()}


def _compute_low_power(powers: FloatArray) -> float:
    """Return the mean power, chiefly of the band below 2 kHz, which every voice occupies."""
    return float(powers[:, : vad.HARMONIC_BAND_COUNT].mean() + 0.02 * powers.mean())


def _compute_unit_powers(signal: Signal) -> FloatArray:
    powers = vad.compute_band_powers(signal)
    return powers / _compute_low_power(powers)


def _prepare_speech(
    speech: Sequence[Signal], augmenter: Augmenter, rng: Generator
) -> tuple[FloatArray, FloatArray]:
    """Label each utterance before noise is added to it. Noisy ones are left out."""
    powers, labels = [], []
    for utterance in track_progress(speech, "Augmenting"):
        signal = change_speed(utterance, rng.uniform(0.8, 1.3))
        is_reverberant = bool(augmenter.room_responses) and rng.random() < 0.25
        if is_reverberant:
            response = augmenter.room_responses[int(rng.integers(len(augmenter.room_responses)))]
            signal = normalise_peak(add_reverberation(signal, response, rng.uniform(-8, 6)), 0.7)
        levels = to_decibels(vad.compute_band_powers(signal).sum(axis=1))
        noise_level, speech_level = np.percentile(levels, [3, 98])
        if speech_level - noise_level < 25:
            continue
        is_loud = levels > max(speech_level - (25 if is_reverberant else 33), noise_level + 8)
        labels.append(ndimage.grey_opening(ndimage.grey_closing(is_loud, 7), 7))  # over 70 ms
        if rng.random() < 0.7:
            signal = augmenter.augment_signal(signal, rng)
        powers.append(_compute_unit_powers(signal))
    if not powers:
        raise SvlibError("speech must include an utterance that is 25 dB above its noise.")
    return np.vstack(powers), np.concatenate(labels, dtype=np.float32)


@dataclass(frozen=True)
class _Examples:
    """Band powers to mix. Independent sounds add in power, so no further FFT is needed."""

    speech: FloatArray
    labels: FloatArray
    sounds: FloatArray
    white_noise: FloatArray

    def draw_batch(self, rng: Generator) -> tuple[FloatArray, FloatArray]:
        """Join excerpts at unrelated levels, and return their features and their labels."""
        excerpts = [self._draw_excerpt(rng) for _ in range(_EXCERPT_COUNT)]
        powers, labels = (np.concatenate(part) for part in zip(*excerpts, strict=True))
        return vad.compute_vad_features(powers + vad.SILENCE_POWER), labels[:: vad.STRIDE]

    def _draw_excerpt(self, rng: Generator) -> tuple[FloatArray, FloatArray]:
        offsets = np.arange(rng.integers(20, 300))

        def draw_indices(rows: FloatArray) -> IntArray:
            return (rng.integers(len(rows)) + offsets) % len(rows)

        indices = draw_indices(self.speech)
        powers, labels = self.speech[indices], self.labels[indices]
        if rng.random() < 0.1:
            return 0 * powers, 0 * labels
        if rng.random() < 0.5:
            powers, labels = self.sounds[draw_indices(self.sounds)], 0 * labels
            for _ in range(rng.integers(3)):
                powers += self.sounds[draw_indices(self.sounds)] * 10 ** rng.uniform(-1.5, 0)
        elif rng.random() < 0.3:
            powers += self.sounds[draw_indices(self.sounds)] * 10 ** rng.uniform(-3, -0.3)
        if rng.random() < 0.35:
            colour = vad.BAND_FREQUENCIES ** -rng.uniform(-0.3, 2) * _draw_response(rng)
            noise = self.white_noise[draw_indices(self.white_noise)] * colour
            powers += noise / _compute_low_power(noise) * 10 ** rng.uniform(-2.5, 0)
        gains = _draw_response(rng) * 10 ** rng.uniform(-2, 2)
        if rng.random() < 0.15:
            relative_frequencies = vad.BAND_FREQUENCIES / rng.uniform(1300, 4000)
            gains *= 1e-9 + 1 / (1 + relative_frequencies ** rng.uniform(6, 40))  # a low-pass
        return powers * gains.astype(np.float32), labels


def _draw_response(rng: Generator) -> FloatArray:
    gains_db = np.interp(
        np.linspace(0, 7, len(vad.BAND_FREQUENCIES)), range(8), rng.normal(0, 4, 8)
    )
    return 10 ** (gains_db / 10)


def _draw_sound(augmenter: Augmenter, rng: Generator) -> Signal:
    kind = rng.choice(["notes", "recorded", "tones", "chords"], p=[0.65, 0.25, 0.05, 0.05])
    if kind == "recorded" and augmenter.noises:
        noise = augmenter.noises[int(rng.integers(len(augmenter.noises)))]
        sound = change_speed(noise, 2 ** rng.uniform(-1, 1))
        sound = np.roll(sound, rng.integers(len(sound)))[:_SOUND_LENGTH]
    elif kind == "notes":
        sound = np.sum([_synthesise_instrument(rng) for _ in range(rng.choice([1, 1, 1, 2, 4]))], 0)
    else:
        sound = (synthesise_tones if kind == "tones" else synthesise_music)(_SOUND_LENGTH, rng)
    sound = normalise_peak(sound, 0.7)
    return augmenter.augment_signal(sound, rng) if rng.random() < 0.6 else sound


def _synthesise_instrument(rng: Generator) -> Signal:
    """Return notes of one random timbre: a whistle, a siren, a buzz, a drum or pulsed noise."""
    times = np.arange(_SOUND_LENGTH, dtype=np.float32) / SAMPLE_RATE
    beat = 0.07 * 20 ** rng.random()  # seconds
    onsets = np.cumsum(np.r_[0, rng.choice([1, 1, 1, 2, 3], 50)]) * beat - rng.uniform(0, beat)
    notes = np.searchsorted(onsets, times) - 1
    ages = (times - onsets[notes]).astype(np.float32)
    envelope = np.minimum(ages / (0.002 * 60 ** rng.random()), 1)
    envelope *= np.exp(-ages * 30 * rng.random() ** 3) * (ages < rng.uniform(0.4, 4) * beat)
    envelope *= (rng.uniform(0.2, 1, 51) * (rng.random(51) < 0.9))[notes]
    is_sustained = rng.random() < 0.35
    if is_sustained:
        envelope = np.abs(_draw_oscillation(times, rng) + rng.uniform(0, 1.5)) ** rng.uniform(0, 2)

    if rng.random() < 0.3:
        source = rng.standard_normal(_SOUND_LENGTH, np.float32)
    else:
        semitones = (rng.integers(-7, 8, 51) * (rng.random() < 0.7))[notes].astype(np.float32)
        semitones = ndimage.uniform_filter1d(semitones, int(3000 ** rng.random()))  # portamento
        depth = rng.choice([0, 1, 5] if is_sustained else [0, 0, 0.3, 1]) * rng.random()
        semitones += depth * _draw_oscillation(times, rng)  # vibrato
        semitones += (rng.random() < 0.2) * rng.normal(0, 10) * np.exp(-ages / beat)  # a sweep
        harmonic_count = rng.choice([1, 3, 10, 40, 100])
        fundamental = 50 * (65 / harmonic_count**0.5) ** rng.random()
        cycles = np.cumsum(fundamental * 2 ** (semitones / 12) / SAMPLE_RATE, dtype=float)
        harmonics = np.arange(1, harmonic_count + 1)
        amplitudes = rng.normal(rng.uniform(0, 4), 1, harmonic_count)
        waveform = np.fft.irfft(np.r_[0, amplitudes * harmonics ** -rng.uniform(0, 2)], 8192)
        source = waveform[(cycles * len(waveform)).astype(int) % len(waveform)]

    # Each note moves between two timbres, as a plucked string or a swept filter does.
    excitation = (source * envelope).astype(np.float32)
    first, second = (apply_frequency_response(excitation, _draw_timbre(rng)) for _ in range(2))
    blend = np.exp(-ages * rng.uniform(0, 20)) * (not is_sustained and rng.random() < 0.5)
    return normalise_peak(first + blend * (second - first), rng.uniform(0.3, 1))


def _draw_oscillation(times: FloatArray, rng: Generator) -> FloatArray:
    """Return a slow sinusoid, or the irregular mean of three, within ±1."""
    rates = 0.3 * 25 ** rng.random((rng.choice([1, 3]), 1), np.float32)
    return np.sin(2 * np.pi * rates * (times + rng.uniform(0, 10))).mean(axis=0)


def _draw_timbre(rng: Generator) -> FloatArray:
    """Return gains in dB from 0 to 8 kHz: a sloping random curve, with up to two resonances."""
    frequencies = np.linspace(1, SAMPLE_RATE / 2, 513)
    curve = rng.normal(0, rng.uniform(0, 8), 17) - rng.uniform(-1, 4) * np.arange(17)
    gains_db = np.interp(frequencies, np.linspace(0, SAMPLE_RATE / 2, 17), curve)
    for centre in 80 * 30 ** rng.random(rng.choice([0, 0, 1, 2])):
        detuning = (frequencies / centre - centre / frequencies) * 30 ** rng.random()
        gains_db -= 10 * np.log10(1 + detuning**2)
    return gains_db - gains_db.max()
