"""Checks for assignment 4, against the library's mixtures and pooled sample moments."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from svbook.assignments.checks import (
    Check,
    Report,
    StudentFunction,
    call_function,
    compare_arrays,
    run_checks,
    unpack_result,
)
from svlib.arrays import FloatArray
from svlib.models import GaussianMixture, map_adapt_means

_COMPONENT_COUNT, _DIMENSION, _FRAME_COUNT = 4, 3, 50


def check_map(
    collect_statistics: StudentFunction,
    adapt_means: StudentFunction,
    adapt_variances: StudentFunction,
    score_trial: StudentFunction,
    *,
    seed: int = 0,
) -> Report:
    """Check the four functions of assignment 4 on inputs drawn from ``seed``."""
    checks = [
        Check("Statistics", 15, _check_statistics, collect_statistics),
        Check("Means", 10, _check_means, adapt_means),
        Check("A mean without frames", 5, _check_empty_mean, adapt_means),
        Check("Variances", 15, _check_variances, adapt_variances),
        Check("A variance without frames", 5, _check_empty_variance, adapt_variances),
        Check("Log-likelihood ratio", 10, _check_score, score_trial),
    ]
    return run_checks(checks, seed)


def _draw_problem(generator: Generator) -> tuple[GaussianMixture, FloatArray, float]:
    """Return a UBM, frames that are offset from it, and a relevance factor."""
    shape = (_COMPONENT_COUNT, _DIMENSION)
    weights = generator.dirichlet(np.full(_COMPONENT_COUNT, 5))
    ubm = GaussianMixture(weights, generator.normal(size=shape), generator.uniform(1, 3, shape))
    return ubm, generator.normal(0.5, 1.5, (_FRAME_COUNT, _DIMENSION)), generator.uniform(4, 12)


def _sum_statistics(responsibilities: FloatArray, frames: FloatArray) -> tuple[FloatArray, ...]:
    return responsibilities.sum(axis=0), responsibilities.T @ frames, responsibilities.T @ frames**2


def _check_statistics(collect_statistics: StudentFunction, generator: Generator) -> None:
    ubm, frames, _ = _draw_problem(generator)
    responsibilities = ubm.compute_responsibilities(frames)
    hard_assignments = np.eye(_COMPONENT_COUNT)[responsibilities.argmax(axis=1)]
    expected, hard = (
        _sum_statistics(each, frames) for each in (responsibilities, hard_assignments)
    )
    names = ("occupancies", "first_order", "second_order")
    actual = unpack_result(call_function(collect_statistics, ubm, frames), *names)
    for index, name in enumerate(names):
        compare_arrays(
            name,
            actual[index],
            expected[index],
            hint="Expected a sum weighted by the responsibilities, neither centred nor averaged.",
            known_errors={
                "Use the responsibilities, not each frame's best component.": hard[index]
            },
        )


def _check_means(adapt_means: StudentFunction, generator: Generator) -> None:
    ubm, frames, relevance = _draw_problem(generator)
    statistics = _sum_statistics(ubm.compute_responsibilities(frames), frames)
    occupancies = statistics[0][:, np.newaxis]
    swapped = (relevance * statistics[1] / occupancies + occupancies * ubm.means) / (
        occupancies + relevance
    )
    compare_arrays(
        "means",
        call_function(adapt_means, ubm, statistics, relevance),
        map_adapt_means(ubm, frames, relevance_factor=relevance).means,
        hint=f"The UBM's mean counts as relevance={relevance:.3f} frames.",
        known_errors={
            "These are maximum-likelihood means, without the prior.": statistics[1] / occupancies,
            "The weights of the frames and of the UBM are exchanged.": swapped,
        },
    )


def _check_variances(adapt_variances: StudentFunction, generator: Generator) -> None:
    ubm, frames, relevance = _draw_problem(generator)
    responsibilities = ubm.compute_responsibilities(frames)
    expected = []
    for column, mean, variances in zip(responsibilities.T, ubm.means, ubm.variances, strict=True):
        # Two pseudo-frames, one deviation on each side of the mean, have the prior's moments.
        pooled_frames = np.vstack([frames, mean - np.sqrt(variances), mean + np.sqrt(variances)])
        weights = np.append(column, [relevance / 2, relevance / 2])
        expected.append(np.diag(np.cov(pooled_frames.T, aweights=weights, bias=True)))
    compare_arrays(
        "variances",
        call_function(adapt_variances, ubm, _sum_statistics(responsibilities, frames), relevance),
        expected,
        hint="Interpolate the second moments, then subtract the square of the adapted mean.",
    )


def _compare_empty_component(function: StudentFunction, generator: Generator, name: str) -> None:
    ubm, _, relevance = _draw_problem(generator)
    statistics = (np.zeros_like(ubm.weights), np.zeros_like(ubm.means), np.zeros_like(ubm.means))
    compare_arrays(
        name,
        call_function(function, ubm, statistics, relevance),
        getattr(ubm, name),
        hint="With an occupancy of 0 the UBM's value is unchanged. Do not divide by the occupancy.",
    )


def _check_empty_mean(adapt_means: StudentFunction, generator: Generator) -> None:
    _compare_empty_component(adapt_means, generator, "means")


def _check_empty_variance(adapt_variances: StudentFunction, generator: Generator) -> None:
    _compare_empty_component(adapt_variances, generator, "variances")


def _check_score(score_trial: StudentFunction, generator: Generator) -> None:
    ubm, frames, _ = _draw_problem(generator)
    model = replace(ubm, means=ubm.means + 0.5, variances=0.8 * ubm.variances)
    numerator, denominator = (each.compute_log_likelihoods(frames).mean() for each in (model, ubm))
    expected = numerator - denominator
    compare_arrays(
        "score",
        call_function(score_trial, model, ubm, frames),
        expected,
        tolerance=1e-5,
        hint="Each mixture has its own means and variances. Sum over components before the log.",
        known_errors={
            "Return the mean over frames, not the sum.": expected * len(frames),
            "The sign is reversed: the speaker's model is the numerator.": -expected,
            "Subtract the UBM's log-likelihood.": numerator,
        },
    )
