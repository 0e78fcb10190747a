import numpy as np
import pytest

from svlib.features import compute_frame_features


def test_compute_frame_features_equal_for_int16_and_float64(signal):
    expected = compute_frame_features(signal)
    for samples in (signal.astype(float), (signal * 32768).astype(np.int16)):
        np.testing.assert_array_equal(compute_frame_features(samples), expected)


@pytest.mark.parametrize(
    "degrade",
    [
        pytest.param(lambda x: np.r_[x[:16_000], np.zeros(32_000), x[16_000:]], id="silence"),
        pytest.param(lambda x: np.clip(300 * x, -1, 1), id="clipping"),
        pytest.param(lambda x: x + 0.4, id="dc_offset"),
        pytest.param(lambda x: x * 1e-6, id="quiet"),
    ],
)
def test_compute_frame_features_finite_for_degraded_speech(signal, degrade):
    assert np.isfinite(compute_frame_features(degrade(signal))).all()
