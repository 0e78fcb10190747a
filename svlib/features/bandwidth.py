"""The quality of a recording's speech: its bandwidth and signal-to-noise ratio (chapter 12)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from svlib.arrays import BoolArray, FloatArray
from svlib.audio import SAMPLE_RATE, Seconds
from svlib.errors import SvlibError
from svlib.features.frames import STANDARD_FRAMING, to_decibels
from svlib.features.vad import (
    BAND_FREQUENCIES,
    classify_frames,
    compute_band_powers,
    find_digital_silence,
)

FULL_BANDWIDTH = SAMPLE_RATE / 2
MAX_SNR_DB = 50.0

_FRAME_RATE = SAMPLE_RATE // STANDARD_FRAMING.hop
_BAND_WIDTH = 125  # Hz
_CENTRES = np.arange(1.5, 64) * _BAND_WIDTH
_SMOOTHING_LENGTH = 5  # frames; their median ignores a click
_MAX_WINDOW_COUNT = 3000
_MIN_BANDWIDTH = 1000.0
_EDGE_WIDTH, _MIN_EDGE_DB = 4, 30  # a fall over 500 Hz that a filter makes and a voice does not
_MIN_MODULATION_DB = 7  # steady hiss varies less than this
_MAX_DEPTHS_DB = (65, 37)  # below the strongest band, for 0.5 s and for 2 s of speech
_MAX_EDGE, _MAX_SLOPE_END = 7400, 6500  # Hz; higher limits are those of ordinary 16 kHz audio
_MAX_PAUSE: Seconds = 0.5


@dataclass(frozen=True)
class SpeechAnalysis:
    """Where a recording's speech is, and how good it is."""

    is_speech: BoolArray  # (frame_count,), for the frames of STANDARD_FRAMING
    bandwidth: float  # Hz
    snr: float  # dB

    @property
    def duration(self) -> Seconds:
        """The total length of the speech frames."""
        return int(self.is_speech.sum()) / _FRAME_RATE


def analyse_speech(signal: ArrayLike) -> SpeechAnalysis:
    """Detect the speech in a 16 kHz signal and measure it, computing each spectrum once."""
    powers = compute_band_powers(signal)
    is_speech = classify_frames(powers)
    return SpeechAnalysis(
        is_speech, _measure_bandwidth(powers, is_speech), _measure_snr(powers, is_speech)
    )


def estimate_bandwidth(signal: ArrayLike, is_speech: BoolArray) -> float:
    """Return the highest frequency that carries speech, in Hz.

    A band carries no speech if it lies beyond a filter's edge, far below the strongest band, or
    under steady hiss.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz
    is_speech : shape (frame_count,), from ``detect_speech``

    Returns
    -------
    From 1000 to ``FULL_BANDWIDTH``, or 0 if there is under 50 ms of speech.
    """
    return _measure_bandwidth(_compute_matching_powers(signal, is_speech), is_speech)


def estimate_snr(signal: ArrayLike, is_speech: BoolArray) -> float:
    """Return the ratio of the speech to the steady noise beneath it, in dB.

    The parameters are those of :func:`estimate_bandwidth`.

    Returns
    -------
    From 0 to ``MAX_SNR_DB``, or 0 if there is under 50 ms of speech.
    """
    return _measure_snr(_compute_matching_powers(signal, is_speech), is_speech)


def _compute_matching_powers(signal: ArrayLike, is_speech: BoolArray) -> FloatArray:
    powers = compute_band_powers(signal)
    mask = np.asarray(is_speech)
    if mask.shape != (len(powers),) or mask.dtype != bool:
        raise SvlibError(
            f"is_speech must be boolean with shape ({len(powers)},), "
            f"got {mask.dtype} with shape {mask.shape}."
        )
    return powers


