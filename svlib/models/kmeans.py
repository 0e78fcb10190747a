"""k-means clustering (chapter 9)."""

import numpy as np

from svlib.arrays import FloatArray, IntArray

KMEANS_ITERATIONS = 20  # later ones move only a few points on the borders


def initialise_centroids(features: FloatArray, cluster_count: int, seed: int = 0) -> FloatArray:
    """Draw centroids by k-means++: each row in proportion to its squared distance from the rest.

    Parameters
    ----------
    features : shape (row_count, dimension)

    Returns
    -------
    Shape (cluster_count, dimension).
    """
    squared_norms = np.einsum("ij,ij->i", features, features)
    columns = np.ascontiguousarray(features.T)
    indices: list[int] = []
    min_distances = np.ones_like(squared_norms)
    for draw in np.random.default_rng(seed).random(cluster_count):
        cumulative = min_distances.cumsum(dtype=float)
        index = int(cumulative.searchsorted(draw * cumulative[-1]))
        products = 2 * features[index] @ columns
        distances = np.maximum(squared_norms - products + squared_norms[index], 0)
        min_distances = np.minimum(min_distances, distances) if indices else distances
        indices.append(index)
    return features[indices]


def assign_clusters(features: FloatArray, centroids: FloatArray) -> IntArray:
    """Return the index of the centroid nearest to each row of ``features``."""
    distances = features @ np.ascontiguousarray(-2 * centroids.T)  # |x|² is the same for all
    distances += np.einsum("ij,ij->i", centroids, centroids)
    return distances.argmin(axis=1)


def encode_one_hot(labels: IntArray, cluster_count: int) -> FloatArray:
    """Return a (cluster_count, row_count) matrix with a 1 where a row belongs to a cluster."""
    memberships = np.zeros((cluster_count, len(labels)), np.float32)
    memberships[labels, np.arange(len(labels))] = 1
    return memberships


def fit_kmeans(
    features: FloatArray, cluster_count: int, *, iterations: int = KMEANS_ITERATIONS, seed: int = 0
) -> tuple[FloatArray, IntArray]:
    """Cluster by Lloyd's algorithm. The centroid of an empty cluster stays where it is.

    Returns
    -------
    centroids : shape (cluster_count, dimension)
    labels : shape (row_count,)

    Examples
    --------
    >>> centroids, labels = fit_kmeans(np.array([[0.0], [2.0], [10.0], [12.0]]), 2)
    >>> sorted(centroids.ravel().tolist())
    [1.0, 11.0]
    """
    origin = features.mean(axis=0)  # distances lose precision far from 0
    centred = features - origin
    centroids = initialise_centroids(centred, cluster_count, seed)
    labels = assign_clusters(centred, centroids)
    for _ in range(iterations):
        counts = np.bincount(labels, minlength=cluster_count)[:, np.newaxis]
        sums = encode_one_hot(labels, cluster_count) @ centred
        np.divide(sums, counts, out=centroids, where=counts > 0)
        previous_labels, labels = labels, assign_clusters(centred, centroids)
        if np.array_equal(previous_labels, labels):
            break
    return centroids + origin, labels
