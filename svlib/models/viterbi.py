"""Forced alignment of a class sequence through a network (chapter 5; thesis section 2.6.2).

Segment ``i`` joins node ``starts[i]`` to node ``ends[i]``. A path runs from the first node to the
last, and gives one segment to each entry of ``classes``.
"""

import numpy as np
from numba import njit

from svlib.arrays import FloatArray, IntArray


@njit(cache=True)
def fill_trellis(
    trellis: FloatArray, scores: FloatArray, starts: IntArray, ends: IntArray, classes: IntArray
) -> None:
    """Set ``trellis[k, node, model]`` to the best score of ``k`` segments that end at the node.

    Rows are reused cyclically, so two are enough when only the final score is needed.
    """
    trellis[0] = -np.inf
    trellis[0, 0] = 0
    for k, class_index in enumerate(classes):
        previous, current = trellis[k % len(trellis)], trellis[(k + 1) % len(trellis)]
        current[:] = -np.inf
        for segment in range(len(starts)):
            source, target = previous[starts[segment]], current[ends[segment]]
            if source[0] > -np.inf:
                segment_scores = scores[segment, class_index]
                for model in range(len(segment_scores)):
                    target[model] = max(target[model], source[model] + segment_scores[model])


def compute_forced_scores(
    scores: FloatArray, starts: IntArray, ends: IntArray, classes: IntArray
) -> FloatArray:
    """Compute each model's best path score.

    Parameters
    ----------
    scores : log-likelihoods, of shape (segment_count, class_count, model_count)

    Returns
    -------
    Shape (model_count,); -inf if the network has no path of ``len(classes)`` segments.
    """
    trellis = np.empty((2, ends.max() + 1, scores.shape[2]))
    fill_trellis(trellis, np.ascontiguousarray(scores, float), starts, ends, classes)
    return trellis[len(classes) % 2, -1].copy()


def find_forced_path(
    scores: FloatArray, starts: IntArray, ends: IntArray, classes: IntArray
) -> IntArray:
    """Return the segments of the best path, for one model's (segment_count, class_count) scores."""
    scores = np.ascontiguousarray(scores, float)
    trellis = np.empty((len(classes) + 1, ends.max() + 1, 1))
    fill_trellis(trellis, scores[..., np.newaxis], starts, ends, classes)
    return _trace_back(trellis[..., 0], scores, starts, ends, classes)


@njit(cache=True)
def _trace_back(
    trellis: FloatArray, scores: FloatArray, starts: IntArray, ends: IntArray, classes: IntArray
) -> IntArray:
    path, node = np.empty_like(classes), trellis.shape[1] - 1
    for k in range(len(classes) - 1, -1, -1):
        best_score = -np.inf
        for segment in range(len(starts)):
            score = trellis[k, starts[segment]] + scores[segment, classes[k]]
            if ends[segment] == node and score > best_score:
                best_score, path[k] = score, segment
        if best_score == -np.inf:
            raise ValueError("The network has no path of len(classes) segments.")
        node = starts[path[k]]
    return path
