from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import welch

from svlib import SvlibError, telephone
from svlib.channel import Line, simulate_line_stages

IDENTITY_LINE = Line(
    narrow=False, distortion=False, response_db=None, band=None, snr_db=None, mu_law=False
)
NOISE = np.random.default_rng(0).normal(0, 0.1, 64_000).astype(np.float32)


def measure_gains_db(line, frequencies, seed=0):
    bin_frequencies, input_power = welch(NOISE, 16_000, nperseg=1024)
    _, output_power = welch(telephone(NOISE, seed=seed, line=line), 16_000, nperseg=1024)
    return np.interp(frequencies, bin_frequencies, 10 * np.log10(output_power / input_power))


@pytest.mark.parametrize("length", [1600, 1601, 16_003])
def test_telephone_keeps_length(signal, length):
    assert telephone(signal[:length]).shape == (length,)


def test_telephone_is_determined_by_seed(signal):
    np.testing.assert_array_equal(telephone(signal, seed=1), telephone(signal, seed=1))
    assert not np.allclose(telephone(signal, seed=1), telephone(signal, seed=2), atol=1e-3)


def test_telephone_without_stages_is_identity(signal):
    np.testing.assert_array_equal(telephone(signal, line=IDENTITY_LINE), signal)


def test_simulate_line_stages_ends_with_telephone_output(signal):
    stages = simulate_line_stages(signal, seed=3)
    assert len(stages) == 6
    np.testing.assert_array_equal(stages["μ-law"], telephone(signal, seed=3))


def test_narrow_sampling_removes_frequencies_above_4_khz():
    pass_gain, stop_gain = measure_gains_db(replace(IDENTITY_LINE, narrow=True), [3000, 4500])
    assert abs(pass_gain) < 0.1
    assert stop_gain < -60


def test_distortion_equals_hand_calculation():
    received = telephone(np.array([0.1, -0.1, 0]), line=replace(IDENTITY_LINE, distortion=True))
    np.testing.assert_allclose(received, np.tanh([1.547, -1.253, 0]) / 2, atol=1e-6)


def test_response_has_stated_deviation():
    line, frequencies = replace(IDENTITY_LINE, response_db=2), np.arange(1, 8) * 1000
    gains = [measure_gains_db(line, frequencies, seed) for seed in range(20)]
    assert np.std(gains) == pytest.approx(2, abs=0.35)


def test_band_pass_is_3_db_down_at_edges():
    line = replace(IDENTITY_LINE, band=(300, 3400))
    gains = measure_gains_db(line, [100, 300, 1000, 3400, 6500])
    np.testing.assert_allclose(gains[1:4], [-3, 0, -3], atol=0.5)
    assert max(gains[0], gains[-1]) < -35


@pytest.mark.parametrize("snr_db", [0, 25])
def test_noise_has_stated_snr(signal, snr_db):
    noise = telephone(signal, line=replace(IDENTITY_LINE, snr_db=snr_db)) - signal
    assert 10 * np.log10(np.mean(signal**2) / np.mean(noise**2)) == pytest.approx(snr_db, abs=0.2)


def test_mu_law_has_eight_bits_and_finer_steps_near_zero():
    ramp = np.linspace(-0.8, 0.8, 100_001)
    received = telephone(ramp, line=replace(IDENTITY_LINE, mu_law=True))
    levels = np.unique(received)
    assert 128 < len(levels) <= 256
    assert np.diff(levels).max() > 100 * np.diff(levels).min()
    assert np.abs(received - ramp).max() < 0.02


def test_telephone_keeps_silence_finite():
    assert np.isfinite(telephone(np.zeros(1600))).all()


@pytest.mark.parametrize("band", [[300, 3400], np.array([300, 3400])])
def test_line_accepts_band_as_any_sequence(signal, band):
    assert {Line(band=band)} == {Line()}
    np.testing.assert_array_equal(telephone(signal, line=Line(band=band)), telephone(signal))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("band", value) for value in [(300, 5000), (0, 3400), (np.nan, 3400), 300, ("a", "b")]),
        *(("snr_db", value) for value in [999, np.nan, "25", True]),
        ("response_db", -1),
        ("narrow", "no"),
    ],
)
def test_line_rejects_invalid_setting(name, value):
    with pytest.raises(SvlibError, match=f"{name}.* must be"):
        Line(**{name: value})
