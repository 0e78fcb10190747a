import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from svlib.errors import SvlibError
from svlib.models.lda import compute_covariances, fit_lda, fit_wccn, normalise_length


@pytest.fixture
def labelled_vectors():
    rng = np.random.default_rng(0)
    speakers = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 12, 30)))
    points = rng.normal(size=(30, 5)) * [5, 3, 2, 1, 0.1]
    return 7 + points[speakers] + rng.normal(size=(len(speakers), 5)) @ rng.normal(
        size=(5, 5)
    ), speakers


def compute_within_naively(vectors, speakers):
    residuals = [
        v - vectors[speakers == s].mean(axis=0) for v, s in zip(vectors, speakers, strict=True)
    ]
    return np.mean([np.outer(residual, residual) for residual in residuals], axis=0)


def test_normalise_length_rows_and_zero_vector():
    normalised = normalise_length(np.array([[0.0, -2.0], [0.0, 0.0], [5.0, 12.0]]))
    np.testing.assert_allclose(normalised, [[0, -1], [0, 0], [5 / 13, 12 / 13]])


def test_compute_covariances_matches_naive_sums(labelled_vectors):
    vectors, speakers = labelled_vectors
    between, within = compute_covariances(vectors, [f"speaker {s}" for s in speakers])
    np.testing.assert_allclose(within, compute_within_naively(vectors, speakers), atol=1e-4)
    np.testing.assert_allclose(between + within, np.cov(vectors.T, bias=True), atol=1e-4)


def test_fit_lda_matches_scikit_learn(labelled_vectors):
    vectors, speakers = labelled_vectors
    projected = fit_lda(vectors, speakers, 3)(vectors)
    expected = LinearDiscriminantAnalysis(n_components=3).fit_transform(vectors, speakers)
    correlations = np.corrcoef(projected.T, expected.T)[:3, 3:]
    np.testing.assert_allclose(np.abs(correlations), np.eye(3), atol=1e-3)
    np.testing.assert_allclose(projected.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(compute_within_naively(projected, speakers), np.eye(3), atol=1e-3)


def test_fit_wccn_whitens_within_speaker_variation(labelled_vectors):
    vectors, speakers = labelled_vectors
    projected = fit_wccn(vectors, speakers)(vectors)
    np.testing.assert_allclose(compute_within_naively(projected, speakers), np.eye(5), atol=1e-3)


def test_fit_lda_fewer_vectors_than_dimensions():
    vectors = np.random.default_rng(0).normal(size=(6, 20))
    projected = fit_lda(vectors, [0, 0, 1, 1, 2, 2], 2)(vectors)
    assert np.linalg.norm(projected[0] - projected[1]) < np.linalg.norm(projected[0] - projected[2])


@pytest.mark.parametrize(
    ("speakers", "dimension", "message"),
    [
        ([0, 0, 0, 0], 1, "got 1 speakers"),
        ([0, 1, 2, 3], 1, "got 4 speakers for 4"),
        ([0, 0, 1], 1, "one speaker each"),
        ([0, 0, 1, 1], 5, r"dimension must be an integer in \[1, 4\]"),
    ],
)
def test_fit_lda_invalid_input(speakers, dimension, message):
    with pytest.raises(SvlibError, match=message):
        fit_lda(np.eye(4), speakers, dimension)
