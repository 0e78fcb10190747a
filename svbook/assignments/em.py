"""Checks for assignment 3, against SciPy's densities and NumPy's weighted covariance."""

from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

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

_Mixture: TypeAlias = tuple[FloatArray, FloatArray, FloatArray]
_PARAMETER_NAMES = ("weights", "means", "covariances")
_COMPONENT_COUNT, _DIMENSION, _FRAME_COUNT = 3, 4, 60


def check_em(
    run_e_step: StudentFunction,
    run_m_step: StudentFunction,
    run_em: StudentFunction,
    *,
    seed: int = 0,
) -> Report:
    """Check the three functions of assignment 3 on inputs drawn from ``seed``."""
    checks = [
        Check("E step", 15, _check_e_step, run_e_step),
        Check("E step with an outlier", 10, _check_outlier, run_e_step),
        Check("M step", 15, _check_m_step, run_m_step),
        Check("Regularisation", 5, _check_regularisation, run_m_step),
        Check("Iteration", 15, _check_iteration, run_em),
    ]
    return run_checks(checks, seed)


def _draw_problem(generator: Generator) -> tuple[_Mixture, FloatArray]:
    """Return a mixture with correlated components, and frames."""
    factors = generator.normal(size=(_COMPONENT_COUNT, _DIMENSION, _DIMENSION))
    covariances = factors @ factors.transpose(0, 2, 1) + np.eye(_DIMENSION)
    weights = generator.dirichlet(np.full(_COMPONENT_COUNT, 5))
    means = generator.normal(size=(_COMPONENT_COUNT, _DIMENSION))
    return (weights, means, covariances), generator.normal(0, 2, (_FRAME_COUNT, _DIMENSION))


def _compute_log_joints(mixture: _Mixture, frames: FloatArray) -> FloatArray:
    components = zip(*mixture, strict=True)
    return np.column_stack(
        [
            np.log(weight) + multivariate_normal.logpdf(frames, mean, covariance)
            for weight, mean, covariance in components
        ]
    )


def _estimate_mixture(responsibilities: FloatArray, frames: FloatArray, ridge: float) -> _Mixture:
    columns = responsibilities.T
    means = np.array([np.average(frames, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(frames.T, aweights=column, bias=True) for column in columns])
    return columns.mean(axis=1), means, covariances + ridge * np.eye(_DIMENSION)


def _compare_e_step(
    run_e_step: StudentFunction, mixture: _Mixture, frames: FloatArray, hint: str
) -> None:
    result = call_function(run_e_step, mixture, frames)
    responsibilities, log_likelihood = unpack_result(result, "responsibilities", "log_likelihood")
    log_joints = _compute_log_joints(mixture, frames)
    weights, means, covariances = mixture
    diagonal_joints = _compute_log_joints(
        (weights, means, covariances * np.eye(_DIMENSION)), frames
    )
    compare_arrays(
        "responsibilities",
        responsibilities,
        softmax(log_joints, axis=1),
        hint=hint,
        known_errors={
            "The weights were omitted.": softmax(log_joints - np.log(weights), axis=1),
            "Only the diagonals of the covariances were used.": softmax(diagonal_joints, axis=1),
            "Each row must sum to 1, not each column.": softmax(log_joints, axis=0),
        },
    )
    expected = logsumexp(log_joints, axis=1).mean()
    constant = _DIMENSION * np.log(2 * np.pi) / 2
    compare_arrays(
        "log_likelihood",
        log_likelihood,
        expected,
        hint=hint,
        known_errors={
            "Return the mean over frames, not the sum.": expected * len(frames),
            "The density lacks its factor (2π)^(-D/2).": expected + constant,
        },
    )


def _check_e_step(run_e_step: StudentFunction, generator: Generator) -> None:
    hint = "Check the log determinant and the factor 1/2 of each Gaussian."
    _compare_e_step(run_e_step, *_draw_problem(generator), hint)


def _check_outlier(run_e_step: StudentFunction, generator: Generator) -> None:
    mixture, frames = _draw_problem(generator)
    frames[0] = 1000
    hint = "Every density of frame 0 underflows. Normalise in the log domain, frame by frame."
    _compare_e_step(run_e_step, mixture, frames, hint)


def _compare_mixtures(actual: object, expected: _Mixture, hints: tuple[str, str, str]) -> None:
    parameters = unpack_result(actual, *_PARAMETER_NAMES)
    for index, name in enumerate(_PARAMETER_NAMES):
        compare_arrays(name, parameters[index], expected[index], hint=hints[index])


def _compare_m_step(
    run_m_step: StudentFunction, generator: Generator, ridge: float, covariance_hint: str
) -> None:
    mixture, frames = _draw_problem(generator)
    responsibilities = softmax(_compute_log_joints(mixture, frames), axis=1)
    _compare_mixtures(
        call_function(run_m_step, responsibilities, frames, ridge),
        _estimate_mixture(responsibilities, frames, ridge),
        ("The weights sum to 1.", "Divide by the component's occupancy.", covariance_hint),
    )


def _check_m_step(run_m_step: StudentFunction, generator: Generator) -> None:
    hint = "Centre on the new mean, weight each outer product once, and divide by the occupancy."
    _compare_m_step(run_m_step, generator, 0.0, hint)


def _check_regularisation(run_m_step: StudentFunction, generator: Generator) -> None:
    _compare_m_step(run_m_step, generator, 0.3, "Add ridge=0.3 to the diagonal only.")


def _check_iteration(run_em: StudentFunction, generator: Generator) -> None:
    mixture, frames = _draw_problem(generator)
    iteration_count, ridge = 4, 0.05
    result = call_function(run_em, mixture, frames, iteration_count, ridge)
    actual_mixture, actual_history = unpack_result(result, "mixture", "history")
    mixtures = [mixture]
    for _ in range(iteration_count):
        responsibilities = softmax(_compute_log_joints(mixtures[-1], frames), axis=1)
        mixtures.append(_estimate_mixture(responsibilities, frames, ridge))
    history = [logsumexp(_compute_log_joints(each, frames), axis=1).mean() for each in mixtures]
    hint = f"Expected {iteration_count} M steps with ridge={ridge}, each after its own E step."
    _compare_mixtures(actual_mixture, mixtures[-1], (hint, hint, hint))
    hint = "history[i] is the mean log-likelihood after i iterations."
    compare_arrays("history", actual_history, history, hint=hint)
