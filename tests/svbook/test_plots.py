"""What the plots draw, where a wrong drawing would mislead."""

import numpy as np
import pandas as pd
import pytest

from svbook import create_figure, plots
from svlib import SvlibError


def build_sweep(alphas):
    rate = {"identification": 0.9, "identification_low": 0.8, "identification_high": 0.95}
    return pd.DataFrame(
        {"alpha": alpha, "beta": beta, "fold": fold, "channel": "clean", **rate}
        for alpha in alphas
        for beta, fold in [(1, "0,1"), (2, "2,3")]
    )


def test_warp_explorer_draws_values_outside_its_sweep(signal):
    figure, draw = plots.build_warp_explorer(signal, build_sweep([4]))
    assert draw(6, 1.35) == "Identified at α = 6, β = 1.35: not measured."
    region_widths = np.diff(figure.axes[0].lines[-1].get_xdata())
    np.testing.assert_allclose(region_widths[1:] / region_widths[:-1], [1.35] * 5)
    assert "clean 90.0%" in draw(4, 2)


def test_tabulate_beta_sweep_rejects_two_alphas():
    assert plots.tabulate_beta_sweep(build_sweep([4])).loc["Average", 2] == 90
    with pytest.raises(SvlibError, match="one alpha"):
        plots.tabulate_beta_sweep(build_sweep([4, 6]))


def test_plot_cohort_errors_marks_the_given_rank_or_raises():
    curve = pd.DataFrame({"n": [1, 2], "accepts": [0.1, 0.3], "counted": 0.0, "rejects": 0.0})
    _, axes = create_figure()
    plots.plot_cohort_errors(axes, curve, 2)
    assert axes.lines[1].get_xydata().tolist() == [[2, 30]]
    with pytest.raises(SvlibError, match="rank_threshold"):
        plots.plot_cohort_errors(axes, curve, 3)


def test_plot_covariance_ellipse_lies_at_two_deviations():
    mean, covariance = np.array([1.0, -2.0]), np.array([[2.0, 1.2], [1.2, 1.0]])
    _, axes = create_figure()
    plots.plot_covariance_ellipse(axes, mean, covariance)
    offsets = axes.patches[0].get_patch_transform().transform([(1, 0), (0.6, 0.8)]) - mean
    np.testing.assert_allclose((offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1), 4)


def test_plot_grouped_rates_puts_each_rate_in_its_group():
    rows = pd.DataFrame({"group": list("abb"), "series": list("xxy"), "eer": [0.1, 0.2, 0.3]})
    rows = rows.assign(eer_low=0.0, eer_high=0.5)
    (axes,) = plots.plot_grouped_rates(rows, "group", "series", "eer").axes
    points = np.concatenate([line.get_xydata() for line in axes.lines])
    assert points.round().tolist() == [[10, 0], [20, 1], [30, 1]]
