"""Checks for assignment 1, against the library's front end."""

import numpy as np
from numpy.random import Generator

from svbook.assignments.checks import (
    Check,
    Report,
    StudentFunction,
    call_function,
    compare_arrays,
    run_checks,
)
from svlib.audio import as_signal
from svlib.features import Framing, MelCepstrum, append_deltas, frame_signal

_CEPSTRUM_TOLERANCE = 1e-3  # dB; the library computes in float32


def check_mfcc(
    split_frames: StudentFunction,
    build_mel_filters: StudentFunction,
    compute_cepstra: StudentFunction,
    compute_deltas: StudentFunction,
    *,
    seed: int = 0,
) -> Report:
    """Check the four functions of assignment 1 on inputs drawn from ``seed``."""
    checks = [
        Check("Framing", 8, _check_framing, split_frames),
        Check("Pre-emphasis", 7, _check_pre_emphasis, split_frames),
        Check("Mel filters", 15, _check_filters, build_mel_filters),
        Check("Cepstra", 15, _check_cepstra, compute_cepstra),
        Check("Cepstra of silence", 5, _check_silence, compute_cepstra),
        Check("Deltas", 10, _check_deltas, compute_deltas),
    ]
    return run_checks(checks, seed)


def _check_framing(split_frames: StudentFunction, generator: Generator) -> None:
    for sample_count, length, hop in [(1000, 400, 160), (960, 328, 80), (50, 400, 160)]:
        signal = generator.uniform(-0.5, 0.5, sample_count)
        compare_arrays(
            "frames",
            call_function(split_frames, signal, length, hop, 0.0),
            frame_signal(as_signal(signal), Framing(length=length, hop=hop, pre_emphasis=0)),
            hint=f"With length={length} and hop={hop}, frames[t, {length // 2}] is sample t * hop, "
            "and samples beyond the ends are 0.",
        )


def _check_pre_emphasis(split_frames: StudentFunction, generator: Generator) -> None:
    signal, coefficient = generator.uniform(-0.5, 0.5, 1000), generator.uniform(0.5, 0.9)
    framing = Framing(length=400, hop=160, pre_emphasis=coefficient)
    compare_arrays(
        "frames",
        call_function(split_frames, signal, framing.length, framing.hop, coefficient),
        frame_signal(as_signal(signal), framing),
        hint=f"Apply pre_emphasis={coefficient:.3f} to the whole signal, before padding it.",
    )


def _check_filters(build_mel_filters: StudentFunction, generator: Generator) -> None:
    for bin_count, filter_count, upper_edge in [(257, 24, 3400), (513, 40, 7600)]:
        band = (generator.uniform(100, 300), upper_edge)
        filters = MelCepstrum(filters=filter_count, band=band).build_filterbank(bin_count)
        compare_arrays(
            "filters",
            call_function(build_mel_filters, bin_count, filter_count, band),
            filters,
            hint="The filter_count + 2 corners are evenly spaced in mels, and are not rounded "
            "to bins. Each column sums to 1.",
        )


def _check_cepstra(compute_cepstra: StudentFunction, generator: Generator) -> None:
    for length, fft_size, coefficient_count in [(400, 512, 14), (600, 1024, 19)]:
        frames = generator.normal(0, 0.1, (6, length))
        window = Framing(length=length, fft_size=fft_size).window
        power, unwindowed_power, symmetric_power = (
            np.abs(np.fft.rfft(frames * each, fft_size)) ** 2
            for each in (window, 1, np.hamming(length))
        )
        cepstrum = MelCepstrum(coefficients=coefficient_count, log_first=False)
        filters, expected = cepstrum.build_filterbank(power.shape[1]), cepstrum(power)
        log_first_cepstrum = MelCepstrum(coefficients=coefficient_count, log_first=True)
        compare_arrays(
            "cepstra",
            call_function(compute_cepstra, frames, filters, coefficient_count),
            expected,
            tolerance=_CEPSTRUM_TOLERANCE,
            hint="The DCT is orthonormal, and the first column is coefficient 1, not 0.",
            known_errors={
                "The frames were not windowed.": cepstrum(unwindowed_power),
                "np.hamming(length) is symmetric, not periodic.": cepstrum(symmetric_power),
                "The magnitudes were not squared.": cepstrum(np.sqrt(power)),
                "The logarithm belongs after the filters.": log_first_cepstrum(power),
                "Use decibels, not the natural logarithm.": expected * np.log(10) / 10,
                "Decibels of power are 10 log10, not 20 log10.": 2 * expected,
            },
        )


def _check_silence(compute_cepstra: StudentFunction, generator: Generator) -> None:
    frames = np.zeros((generator.integers(1, 5), 400))
    compare_arrays(
        "cepstra",
        call_function(compute_cepstra, frames, MelCepstrum().build_filterbank(), 14),
        np.zeros((len(frames), 14)),
        tolerance=_CEPSTRUM_TOLERANCE,
        hint="Floor each filter's output at 1e-10 before the logarithm.",
    )


def _check_deltas(compute_deltas: StudentFunction, generator: Generator) -> None:
    for frame_count in (12, 2):
        features = generator.normal(size=(frame_count, 3))
        expected = append_deltas(features)[:, 3:]
        compare_arrays(
            "deltas",
            call_function(compute_deltas, features),
            expected,
            hint="Repeat the first and last frames beyond the ends.",
            known_errors={
                "The sign is reversed: later frames have positive weights.": -expected,
                "The sum of k² runs from -2 to 2, and is 10.": 2 * expected,
            },
        )
