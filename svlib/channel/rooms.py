"""Simulated recording sessions: reverberation, a microphone, noise and pitch (chapter 12)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from svlib.audio import SAMPLE_RATE, Signal, as_signal, normalise_peak, resample
from svlib.channel.filters import apply_frequency_response

_RESPONSE_LENGTH = SAMPLE_RATE // 2
_FILTER_DELAY = 128  # samples of padding for the acausal part of the microphone's response
_ENVELOPE_ORDER = 30  # cepstral coefficients that describe the formants but not the harmonics


def simulate_room(signal: ArrayLike, *, seed: int = 0) -> Signal:
    """Return 16 kHz speech as if recorded in the session that ``seed`` selects, at equal length."""
    rng = np.random.default_rng(seed)
    dry = as_signal(signal)

    # Reverberation is noise that decays by 60 dB in the room's reverberation time.
    reverberation_time, direct_to_reverberant_db = rng.uniform(0.1, 0.6), rng.uniform(3, 25)
    decay = 10 ** (-3 * np.arange(_RESPONSE_LENGTH) / (reverberation_time * SAMPLE_RATE))
    room_response = rng.normal(size=_RESPONSE_LENGTH) * decay
    room_response *= 10 ** (-direct_to_reverberant_db / 20) / np.linalg.norm(room_response)
    room_response[0] = 1

    tilt_db = np.interp(np.linspace(0, 1, 33) ** 0.5, np.linspace(0, 1, 6), rng.normal(0, 4, 6))
    microphone_db = tilt_db + rng.normal(0, 1.3, 33)
    padded = np.pad(room_response, (_FILTER_DELAY, 0))
    response = apply_frequency_response(padded, microphone_db).astype(np.float32)
    fft_size = fft.next_fast_len(len(dry) + len(response), real=True)
    wet = fft.irfft(fft.rfft(dry, fft_size) * fft.rfft(response, fft_size), fft_size)
    wet = wet[_FILTER_DELAY : _FILTER_DELAY + len(dry)]

    snr_db = rng.uniform(18, 50)
    noise_shape_db = rng.normal(0, 4, 9) - rng.uniform(0, 4) * np.arange(9)
    noise = apply_frequency_response(rng.standard_normal(len(wet), np.float32), noise_shape_db)
    return normalise_peak(wet + noise * wet.std() / noise.std() * 10 ** (-snr_db / 20), 0.7)


def shift_pitch(signal: ArrayLike, factor: float) -> Signal:
    """Multiply the pitch and tempo of 16 kHz speech by ``factor``, keeping its formants."""
    from scipy.signal import istft, stft  # slow to import

    resampled = resample(as_signal(signal), round(SAMPLE_RATE * factor), SAMPLE_RATE)
    spectra = stft(resampled, nperseg=512)[2]
    cepstra = fft.irfft(np.log(np.abs(spectra) + 1e-7), axis=0)
    cepstra[_ENVELOPE_ORDER : 1 - _ENVELOPE_ORDER] = 0
    envelopes = fft.rfft(cepstra, axis=0).real
    shifted_bins = np.round(np.arange(len(envelopes)) * factor).astype(int)
    gains = np.exp(envelopes.take(shifted_bins, axis=0, mode="clip") - envelopes)
    return normalise_peak(istft(spectra * gains)[1][: len(resampled)], 0.7)
