"""The duration, bandwidth and noise of a trial, as inputs to calibration (chapter 16)."""

from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray

_TELEPHONE_BANDWIDTH, _FULL_BANDWIDTH = 3400, 7400  # Hz
# Calibration has no trials below the second value of each pair. At the first, a score is 0.
_DURATION_LIMITS, _BANDWIDTH_LIMITS = (0.1, 0.5), (900, 1400)


class Quality(NamedTuple):
    """Measures of the speech on one side of several trials."""

    duration: FloatArray  # seconds
    bandwidth: FloatArray  # Hz
    snr: FloatArray  # dB


def compute_quality_terms(tests: Quality, speakers: Quality) -> FloatArray:
    """Return the terms of every trial, of shape (test_count, speaker_count, 6).

    After the constant 1, each is 0 for long, clean, wide-band speech, and grows with: short
    duration; loss of the band above the telephone's; loss within that band; unequal bandwidths;
    and noise. The two sides count alike.
    """
    durations = [np.clip(side.duration, _DURATION_LIMITS[1], 20) for side in (tests, speakers)]
    log_bandwidths = [
        np.log(np.clip(side.bandwidth, _BANDWIDTH_LIMITS[1], _FULL_BANDWIDTH))
        for side in (tests, speakers)
    ]
    noise_levels = [np.clip(1 - side.snr / 30, 0, 1) for side in (tests, speakers)]
    shortness = np.sqrt(np.add.outer(1 / durations[0], 1 / durations[1]))
    common_band = np.minimum.outer(*log_bandwidths)
    terms = [
        np.ones_like(shortness),
        shortness,
        np.log(_FULL_BANDWIDTH) - np.maximum(common_band, np.log(_TELEPHONE_BANDWIDTH)),
        np.maximum(np.log(_TELEPHONE_BANDWIDTH) - common_band, 0),
        np.abs(np.subtract.outer(*log_bandwidths)),
        np.add.outer(*noise_levels),
    ]
    return np.stack(terms, axis=-1)


def compute_support(tests: Quality, speakers: Quality) -> FloatArray:
    """Return a factor for each score, which falls from 1 to 0 beyond calibration's range."""
    factors = [
        np.interp(side.duration, _DURATION_LIMITS, (0, 1))
        * np.interp(side.bandwidth, _BANDWIDTH_LIMITS, (0, 1))
        for side in (tests, speakers)
    ]
    return np.multiply.outer(*factors)


def describe_limitations(quality: Quality, index: int, side: str) -> list[str]:
    """Return a sentence for each measure of row ``index`` that weakens its scores."""
    duration, bandwidth, snr = (float(measure[index]) for measure in quality)
    conditions = {
        f"has only {duration:.1f} s of speech": duration < 2,
        f"has no speech above {bandwidth / 1000:.1f} kHz": bandwidth < 4500,
        f"is noisy, with a signal-to-noise ratio of {snr:.0f} dB": snr < 12,
    }
    return [
        f"The {side} {text}, which moves the score towards 0."
        for text, applies in conditions.items()
        if applies
    ]
