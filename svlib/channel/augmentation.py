"""Random recording conditions, from which an encoder learns what to ignore."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from svlib.audio import SAMPLE_RATE, Signal, normalise_peak, resample
from svlib.channel.codecs import apply_codec
from svlib.channel.filters import apply_frequency_response
from svlib.channel.line import Line, telephone

# The other codecs are reserved for testing on conditions that training never saw.
TRAINING_CODECS = ("g711", "g726", "mp3", "mp3_narrow", "opus", "opus_narrow")

_DIRECT_LENGTH = 40  # samples after an impulse response's peak that count as direct sound
_MAX_RESPONSE_LENGTH = SAMPLE_RATE // 2
_ENVELOPE_HOP = 320  # 20 ms
_EPSILON = 1e-9


@dataclass(frozen=True)
class Augmenter:
    """Draws a room, noise, a microphone, a bandwidth and a codec for each signal.

    Parameters
    ----------
    room_responses : measured impulse responses at 16 kHz; without them, decaying noise is used
    noises : noise recordings at 16 kHz, used in addition to synthetic noise, tones and music
    """

    room_responses: Sequence[Signal] = ()
    noises: Sequence[Signal] = ()

    def augment_signal(self, signal: Signal, rng: Generator) -> Signal:
        """Return a 16 kHz signal under conditions drawn from ``rng``, at the same length."""
        if rng.random() < 0.35:
            signal = add_reverberation(signal, self._draw_room_response(rng), rng.uniform(-3, 18))
        if rng.random() < 0.6:
            signal = add_noise(signal, self._draw_noise(len(signal), rng), rng.uniform(5, 35))
        if rng.random() < 0.2:
            signal = _scale_dynamic_range(signal, rng.uniform(0.6, 1.5))
        signal = _apply_random_channel(signal, rng)
        if rng.random() < 0.15:
            signal = apply_codec(signal, str(rng.choice(TRAINING_CODECS)))
        return normalise_peak(signal, 0.7)

    def _draw_room_response(self, rng: Generator) -> Signal:
        if self.room_responses and rng.random() < 0.7:
            response = self.room_responses[int(rng.integers(len(self.room_responses)))]
            from_peak = response[np.abs(response).argmax() :]
            return change_speed(from_peak[:SAMPLE_RATE], rng.uniform(0.8, 1.25))
        times = np.arange(_MAX_RESPONSE_LENGTH) / SAMPLE_RATE
        decay = rng.normal(0, 0.05, len(times)) * 10 ** (-3 * times / rng.uniform(0.05, 0.7))
        decay[0] = 1
        return decay.astype(np.float32)

    def _draw_noise(self, sample_count: int, rng: Generator) -> Signal:
        kind = rng.choice(["recorded", "coloured", "music", "tones"], p=[0.45, 0.35, 0.12, 0.08])
        if kind == "recorded" and self.noises:
            noise = self.noises[int(rng.integers(len(self.noises)))]
            start = rng.integers(max(1, len(noise) - sample_count))
            return np.resize(noise[start : start + sample_count], sample_count)
        if kind == "music":
            return synthesise_music(sample_count, rng)
        if kind == "tones":
            return synthesise_tones(sample_count, rng)
        gains_db = rng.normal(0, 5, 17) - rng.uniform(0, 8) * np.log2(np.arange(1, 18))
        white_noise = rng.standard_normal(sample_count, np.float32)
        return apply_frequency_response(white_noise, gains_db).astype(np.float32)


def change_speed(signal: Signal, factor: float) -> Signal:
    """Multiply the tempo, the pitch and the formant frequencies of a signal by ``factor``."""
    return resample(signal, round(SAMPLE_RATE * factor), SAMPLE_RATE)


def add_reverberation(signal: Signal, response: Signal, direct_ratio_db: float) -> Signal:
    """Convolve with 0.5 s of ``response`` from its peak, keeping the length of ``signal``.

    The reflections are scaled so that the direct sound exceeds them by ``direct_ratio_db``.
    """
    response = response[np.abs(response).argmax() :][:_MAX_RESPONSE_LENGTH]
    direct, reflections = np.split(response, [_DIRECT_LENGTH])
    gain = _compute_gain(direct, reflections, direct_ratio_db)
    response = np.concatenate([direct, gain * reflections])
    fft_size = fft.next_fast_len(len(signal) + len(response), real=True)
    spectrum = fft.rfft(signal, fft_size) * fft.rfft(response, fft_size)
    return fft.irfft(spectrum, fft_size)[: len(signal)]


def add_noise(signal: Signal, noise: Signal, snr_db: float) -> Signal:
    """Add ``noise``, of the same length as ``signal``, at a signal-to-noise ratio of ``snr_db``."""
    return signal + _compute_gain(signal, noise, snr_db) * noise


def synthesise_tones(sample_count: int, rng: Generator) -> Signal:
    """Return a periodically gated pair of sinusoids, like a keypad, a beep or ringing."""
    times = np.arange(sample_count, dtype=np.float32) / SAMPLE_RATE
    frequencies = np.exp(rng.uniform(np.log(100), np.log(3000), (2, 1))).astype(np.float32)
    is_active = (times / rng.uniform(0.2, 3) + rng.random()) % 1 < rng.uniform(0.2, 1)
    return np.sin(2 * np.pi * frequencies * times).sum(axis=0) * is_active


def synthesise_music(sample_count: int, rng: Generator) -> Signal:
    """Return a random sequence of decaying three-note chords with harmonics."""
    times = np.arange(int(rng.uniform(0.15, 0.8) * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    harmonics = np.arange(1, 6, dtype=np.float32)
    amplitudes = np.tile(harmonics ** -rng.uniform(0.5, 2), 3)
    envelope = np.exp(-rng.uniform(0, 8) * times)
    chords = []
    for _ in range(0, sample_count, len(times)):
        fundamentals = 110 * 2 ** (rng.integers(0, 40, 3) / 12)
        frequencies = np.outer(fundamentals, harmonics).astype(np.float32)
        chords.append(amplitudes @ np.sin(2 * np.pi * np.outer(frequencies, times)) * envelope)
    return np.concatenate(chords)[:sample_count]


def _compute_gain(reference: Signal, other: Signal, ratio_db: float) -> float:
    """Return the gain that puts the energy of ``other`` ``ratio_db`` below ``reference``."""
    norm_ratio = np.linalg.norm(reference) / (np.linalg.norm(other) + _EPSILON)
    return float(norm_ratio * 10 ** (-ratio_db / 20))


def _scale_dynamic_range(signal: Signal, exponent: float) -> Signal:
    """Raise the envelope to ``exponent``: automatic gain control below 1, a noise gate above."""
    starts = np.arange(0, len(signal), _ENVELOPE_HOP)
    envelope = np.sqrt(np.add.reduceat(signal**2, starts))
    envelope = np.convolve(envelope + 0.01 * envelope.max() + _EPSILON, np.hanning(7))[3:-3]
    gains = np.interp(np.arange(len(signal)), starts, envelope ** (exponent - 1))
    return signal * gains.astype(np.float32)


def _apply_random_channel(signal: Signal, rng: Generator) -> Signal:
    """Apply the simulated line, or a microphone's response with a random bandwidth."""
    kind = rng.choice(["line", "narrow", "low-pass", "wide"], p=[0.25, 0.15, 0.15, 0.45])
    if kind == "line":
        band = (rng.uniform(100, 400), rng.uniform(3000, 3900))
        line = Line(distortion=rng.random() < 0.7, band=band, snr_db=rng.uniform(18, 40))
        return telephone(signal, seed=int(rng.integers(2**32)), line=line)
    frequencies = np.linspace(1, SAMPLE_RATE / 2, 257)
    gains_db = np.interp(np.sqrt(frequencies), np.linspace(0, 90, 12), rng.normal(0, 4, 12))
    gains_db -= 10 * np.log10(1 + (rng.uniform(10, 300) / frequencies) ** 4)  # high-pass
    if kind != "wide":
        cutoff = rng.uniform(3400, 3900) if kind == "narrow" else 1400 * 5.4 ** rng.random()
        transition_width = rng.uniform(0.05, 1) ** 2 * cutoff
        gains_db -= 90 * np.clip((frequencies - cutoff) / transition_width, 0, 1)
    return apply_frequency_response(signal, gains_db).astype(np.float32)
