"""Checks for assignment 5, against the library's covariances and the joint Gaussian density."""

import numpy as np
from numpy.random import Generator
from scipy.stats import multivariate_normal

from svbook.assignments.checks import (
    Check,
    Report,
    StudentFunction,
    call_function,
    compare_arrays,
    convert_array,
    run_checks,
    unpack_result,
)
from svlib.arrays import FloatArray
from svlib.models import compute_covariances, diagonalise_jointly

_DIMENSION = 3
_COVARIANCE_TOLERANCE = 1e-4  # the library adds a small ridge


def check_plda(
    estimate_covariances: StudentFunction,
    diagonalise_covariances: StudentFunction,
    score_speaker: StudentFunction,
    *,
    seed: int = 0,
) -> Report:
    """Check the three functions of assignment 5 on inputs drawn from ``seed``."""
    checks = [
        Check("Covariances", 10, _check_balanced_covariances, estimate_covariances),
        Check("Unequal numbers of embeddings", 5, _check_unbalanced, estimate_covariances),
        Check("Joint diagonalisation", 15, _check_diagonalisation, diagonalise_covariances),
        Check("One enrolment embedding", 15, _check_single_enrolment, score_speaker),
        Check("Several enrolment embeddings", 10, _check_multiple_enrolment, score_speaker),
        Check("A singular between-speaker covariance", 5, _check_singular, score_speaker),
    ]
    return run_checks(checks, seed)


def _draw_covariance(generator: Generator) -> FloatArray:
    factors = generator.normal(size=(_DIMENSION, _DIMENSION))
    return factors @ factors.T + 0.5 * np.eye(_DIMENSION)


def _compare_covariances(
    estimate_covariances: StudentFunction, generator: Generator, counts: list[int], hint: str
) -> None:
    indices = generator.permutation(np.repeat(np.arange(len(counts)), counts))
    embeddings = generator.normal(5, 2, (len(counts), _DIMENSION))[indices]
    embeddings += generator.normal(size=embeddings.shape)
    speakers = 10 * indices + 7  # labels that are not row indices
    names = ("between", "within")
    actual = unpack_result(call_function(estimate_covariances, embeddings, speakers), *names)
    expected = compute_covariances(embeddings, speakers)
    for index, name in enumerate(names):
        compare_arrays(
            name,
            actual[index],
            expected[index],
            tolerance=_COVARIANCE_TOLERANCE,
            hint=hint,
            known_errors={"between and within are exchanged.": expected[1 - index]},
        )


def _check_balanced_covariances(
    estimate_covariances: StudentFunction, generator: Generator
) -> None:
    hint = (
        "Subtract the means, and divide by the number of embeddings (np.cov divides by one less)."
    )
    _compare_covariances(estimate_covariances, generator, [4] * 6, hint)


def _check_unbalanced(estimate_covariances: StudentFunction, generator: Generator) -> None:
    hint = "Every embedding has the same weight, so a speaker's weight is their count."
    _compare_covariances(estimate_covariances, generator, [1, 2, 3, 5, 9], hint)


def _check_diagonalisation(diagonalise_covariances: StudentFunction, generator: Generator) -> None:
    between, within = _draw_covariance(generator), _draw_covariance(generator)
    result = call_function(diagonalise_covariances, between, within)
    axes, variances = unpack_result(result, "axes", "variances")
    _, expected = diagonalise_jointly(between, within)
    compare_arrays(
        "variances",
        variances,
        expected,
        hint="These are the generalised eigenvalues of between and within.",
        known_errors={"Sort the variances in descending order.": expected[::-1]},
    )
    # The sign of an axis is arbitrary, so the defining properties are compared instead.
    axes = convert_array("axes", axes, between.shape)
    hint = "Each axis is a column, scaled to a within-speaker variance of 1."
    compare_arrays(
        "(axes.T @ within @ axes)", axes.T @ within @ axes, np.eye(_DIMENSION), hint=hint
    )
    hint = "The columns of axes must be in the order of variances."
    compare_arrays(
        "(axes.T @ between @ axes)", axes.T @ between @ axes, np.diag(expected), hint=hint
    )


def _compute_log_ratios(
    between: FloatArray, within: FloatArray, enrolment: FloatArray, tests: FloatArray
) -> FloatArray:
    """Return log p(enrolment, test) - log p(enrolment) - log p(test), from stacked embeddings."""

    def compute_log_density(embeddings: FloatArray) -> float:
        count = len(embeddings)
        covariance = np.kron(np.ones((count, count)), between) + np.kron(np.eye(count), within)
        return multivariate_normal.logpdf(embeddings.ravel(), cov=covariance)

    ratios = [
        compute_log_density(np.vstack([enrolment, test])) - compute_log_density(test[np.newaxis])
        for test in tests
    ]
    return np.array(ratios) - compute_log_density(enrolment)


def _compare_scores(
    score_speaker: StudentFunction, generator: Generator, between: FloatArray, count: int
) -> None:
    within = _draw_covariance(generator)
    enrolment, tests = (generator.normal(0, 2, (size, _DIMENSION)) for size in (count, 5))
    expected = _compute_log_ratios(between, within, enrolment, tests)
    enrolment_mean = enrolment.mean(axis=0, keepdims=True)
    compare_arrays(
        "scores",
        call_function(score_speaker, between, within, enrolment, tests),
        expected,
        hint="The numerator's variance includes the uncertainty of the speaker's point. "
        "Keep the log determinants, and do not invert between.",
        known_errors={
            "The sign is reversed: the target hypothesis is the numerator.": -expected,
            f"The mean of {count} embeddings was treated as one embedding.": _compute_log_ratios(
                between, within, enrolment_mean, tests
            ),
        },
    )


def _check_single_enrolment(score_speaker: StudentFunction, generator: Generator) -> None:
    _compare_scores(score_speaker, generator, _draw_covariance(generator), 1)


def _check_multiple_enrolment(score_speaker: StudentFunction, generator: Generator) -> None:
    _compare_scores(score_speaker, generator, _draw_covariance(generator), 4)


def _check_singular(score_speaker: StudentFunction, generator: Generator) -> None:
    between = _draw_covariance(generator)
    between[-1, :] = between[:, -1] = 0
    _compare_scores(score_speaker, generator, between, 2)
