"""The parameterized features and their warp (chapter 10)."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svbook.plots.style import BLACK, BLUE, CHANNEL_COLOURS, GREY, create_figure
from svbook.tables import read_estimate
from svlib.arrays import FloatArray
from svlib.audio import Signal
from svlib.features import (
    NYQUIST_BIN,
    PAPER_FRAMING,
    PFS_COEFFICIENT_COUNT,
    WARP_SAMPLE_COUNT,
    Warp,
    compute_log_spectra,
    compute_warped_cepstra,
    hertz_to_mel,
    smooth_spectra,
)

_FREQUENCIES_KHZ = PAPER_FRAMING.frequencies / 1000
_BIN_WIDTH_KHZ = _FREQUENCIES_KHZ[-1] / NYQUIST_BIN
_COEFFICIENT_NUMBERS = np.arange(1, PFS_COEFFICIENT_COUNT + 1)
_SPECTRUM_LABELS = {"xlabel": "Frequency (kHz)", "ylabel": "Level (dB)"}
_FEATURE_LABELS = {"xlabel": "Coefficient", "ylabel": "Value (dB)"}


def find_vowel_spectrum(signal: Signal) -> FloatArray:
    """Return the log spectrum of the frame that is strongest below 2 kHz, usually a vowel."""
    spectra = compute_log_spectra(signal)
    return spectra[spectra[:, _FREQUENCIES_KHZ < 2].mean(axis=1).argmax()]


def plot_pfs_steps(spectrum: FloatArray, warp: Warp) -> Figure:
    """Plot the four steps from one log spectrum, of shape (N/2 + 1,), to its features."""
    figure, panels = create_figure(2, 2, height=4.6)
    spectrum_axes, smoothed_axes, sample_axes, feature_axes = panels.flat
    smoothed = smooth_spectra(spectrum)
    samples = warp.sample_spectra(smoothed)
    spectrum_axes.plot(_FREQUENCIES_KHZ, spectrum, color=GREY)
    spectrum_axes.set(title="1. Log spectrum", **_SPECTRUM_LABELS)
    limits = spectrum_axes.get_ylim()
    smoothed_axes.plot(_FREQUENCIES_KHZ, smoothed, color=BLACK)
    smoothed_axes.set(title="2. Smoothed, with the samples", ylim=limits, **_SPECTRUM_LABELS)
    _plot_samples(smoothed_axes, warp, samples)
    sample_axes.plot(np.arange(1, WARP_SAMPLE_COUNT + 1), samples, ".-", color=BLUE, linewidth=0.6)
    sample_axes.set(title="3. The samples", xlabel="Sample", ylabel="Level (dB)", ylim=limits)
    feature_axes.bar(_COEFFICIENT_NUMBERS, compute_warped_cepstra(samples), color=BLUE)
    feature_axes.set(title="4. Cosine transform", **_FEATURE_LABELS)
    return figure


def plot_warps(alpha: float, betas: Iterable[float]) -> Figure:
    """Plot several warps against the mel scale, as the paper's Figure 2 does."""
    figure, axes = create_figure(height=3.4)
    for beta in betas:
        _plot_warp(axes, Warp(alpha, beta), label=f"β = {beta:g}")
    _plot_mel_scale(axes)
    return figure


def build_warp_explorer(
    signal: Signal, sweep: pd.DataFrame
) -> tuple[Figure, Callable[[float, float], str]]:
    """Return a figure and its ``draw(alpha, beta)`` function, for :func:`svbook.slider`.

    The warp, the samples and the features are computed for any α and β.

    Parameters
    ----------
    sweep : the columns ``alpha``, ``beta``, ``channel`` and ``identification`` with its interval.
        It provides the fourth panel, at the values that it holds.
    """
    figure, ((warp_axes, sample_axes), (feature_axes, rate_axes)) = create_figure(2, 2, height=5)
    spectrum = find_vowel_spectrum(signal)
    smoothed = smooth_spectra(spectrum)
    _plot_mel_scale(warp_axes)
    warp_axes.set_title("The warp")
    sample_axes.plot(_FREQUENCIES_KHZ, spectrum, color=GREY, linewidth=0.5)
    sample_axes.plot(_FREQUENCIES_KHZ, smoothed, color=BLACK, linewidth=0.8)
    sample_axes.set(title="The samples of the spectrum", **_SPECTRUM_LABELS)
    all_samples = [Warp(row.alpha, row.beta).sample_spectra(smoothed) for row in sweep.itertuples()]
    limit = 1.2 * np.abs(compute_warped_cepstra(np.array(all_samples))).max()
    feature_axes.set(title="The features", **_FEATURE_LABELS)
    feature_axes.set(xlim=(0, PFS_COEFFICIENT_COUNT + 1), ylim=(-limit, limit))
    rate_axes.set(title="Identification at this α", xlabel="β", ylabel="Identified (%)")
    rate_axes.set(xlim=(sweep.beta.min() - 0.15, sweep.beta.max() + 0.15))
    rate_axes.set(ylim=(100 * sweep.identification.min() - 3, 101))
    for channel in sweep.channel.unique():
        rate_axes.plot([], [], color=CHANNEL_COLOURS[channel], label=channel)
    rate_axes.legend(loc="lower left")

    def draw_warp(alpha: float, beta: float) -> str:
        warp = Warp(alpha, beta)
        samples = warp.sample_spectra(smoothed)
        _plot_warp(warp_axes, warp, color=BLUE)
        _plot_samples(sample_axes, warp, samples)
        features = compute_warped_cepstra(samples)
        feature_axes.vlines(_COEFFICIENT_NUMBERS, 0, features, color=BLUE, linewidth=4)
        rates = _plot_rates(rate_axes, sweep[np.isclose(sweep.alpha, alpha)], beta)
        return f"Identified at α = {alpha:g}, β = {beta:g}: {'; '.join(rates) or 'not measured'}."

    return figure, draw_warp


def _plot_rates(axes: Axes, sweep: pd.DataFrame, beta: float) -> list[str]:
    """Plot each channel's curve over β, and return its rate at ``beta``, if that was measured."""
    rates = []
    for channel, rows in sweep.sort_values("beta").groupby("channel"):
        colour = CHANNEL_COLOURS[channel]
        axes.plot(rows.beta, 100 * rows.identification, color=colour)
        for _, row in rows[np.isclose(rows.beta, beta)].iterrows():
            estimate = read_estimate(row, "identification")
            axes.plot(beta, 100 * estimate.value, "o", color=colour)
            axes.vlines(beta, 100 * estimate.low, 100 * estimate.high, color=colour)
            rates.append(f"{channel} {estimate}")
    return rates


def _plot_warp(axes: Axes, warp: Warp, **style: Any) -> None:
    axes.plot(warp.edges * _BIN_WIDTH_KHZ, 100 * warp.knots, "o-", markersize=3, **style)


def _plot_mel_scale(axes: Axes) -> None:
    mels = hertz_to_mel(PAPER_FRAMING.frequencies)
    axes.plot(_FREQUENCIES_KHZ, 100 * mels / mels[-1], "--", color=BLACK, label="Mel scale")
    axes.set(xlabel="Frequency (kHz)", ylabel="Samples below (%)")
    axes.legend(loc="lower right")


def _plot_samples(axes: Axes, warp: Warp, samples: FloatArray) -> None:
    for edge in warp.edges[1:-1]:
        axes.axvline(edge * _BIN_WIDTH_KHZ, color=GREY, linewidth=0.6, linestyle=":")
    axes.plot(warp.positions * _BIN_WIDTH_KHZ, samples, "o", color=BLUE, markersize=3)
