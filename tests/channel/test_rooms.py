import numpy as np
import pytest
from scipy.signal import lfilter

from svlib.channel import shift_pitch, simulate_room
from svlib.features import track_f0


def test_simulate_room_is_seeded_and_adds_no_delay(signal):
    reverberant = simulate_room(signal, seed=1)
    assert reverberant.shape == signal.shape
    np.testing.assert_array_equal(reverberant, simulate_room(signal, seed=1))
    assert not np.allclose(reverberant, simulate_room(signal, seed=2))
    assert np.argmax([reverberant @ np.roll(signal, lag) for lag in range(-200, 201)]) == 200


def test_shift_pitch_keeps_formant():
    pulses = (np.arange(16_000) % 160 == 0) * 0.02
    vowel = lfilter([1], [1, -2 * 0.97 * np.cos(2 * np.pi * 1500 / 16_000), 0.97**2], pulses)
    shifted = shift_pitch(vowel, 1.2)
    assert np.median(track_f0(shifted)) == pytest.approx(120, abs=2)
    assert np.abs(np.fft.rfft(shifted, 16_000)).argmax() == pytest.approx(1500, abs=120)
