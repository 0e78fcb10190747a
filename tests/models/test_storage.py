import numpy as np
import pytest

from svlib.models import fit_mixture, pack_matrix, pack_mixtures, unpack_matrix, unpack_mixtures


@pytest.mark.parametrize("max_code", [7, 127])
def test_pack_matrix_errs_by_at_most_half_a_step(max_code):
    matrix = np.random.default_rng(4).normal(size=(5, 40)) * np.logspace(-3, 3, 5)[:, None]
    errors = np.abs(unpack_matrix("axes", pack_matrix("axes", matrix, max_code)) - matrix)
    steps = np.abs(matrix).max(axis=1) / max_code
    assert (errors.max(axis=1) <= 0.501 * steps).all()


def test_pack_mixtures_keeps_wide_range_in_float16():
    mixture = fit_mixture(np.random.default_rng(0).normal(size=(200, 2)) * [1e-2, 1e3], 3)
    (restored,) = unpack_mixtures("ubm", pack_mixtures("ubm", [mixture], np.float16))
    for name in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(restored, name), getattr(mixture, name), rtol=2e-3)
