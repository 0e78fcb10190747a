"""Length normalisation, LDA and WCCN: the preparation of embeddings for scoring (chapter 12)."""

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray, IntArray
from svlib.errors import SvlibError, check_range
from svlib.models.pca import LinearTransform

_RIDGE = 1e-6  # of the mean variance, added to a covariance so that it has an inverse


def normalise_length(vectors: FloatArray) -> FloatArray:
    """Scale each vector along the last axis to length 1. A zero vector stays zero.

    Examples
    --------
    >>> normalise_length(np.array([3.0, 4.0]))
    array([0.6, 0.8])
    """
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def fit_lda(vectors: FloatArray, speakers: ArrayLike, dimension: int) -> LinearTransform:
    """Find the axes with the most between-speaker variance for their within-speaker variance.

    Parameters
    ----------
    vectors : shape (vector_count, input_dimension)
    speakers : shape (vector_count,), the speaker of each vector
    dimension : number of axes to keep

    Returns
    -------
    A transform, best axis first, after which the within-speaker covariance is the identity.
    """
    check_range("dimension", dimension, 1, vectors.shape[1], integer=True)
    axes, _ = diagonalise_jointly(*compute_covariances(vectors, speakers))
    return LinearTransform(vectors.mean(axis=0), axes[:, :dimension])


def fit_wccn(vectors: FloatArray, speakers: ArrayLike) -> LinearTransform:
    """Fit within-class covariance normalisation, which whitens the variation within a speaker.

    The parameters are those of :func:`fit_lda`. No dimension is dropped.
    """
    _, within = compute_covariances(vectors, speakers)
    return LinearTransform(vectors.mean(axis=0), np.linalg.cholesky(np.linalg.inv(within)))


def compute_speaker_means(
    vectors: FloatArray, speakers: ArrayLike
) -> tuple[FloatArray, IntArray, IntArray]:
    """Return each speaker's mean and vector count, and each vector's speaker index."""
    if np.shape(speakers) != (len(vectors),) or not np.isfinite(vectors).all():
        raise SvlibError(
            f"vectors must be finite, with one speaker each; got shape {vectors.shape} "
            f"and speakers of shape {np.shape(speakers)}."
        )
    _, indices, counts = np.unique(np.asarray(speakers), return_inverse=True, return_counts=True)
    if not 2 <= len(counts) < len(vectors):
        raise SvlibError(
            "speakers must name 2 or more speakers, one of them repeatedly; "
            f"got {len(counts)} speakers for {len(vectors)} vectors."
        )
    sums = np.zeros((len(counts), vectors.shape[1]))
    np.add.at(sums, indices, vectors)
    return sums / counts[:, np.newaxis], counts, indices


def compute_covariances(vectors: FloatArray, speakers: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Return the between-speaker and within-speaker covariances, which sum to the total one."""
    means, counts, indices = compute_speaker_means(vectors, speakers)
    offsets = means - vectors.mean(axis=0, dtype=float)
    residuals = vectors - means[indices]
    between = (offsets.T * counts) @ offsets / len(vectors)
    within = residuals.T @ residuals / len(vectors)
    ridge = _RIDGE * np.diag(between + within).mean()
    return between, within + ridge * np.eye(len(within))


def diagonalise_jointly(between: FloatArray, within: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Find the axes along which ``within`` is the identity and ``between`` is diagonal.

    Returns
    -------
    axes : shape (dimension, dimension), one in each column
    variances : shape (dimension,), the diagonal of ``between``, in descending order
    """
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    variances, rotation = np.linalg.eigh(whitening.T @ between @ whitening)
    return whitening @ rotation[:, ::-1], np.maximum(variances[::-1], 0)
