"""k-means as compiled loops, for sweeps that fit hundreds of thousands of mixtures (chapter 10).

It takes the same steps as :func:`svlib.models.kmeans.fit_kmeans` in half the time, but rounds
differently, so about one fit in 200 ends in other clusters.
"""

import numpy as np
from numba import njit

from svlib.arrays import FloatArray, IntArray
from svlib.models.kmeans import KMEANS_ITERATIONS, encode_one_hot
from svlib.models.mixture import GaussianMixture, _expand_centred, _m_step


def fit_cluster_mixture(
    features: FloatArray, component_count: int, *, seed: int, variance_floor: float
) -> GaussianMixture:
    """Return what ``fit_mixture`` gives without EM, apart from rounding."""
    origin, terms = _expand_centred(features)
    draws = np.random.default_rng(seed).random(component_count)
    labels = _cluster_rows(features - origin, draws, KMEANS_ITERATIONS)
    return _m_step(encode_one_hot(labels, component_count), origin, terms, variance_floor)


@njit(cache=True)
def _cluster_rows(rows: FloatArray, draws: FloatArray, iterations: int) -> IntArray:
    """Run k-means++ and Lloyd's algorithm. Only rows that change cluster update the sums."""
    columns = np.ascontiguousarray(rows.T)
    centroids = _draw_centroids(rows, columns, draws)
    sums, counts = np.zeros(centroids.shape), np.zeros(len(centroids))
    labels: IntArray = np.full(len(rows), -1, np.int32)
    for _ in range(iterations + 1):
        nearest = _find_nearest(columns, centroids)
        moved_rows = np.flatnonzero(nearest != labels)
        if not len(moved_rows):
            break
        for row in moved_rows:
            for cluster, sign in ((nearest[row], 1), (labels[row], -1)):
                if cluster >= 0:
                    counts[cluster] += sign
                    for feature in range(len(columns)):
                        sums[cluster, feature] += sign * rows[row, feature]
        labels = nearest
        for cluster in np.flatnonzero(counts):
            for feature in range(len(columns)):
                centroids[cluster, feature] = sums[cluster, feature] / counts[cluster]
    return labels


@njit(cache=True)
def _draw_centroids(rows: FloatArray, columns: FloatArray, draws: FloatArray) -> FloatArray:
    centroids = np.empty((len(draws), len(columns)), rows.dtype)
    squared_norms, min_distances = (rows * rows).sum(axis=1), np.ones(len(rows))
    for cluster, draw in enumerate(draws):
        cumulative = min_distances.cumsum()
        chosen = np.searchsorted(cumulative, draw * cumulative[-1])
        centroids[cluster] = rows[chosen]
        products = rows[chosen] @ columns
        for row in range(len(rows)):
            distance = max(squared_norms[row] - 2 * products[row] + squared_norms[chosen], 0)
            min_distances[row] = min(min_distances[row], distance) if cluster else distance
    return centroids


@njit(cache=True)
def _find_nearest(columns: FloatArray, centroids: FloatArray) -> IntArray:
    products = centroids @ columns
    min_costs = np.full(columns.shape[1], np.inf, columns.dtype)
    nearest = np.zeros(columns.shape[1], np.int32)
    for cluster in range(len(centroids)):
        squared_norm, product = centroids[cluster] @ centroids[cluster], products[cluster]
        for row in range(len(nearest)):  # arithmetic in place of a branch, so that it vectorises
            cost = squared_norm - product[row] - product[row]
            nearest[row] = max(nearest[row], np.int32(cluster) * np.int32(cost < min_costs[row]))
            min_costs[row] = np.minimum(min_costs[row], cost)
    return nearest
