"""Front ends that need no transcript: features of the frames that hold speech (chapter 13)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import Signal, normalise_peak
from svlib.features.bandwidth import analyse_speech
from svlib.features.cepstra import MelCepstrum
from svlib.features.frames import (
    STANDARD_FRAMING,
    THESIS_FRAMING,
    append_deltas,
    compute_power_spectrum,
    to_decibels,
)
from svlib.features.parameterized import WarpedCepstrum

NARROW_BAND, WIDE_BAND = (100.0, 3700.0), (60.0, 7600.0)  # Hz
MIN_WIDE_BANDWIDTH = 7400.0  # Hz
_BAND_EDGE_TOLERANCE = 700.0  # Hz: the estimate of a bandwidth lies below the filter's cutoff
_LEVEL_BAND = (300, 3400)  # Hz, so that a telephone line changes the level little
_MIN_LEVEL_DB = -40
_MIN_FRAME_COUNT = 10


class SpectralAnalysis:
    """What all front ends share for one 16 kHz signal, on the frames of ``STANDARD_FRAMING``.

    Attributes
    ----------
    signal : without its DC offset, and with a peak of 1
    speech : the duration, bandwidth and signal-to-noise ratio of its speech
    is_speech : the frames to use; all of them if next to none holds speech
    is_wide : whether the speech fills the band of the wide-band front ends
    """

    def __init__(self, signal: Signal) -> None:
        self.signal = normalise_peak(signal - signal.mean(), 1)
        self.speech = analyse_speech(self.signal)
        self.is_speech = self.speech.is_speech | (self.speech.is_speech.sum() < _MIN_FRAME_COUNT)
        self.is_wide = self.speech.bandwidth >= MIN_WIDE_BANDWIDTH

    @cached_property
    def power(self) -> FloatArray:
        """The power spectra, of shape (frame_count, bin_count)."""
        return compute_power_spectrum(self.signal, STANDARD_FRAMING)

    @cached_property
    def level(self) -> FloatArray:
        """Each frame's level in dB, relative to the loudest 0.3 s of speech."""
        start, stop = STANDARD_FRAMING.frequencies.searchsorted(_LEVEL_BAND)
        level = to_decibels(self.power[:, start:stop].sum(axis=1))
        return np.maximum(level - np.sort(level[self.is_speech])[-30:].mean(), _MIN_LEVEL_DB)

    @cached_property
    def pitch(self) -> FloatArray:
        """Each frame's F0 in semitones above 150 Hz, interpolated outside voiced speech."""
        from svlib.features.pitch import DEFAULT_F0, interpolate_unvoiced, track_f0

        f0 = track_f0(self.signal)[:: STANDARD_FRAMING.hop // THESIS_FRAMING.hop]
        return 12 * np.log2(interpolate_unvoiced(f0 * self.is_speech) / DEFAULT_F0)


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """Cepstra and relative level, with their deltas, for the frames that hold speech.

    Parameters
    ----------
    cepstrum : the transform of each power spectrum
    pitch : whether to add F0
    delta_order : 1 for deltas, 2 for double deltas too
    mean_normalisation : subtract the mean cepstrum, which cancels a fixed channel and, with it,
        the voice's average spectrum
    """

    cepstrum: MelCepstrum
    pitch: bool = False
    delta_order: int = 1
    mean_normalisation: bool = False

    @property
    def is_wide(self) -> bool:
        """Whether the front end uses frequencies above the telephone band."""
        return self.cepstrum.band[1] > NARROW_BAND[1]

    @property
    def min_bandwidth(self) -> float:
        """The bandwidth in Hz that speech needs for these features to describe it."""
        return self.cepstrum.band[1] - _BAND_EDGE_TOLERANCE

    def compute_cepstra(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the cepstra of every frame, of shape (frame_count, coefficients)."""
        cepstra = self.cepstrum(analysis.power)
        if self.mean_normalisation:
            cepstra -= cepstra[analysis.is_speech].mean(axis=0)
        return cepstra

    def __call__(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the features, of shape (speech_frame_count, dimension)."""
        columns = [self.compute_cepstra(analysis), analysis.level]
        if self.pitch:
            columns.append(analysis.pitch)
        return append_deltas(np.column_stack(columns), self.delta_order)[analysis.is_speech]


def build_mel_cepstrum(coefficients: int, filters: int, band: tuple[float, float]) -> MelCepstrum:
    """Return MFCCs in the conventional order, filters and then logarithm, over ``band`` in Hz."""
    return MelCepstrum(coefficients=coefficients, filters=filters, band=band, log_first=False)


def build_linear_cepstrum(
    coefficients: int, filters: int, band: tuple[float, float]
) -> MelCepstrum:
    """Return the same as :func:`build_mel_cepstrum` with evenly spaced filters, or beta = 1."""
    return WarpedCepstrum(coefficients=coefficients, filters=filters, band=band, log_first=False)
