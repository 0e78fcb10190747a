from itertools import combinations, pairwise

import numpy as np
import pytest

from svlib.models import compute_forced_scores, find_forced_path
from svlib.segmentation import SegmentNetwork


def list_paths(arcs, last_node, length):
    """Return the arc indices of every path of ``length`` arcs from node 0 to ``last_node``."""
    inner_nodes = combinations(range(1, last_node), length - 1)
    routes = [list(pairwise((0, *nodes, last_node))) for nodes in inner_nodes]
    return [[arcs.index(arc) for arc in route] for route in routes if set(route) <= set(arcs)]


def test_forced_alignment_equals_brute_force():
    rng, feasible_count = np.random.default_rng(0), 0
    for _ in range(200):
        last_node = rng.integers(2, 8)
        all_arcs = combinations(range(last_node + 1), 2)
        arcs = [arc for arc in all_arcs if rng.random() < 0.6 or arc == (0, last_node)]
        starts, ends = np.array(arcs).T.copy()
        classes = rng.integers(3, size=rng.integers(1, 6))
        scores = rng.normal(size=(len(arcs), 3, 2))
        paths = list_paths(arcs, last_node, len(classes))
        totals = np.array([scores[path, classes].sum(axis=0) for path in paths]).reshape(-1, 2)

        forced_scores = compute_forced_scores(scores, starts, ends, classes)
        np.testing.assert_allclose(forced_scores, totals.max(axis=0, initial=-np.inf))
        network = SegmentNetwork(np.arange(last_node + 1), starts, ends)
        assert network.has_path(len(classes)) == bool(paths)
        if paths:
            feasible_count += 1
            best_path = find_forced_path(scores[..., 1], starts, ends, classes)
            assert best_path.tolist() == paths[totals[:, 1].argmax()]
        else:
            with pytest.raises(ValueError, match="no path"):
                find_forced_path(scores[..., 1], starts, ends, classes)
    assert 50 < feasible_count < 190
