import itertools

import numpy as np
import pytest

from svlib.models import (
    STATES_PER_PHONE,
    assign_uniform_states,
    compute_forward_log_likelihood,
    decode_viterbi,
    fit_phone_loop,
)


@pytest.mark.parametrize("seed", range(12))
def test_forward_and_viterbi_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    state_count, frame_count = rng.integers(1, 5), rng.integers(1, 6)
    emissions = rng.normal(0, 3, (frame_count, state_count))
    initial, *transitions = np.log(rng.dirichlet(np.ones(state_count), state_count + 1))
    is_forbidden = (rng.random((state_count, state_count)) < 0.4) & ~np.eye(state_count, dtype=bool)
    transitions = np.where(is_forbidden, -np.inf, transitions)
    path_scores = {
        path: initial[path[0]]
        + transitions[path[:-1], path[1:]].sum()
        + emissions[range(frame_count), path].sum()
        for path in itertools.product(range(state_count), repeat=frame_count)
    }
    total = compute_forward_log_likelihood(emissions, transitions, initial)
    assert total == pytest.approx(np.log(np.exp(list(path_scores.values())).sum()))
    best_score, best_path = decode_viterbi(emissions, transitions, initial)
    assert best_score == pytest.approx(max(path_scores.values()))
    assert tuple(best_path) == max(path_scores, key=path_scores.get)


def test_phone_loop_decodes_unseen_phone_order():
    rng = np.random.default_rng(0)

    def generate_frames(phones):
        start_frames = 12 * np.arange(len(phones))
        states = assign_uniform_states(np.array(phones), start_frames, 12 * len(phones))
        return 10.0 * states[:, None] + rng.normal(size=(len(states), 2)), states

    loop = fit_phone_loop(*generate_frames([0, 1, 2] * 30), 4, 2)  # phone 3 has no frames
    np.testing.assert_allclose(np.exp(loop.transitions).sum(axis=1), 1)
    assert np.exp(loop.transitions[0, :3]) == pytest.approx([0.75, 0.25, 0], abs=0.01)
    frames, states = generate_frames([2, 1, 0, 2])
    decoded_phones = loop.decode_states(frames) // STATES_PER_PHONE
    np.testing.assert_array_equal(decoded_phones, states // STATES_PER_PHONE)