def _pool_bands(powers: FloatArray, width: float) -> FloatArray:
    """Average over ``width`` Hz around each of ``_CENTRES``."""
    is_member = np.abs(BAND_FREQUENCIES[:, np.newaxis] - _CENTRES) < width / 2
    return powers @ (is_member / is_member.sum(axis=0)).astype(np.float32)


def _measure_levels(speech_powers: FloatArray, width: float) -> FloatArray:
    """Return each band's low and high level over time, in dB, of shape (2, band_count)."""
    windows = sliding_window_view(_pool_bands(speech_powers, width), _SMOOTHING_LENGTH, axis=0)
    step = max(2, len(windows) // _MAX_WINDOW_COUNT)
    medians = np.sort(windows[::step], axis=2)[..., _SMOOTHING_LENGTH // 2]
    ordered = np.sort(medians, axis=0)
    return to_decibels(ordered[[int(0.05 * len(ordered)), int(0.98 * len(ordered))]])


def _measure_bandwidth(powers: FloatArray, is_speech: BoolArray) -> float:
    speech_powers = powers[is_speech]
    if len(speech_powers) < _SMOOTHING_LENGTH:
        return 0.0
    _, peaks = _measure_levels(speech_powers, _BAND_WIDTH)
    ceilings = np.maximum.accumulate(peaks[::-1])[::-1]  # the highest peak at or above each band

    # A sample rate, a codec or a steep filter leaves an edge. The band ends 10 dB down it.
    edge = FULL_BANDWIDTH
    edge_indices = np.flatnonzero(ceilings[:-_EDGE_WIDTH] - ceilings[_EDGE_WIDTH:] > _MIN_EDGE_DB)
    if len(edge_indices):
        pass_band_level = ceilings[max(edge_indices[-1] - _EDGE_WIDTH, 0)]
        edge = _CENTRES[ceilings > pass_band_level - 10][-1]

    # A gentle filter leaves a slope. One word may lack fricatives, so it may slope further.
    max_depth = np.interp(len(speech_powers) / _FRAME_RATE, (0.5, 2), _MAX_DEPTHS_DB)
    lows, highs = _measure_levels(speech_powers, 5 * _BAND_WIDTH)
    carries_speech = (peaks > highs.max() - max_depth) & (highs - lows > _MIN_MODULATION_DB)
    slope_end = _CENTRES[carries_speech].max(initial=0)

    limits = [
        edge if edge < _MAX_EDGE else FULL_BANDWIDTH,
        slope_end if slope_end < _MAX_SLOPE_END else FULL_BANDWIDTH,
    ]
    return float(max(min(limits), _MIN_BANDWIDTH))


def _measure_snr(powers: FloatArray, is_speech: BoolArray) -> float:
    """Take the noise from each band's quietest moments in the speech and in its short pauses."""
    speech_indices = np.flatnonzero(is_speech)
    if len(speech_indices) < _SMOOTHING_LENGTH:
        return 0.0
    is_included = np.array(is_speech)
    gaps = np.diff(speech_indices)
    for gap_index in np.flatnonzero((gaps > 1) & (gaps <= _MAX_PAUSE * _FRAME_RATE)):
        is_included[speech_indices[gap_index] : speech_indices[gap_index + 1]] = True
    is_included &= ~find_digital_silence(powers)

    delays = np.exp(-2j * np.pi * BAND_FREQUENCIES / SAMPLE_RATE)
    emphasis = (np.abs(1 - STANDARD_FRAMING.pre_emphasis * delays) ** 2).astype(np.float32)
    noise_levels, _ = _measure_levels(powers[is_included | is_speech] / emphasis, 3 * _BAND_WIDTH)
    noise_power = np.sum(10 ** (noise_levels / 10))
    total_power = _pool_bands(powers[is_speech].mean(axis=0) / emphasis, 3 * _BAND_WIDTH).sum()
    return min(float(to_decibels(np.maximum(total_power / noise_power - 1, 1))), MAX_SNR_DB)
