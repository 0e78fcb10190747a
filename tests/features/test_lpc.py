import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from svlib.features import compute_lpc, compute_lpc_cepstra, compute_residual
from svlib.features.pitch import pysptk


@pytest.fixture
def frame(signal):
    peak_index = np.abs(signal).argmax()
    return signal[peak_index - 256 : peak_index + 256] * np.hamming(512)


def test_compute_lpc_solves_normal_equations(frame):
    autocorrelation = np.correlate(frame, frame, "full")[511:]
    expected = solve_toeplitz(autocorrelation[:16], autocorrelation[1:17])
    np.testing.assert_allclose(compute_lpc(frame), expected, atol=1e-3)


def test_lpc_and_lpc_cepstra_equal_sptk(frame):
    reference = pysptk.lpc(frame * 1000, 16)
    np.testing.assert_allclose(compute_lpc(frame), -reference[1:], atol=1e-3)
    expected_cepstra = pysptk.lpc2c(reference, 16)[1:]
    np.testing.assert_allclose(compute_lpc_cepstra(-reference[1:]), expected_cepstra, atol=1e-9)


def test_compute_residual_inverts_synthesis_filter(frame):
    lpc = compute_lpc(frame)
    reconstructed = lfilter([1], np.r_[1, -lpc], compute_residual(frame, lpc))
    np.testing.assert_allclose(reconstructed, frame, atol=1e-9)


def test_compute_lpc_batch_equals_single_frames(frame):
    batch = compute_lpc(np.stack([frame, np.zeros(512)]))
    np.testing.assert_allclose(batch, [compute_lpc(frame), np.zeros(16)], atol=1e-9)
