"""Hidden Markov models: the two recursions, and a loop of phone models (chapter 11).

All arguments are log probabilities: ``emissions[t, j]`` of frame ``t`` in state ``j``,
``transitions[i, j]`` of going from state ``i`` to ``j``, and ``initial[j]`` of starting in ``j``.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from svlib.arrays import FloatArray, IntArray
from svlib.models.mixture import GaussianMixture, fit_mixture, score_mixtures

STATES_PER_PHONE = 3
_MIN_FRAMES_PER_COMPONENT = 20  # a state with fewer also trains on a sample of all frames


def compute_forward_log_likelihood(
    emissions: FloatArray, transitions: FloatArray, initial: FloatArray
) -> float:
    """Return the log probability of the frames, summed over every path."""
    forward = initial + emissions[0]
    for frame_emissions in emissions[1:]:
        forward = np.logaddexp.reduce(forward[:, np.newaxis] + transitions) + frame_emissions
    return float(np.logaddexp.reduce(forward))


@njit(cache=True)
def decode_viterbi(
    emissions: FloatArray, transitions: FloatArray, initial: FloatArray
) -> tuple[float, IntArray]:
    """Return the log probability of the best path, and its states, of shape (frame_count,)."""
    frame_count, state_count = emissions.shape
    sources, targets = np.nonzero(transitions > -np.inf)  # most transitions are impossible
    backpointers = np.zeros((frame_count, state_count), np.int32)
    scores = initial + emissions[0]
    for t in range(1, frame_count):
        next_scores = np.full(state_count, -np.inf)
        for arc in range(len(sources)):
            i, j = sources[arc], targets[arc]
            if scores[i] + transitions[i, j] > next_scores[j]:
                next_scores[j], backpointers[t, j] = scores[i] + transitions[i, j], i
        scores = next_scores + emissions[t]
    path = np.full(frame_count, scores.argmax())
    for t in range(frame_count - 1, 0, -1):
        path[t - 1] = backpointers[t, path[t]]
    return scores.max(), path


@dataclass(frozen=True)
class PhoneLoop:
    """Left-to-right phone models, any of which may follow any other."""

    mixtures: list[GaussianMixture]  # state j belongs to phone j // STATES_PER_PHONE
    transitions: FloatArray

    def decode_states(self, features: FloatArray) -> IntArray:
        """Return the best state of each row of (frame_count, dimension) features."""
        emissions = np.ascontiguousarray(score_mixtures(self.mixtures, features), float)
        initial = np.full(len(self.mixtures), -np.log(len(self.mixtures)))
        return decode_viterbi(emissions, self.transitions, initial)[1]


def assign_uniform_states(phones: IntArray, start_frames: IntArray, frame_count: int) -> IntArray:
    """Return a state for each frame, by cutting each phone into equal thirds.

    Examples
    --------
    >>> assign_uniform_states(np.array([2, 0]), np.array([0, 6]), 9)
    array([6, 6, 7, 7, 8, 8, 0, 1, 2])
    """
    edges = np.concatenate([[0], np.minimum(start_frames[1:], frame_count), [frame_count]])
    frames = np.arange(frame_count)
    segments = edges.searchsorted(frames, "right") - 1
    thirds = STATES_PER_PHONE * (frames - edges[segments]) // np.diff(edges)[segments]
    return STATES_PER_PHONE * phones[segments] + thirds


def fit_phone_loop(
    features: FloatArray, states: IntArray, phone_count: int, component_count: int
) -> PhoneLoop:
    """Fit each state's mixture to its frames, and count the transitions between states.

    Parameters
    ----------
    features : shape (frame_count, dimension)
    states : shape (frame_count,)
    """
    state_count = phone_count * STATES_PER_PHONE
    min_frame_count = _MIN_FRAMES_PER_COMPONENT * component_count
    back_off_frames = features[:: max(1, len(features) // min_frame_count)]
    mixtures = []
    for state in range(state_count):
        frames = features[states == state]
        if len(frames) < min_frame_count:
            frames = np.concatenate([frames, back_off_frames])
        mixtures.append(fit_mixture(frames, component_count, em_iterations=4, variance_floor=0.1))

    sources, targets = np.indices((state_count, state_count))
    enters_phone = targets % STATES_PER_PHONE == 0
    leaves_phone = (sources + 1) % STATES_PER_PHONE == 0
    is_allowed = (targets == sources) | np.where(enters_phone, leaves_phone, targets == sources + 1)
    counts = np.full((state_count, state_count), 0.5)  # so that no allowed transition is ruled out
    np.add.at(counts, (states[:-1], states[1:]), 1)
    counts *= is_allowed
    with np.errstate(divide="ignore"):
        return PhoneLoop(mixtures, np.log(counts / counts.sum(axis=1, keepdims=True)))
