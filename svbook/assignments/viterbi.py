"""Checks for assignment 2, against the enumeration of every path."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from svbook.assignments.checks import (
    Check,
    CheckError,
    Report,
    StudentFunction,
    call_function,
    compare_arrays,
    run_checks,
    unpack_result,
)
from svlib.arrays import FloatArray, IntArray

_CASE_COUNT = 10  # enough that a greedy search fails at least one
_MAXIMUM_HINT = "Expected the maximum over whole paths, not a sum or a greedy choice."


def check_viterbi(
    decode_states: StudentFunction,
    align_frames: StudentFunction,
    decode_network: StudentFunction,
    *,
    seed: int = 0,
) -> Report:
    """Check the three functions of assignment 2 on inputs drawn from ``seed``."""
    checks = [
        Check("HMM decoding", 15, _check_decoding, decode_states),
        Check("A long sequence", 5, _check_long_sequence, decode_states),
        Check("Forced alignment", 15, _check_alignment, align_frames),
        Check("More phones than frames", 5, _check_impossible_alignment, align_frames),
        Check("Network decoding", 15, _check_sorted_network, decode_network),
        Check("Arcs in any order", 5, _check_shuffled_network, decode_network),
    ]
    return run_checks(checks, seed)


def _compare_path(result: object, path_name: str, score: float, path: ArrayLike, hint: str) -> None:
    actual_score, actual_path = unpack_result(result, "score", path_name)
    compare_arrays("score", actual_score, score, hint=hint)
    compare_arrays(
        path_name,
        actual_path,
        path,
        hint="The score is correct, so check the backtrace.",
        known_errors={"The path is reversed.": np.flip(path)},
    )


def _check_decoding(decode_states: StudentFunction, generator: Generator) -> None:
    for case_index in range(_CASE_COUNT):
        frame_count, state_count = 1 if case_index == _CASE_COUNT - 1 else 6, 3
        log_emissions = generator.normal(-3, 1, (frame_count, state_count))
        log_transitions = np.log(generator.dirichlet(np.ones(state_count), state_count))
        log_initial = np.log(generator.dirichlet(np.ones(state_count)))
        if case_index % 2:  # left to right
            log_transitions[np.tril_indices(state_count, -1)] = -np.inf
        paths = np.array(list(itertools.product(range(state_count), repeat=frame_count)))
        scores = log_initial[paths[:, 0]] + log_transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        scores += log_emissions[np.arange(frame_count), paths].sum(axis=1)
        result = call_function(decode_states, log_emissions, log_transitions, log_initial)
        hint = f"{_MAXIMUM_HINT} Include log_initial; log_transitions[i, j] is from i to j."
        _compare_path(result, "states", scores.max(), paths[scores.argmax()], hint)


def _check_long_sequence(decode_states: StudentFunction, generator: Generator) -> None:
    # With equal transition probabilities, the best path takes each frame's best state.
    log_emissions, log_quarter = generator.normal(-30, 5, (2000, 4)), np.log(0.25)
    result = call_function(
        decode_states, log_emissions, np.full((4, 4), log_quarter), np.full(4, log_quarter)
    )
    score = np.sum(log_emissions.max(axis=1) + log_quarter)
    hint = "A product of 2,000 probabilities underflows, so add their logarithms."
    _compare_path(result, "states", score, log_emissions.argmax(axis=1), hint)


def _check_alignment(align_frames: StudentFunction, generator: Generator) -> None:
    for case_index in range(_CASE_COUNT):
        frame_count, phone_count = 4 if case_index == _CASE_COUNT - 1 else 9, 4
        log_likelihoods = generator.normal(-3, 2, (frame_count, 3))
        classes = np.cumsum(generator.integers(1, 3, phone_count)) % 3  # adjacent classes differ
        boundaries = itertools.combinations(range(1, frame_count), phone_count - 1)
        alignments = np.array([(0, *each) for each in boundaries])
        durations = np.diff(alignments, append=frame_count)
        frame_classes = np.array([np.repeat(classes, each) for each in durations])
        scores = log_likelihoods[np.arange(frame_count), frame_classes].sum(axis=1)
        result = call_function(align_frames, log_likelihoods, classes)
        hint = "The path starts in the first phone, ends in the last, and skips none."
        _compare_path(result, "first_frames", scores.max(), alignments[scores.argmax()], hint)


def _check_impossible_alignment(align_frames: StudentFunction, generator: Generator) -> None:
    result = call_function(align_frames, generator.normal(size=(3, 2)), np.array([0, 1, 0, 1]))
    score, first_frames = unpack_result(result, "score", "first_frames")
    compare_arrays("score", score, -np.inf, hint="4 phones cannot fit in 3 frames.")
    if first_frames is not None:
        raise CheckError("first_frames must be None when there is no alignment.")


def _check_sorted_network(decode_network: StudentFunction, generator: Generator) -> None:
    for _ in range(_CASE_COUNT):
        hint = f"{_MAXIMUM_HINT} Each arc takes its best class, and pays the penalty once."
        _compare_network(decode_network, generator, _draw_arcs(generator), hint)


def _check_shuffled_network(decode_network: StudentFunction, generator: Generator) -> None:
    for _ in range(_CASE_COUNT):
        arcs = generator.permutation(_draw_arcs(generator))
        hint = "The arcs are unsorted. Process every arc into a node before any arc out of it."
        _compare_network(decode_network, generator, arcs, hint)


def _draw_arcs(generator: Generator) -> IntArray:
    """Return the sorted (start, end) rows of 8 nodes, with all adjacent ones joined."""
    pairs = np.array(list(itertools.combinations(range(8), 2)))
    lengths = pairs[:, 1] - pairs[:, 0]
    return pairs[(lengths == 1) | ((lengths <= 3) & (generator.random(len(pairs)) < 0.7))]


def _compare_network(
    decode_network: StudentFunction, generator: Generator, arcs: IntArray, hint: str
) -> None:
    starts, ends = arcs.T
    scores: FloatArray = generator.normal(-3, 2, (len(arcs), 3))
    penalty = generator.uniform(0.2, 1)
    paths = list(_enumerate_paths(starts, ends, 0))
    totals = np.array([np.sum(scores[path].max(axis=1) - penalty) for path in paths])
    result = call_function(decode_network, scores, starts, ends, penalty)
    _compare_path(result, "arcs", totals.max(), paths[totals.argmax()], hint)


def _enumerate_paths(starts: IntArray, ends: IntArray, node: int) -> Iterator[list[int]]:
    if node == ends.max():
        yield []
    for arc in np.flatnonzero(starts == node).tolist():
        for continuation in _enumerate_paths(starts, ends, ends[arc]):
            yield [arc, *continuation]
