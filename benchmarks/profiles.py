"""Profiles of the workloads that miss their targets, on one thread."""

from functools import partial

import numpy as np
from scipy import fft
from threadpoolctl import threadpool_limits

import svlib
from benchmarks.timing import Row, build_signal, compare_timings
from svlib.features import THESIS_FRAMING, compute_power_spectrum, frame_signal
from svlib.models import expand_quadratic, fit_mixture

EM_ITERATIONS = 50


def run_benchmark() -> list[Row]:
    """Time single library calls, on arrays of the same shape, beside the whole workload."""
    signal = build_signal(3)
    padding = THESIS_FRAMING.fft_size - THESIS_FRAMING.length
    padded_frames = np.pad(frame_signal(signal), ((0, 0), (0, padding)))
    power = compute_power_spectrum(signal)
    mfcc = {"MFCCs of 3 s": partial(svlib.mfcc, signal)}

    features = svlib.pfs(build_signal(24))
    terms = expand_quadratic(features)
    responsibilities = fit_mixture(features).compute_responsibilities(features).T
    parameters = responsibilities @ terms
    fit = partial(fit_mixture, features, em_iterations=EM_ITERATIONS)
    fitting = {f"fitting with {EM_ITERATIONS} EM steps": fit}

    def compute_products() -> None:
        for _ in range(EM_ITERATIONS):
            np.matmul(parameters, terms.T)
            np.matmul(responsibilities, terms)

    def compute_exponentials() -> None:
        for _ in range(EM_ITERATIONS):
            np.exp(responsibilities)

    with threadpool_limits(1):
        return [
            compare_timings("SciPy's FFT", lambda: fft.rfft(padded_frames), mfcc, "", 60),
            compare_timings("NumPy's log of every bin", lambda: np.log(power), mfcc, "", 60),
            compare_timings("two matrix products a step", compute_products, fitting, "", 10),
            compare_timings(
                "NumPy's exp of every posterior", compute_exponentials, fitting, "", 10
            ),
        ]
