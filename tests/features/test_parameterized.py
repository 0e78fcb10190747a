import numpy as np
import pytest
from scipy.fft import dct
from scipy.signal import get_window, remez

from svlib import SvlibError, pfs
from svlib.features import Warp, smooth_spectra


def compute_naive_pfs(signal, frame_index, alpha, beta):
    """Apply the paper's four steps to one frame, with none of the library's code."""
    emphasised = np.append(signal[0], signal[1:] - 0.97 * signal[:-1].astype(float))
    centre = 160 * frame_index
    frame = emphasised[centre - 128 : centre + 128] * get_window("hamming", 256)
    spectrum = 20 * np.log10(np.abs(np.fft.fft(frame)))  # already mirrored about 0 and N/2
    taps = remez(21, [0, 0.12, 0.2, 0.5], [1, 0], fs=1)
    smoothed = [sum(taps[j] * spectrum[(r + j - 10) % 256] for j in range(21)) for r in range(129)]
    first_width = 128 / sum(beta**i for i in range(alpha))
    start, positions = 0, []
    for i in range(alpha):
        width, sample_count = first_width * beta**i, 64 // alpha
        positions += [start + width * (j + 0.5) / sample_count for j in range(sample_count)]
        start += width
    return dct(np.interp(positions, range(129), smoothed) / taps.sum(), norm="ortho")[1:31]


@pytest.mark.parametrize(("alpha", "beta"), [(4, 1.7), (4, 1), (2, 5), (8, 0.8), (1, 3)])
def test_pfs_equals_naive_version(signal, alpha, beta):
    features = pfs(signal, alpha=alpha, beta=beta)
    assert features.shape == (1 + len(signal) // 160, 30)
    for frame_index in (50, 100, 200):
        expected = compute_naive_pfs(signal, frame_index, alpha, beta)
        np.testing.assert_allclose(features[frame_index], expected, atol=0.02)


def test_warp_widths_are_geometric_and_span_spectrum():
    rng = np.random.default_rng(0)
    for alpha in [*range(1, 65), *rng.uniform(1, 64, 200), 1 + 1e-12, 4 - 1e-12]:
        for beta in (0.01, 1, 100, *10 ** rng.uniform(-2, 2, 3)):
            warp = Warp(alpha, beta)
            assert warp.widths.sum() == pytest.approx(128)
            assert (warp.widths > 0).all()
            complete_widths = warp.widths[: int(alpha)]
            np.testing.assert_allclose(complete_widths[1:] / complete_widths[:-1], beta)
            assert (np.diff([0, *warp.positions, 128]) > -1e-9).all()


@pytest.mark.parametrize("alpha", [1, 3, 4.5, 64])
def test_warp_is_uniform_for_unit_beta(alpha):
    np.testing.assert_allclose(Warp(alpha, 1).positions, np.arange(1, 128, 2))


def test_warp_is_continuous_in_alpha():
    np.testing.assert_allclose(Warp(1.5, 2).widths, [64, 64])
    for alpha in (4 - 1e-6, 4 + 1e-6):
        np.testing.assert_allclose(Warp(alpha, 2).positions, Warp(4, 2).positions, atol=1e-3)


def test_smooth_spectra_removes_harmonics_and_keeps_formants():
    formants, harmonics = (np.cos(2 * np.pi * np.arange(129) / period) for period in (16, 4))
    ripple = 0.07  # of the pass band and the stop band together
    np.testing.assert_allclose(smooth_spectra(formants + harmonics), formants, atol=ripple)


def test_pfs_is_invariant_to_level_and_sample_type(signal):
    np.testing.assert_allclose(pfs(signal / 100), pfs(signal), atol=0.02)
    integer_samples = np.round(signal * 32768).astype(np.int16)
    np.testing.assert_allclose(pfs(integer_samples), pfs(signal), atol=1e-3)


def test_pfs_is_finite_for_digital_silence(signal):
    signal[8000:16000] = 0
    assert np.isfinite(pfs(signal)).all()


@pytest.mark.parametrize(
    ("name", "value"), [("alpha", 0.9), ("beta", 0), ("beta", -1), ("alpha", np.nan), ("beta", "2")]
)
def test_pfs_rejects_invalid_parameter(signal, name, value):
    with pytest.raises(SvlibError, match=f"{name} must be a number in"):
        pfs(signal, **{name: value})
