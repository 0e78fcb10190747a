import numpy as np
from scipy.stats import multivariate_normal

from svlib.models.lda import diagonalise_jointly
from svlib.models.plda import Plda, fit_plda

MEAN = np.array([1.0, -2.0, 0.5])
BETWEEN = np.array([[2.0, 0.6, 0.0], [0.6, 1.0, -0.2], [0.0, -0.2, 0.3]])
WITHIN = np.array([[1.0, -0.4, 0.1], [-0.4, 1.5, 0.3], [0.1, 0.3, 0.8]])


def sample_vectors(speaker_count):
    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(speaker_count), rng.integers(1, 5, speaker_count))
    points = rng.multivariate_normal(MEAN, BETWEEN, speaker_count)
    return points[speakers] + rng.multivariate_normal([0, 0, 0], WITHIN, len(speakers)), speakers


def recover_covariances(plda):
    inverse = np.linalg.inv(plda.axes)
    return inverse.T @ np.diag(plda.between_variances) @ inverse, inverse.T @ inverse


def compute_joint_log_density(vectors):
    """The density of vectors from one speaker, as a single large Gaussian."""
    count = len(vectors)
    covariance = np.kron(np.ones((count, count)), BETWEEN) + np.kron(np.eye(count), WITHIN)
    return multivariate_normal(np.tile(MEAN, count), covariance).logpdf(np.ravel(vectors))


def test_score_matches_joint_gaussians():
    rng = np.random.default_rng(1)
    enrolments = [rng.normal(0, 2, (count, 3)) for count in (1, 2, 7)]
    tests = rng.normal(0, 2, (4, 3))
    expected = [
        [
            compute_joint_log_density([*enrolment, test])
            - compute_joint_log_density(enrolment)
            - compute_joint_log_density([test])
            for enrolment in enrolments
        ]
        for test in tests
    ]
    plda = Plda(MEAN, *diagonalise_jointly(BETWEEN, WITHIN))
    means = np.array([enrolment.mean(axis=0) for enrolment in enrolments])
    np.testing.assert_allclose(plda.score(means, [1, 2, 7], tests), expected)


def test_fit_plda_iteration_matches_naive_em():
    vectors, speakers = sample_vectors(25)
    before, after = (fit_plda(vectors, speakers, iteration_count=count) for count in (1, 2))
    between_precision, within_precision = map(np.linalg.inv, recover_covariances(before))
    points, moments, within = [], [], np.zeros((3, 3))
    for speaker in range(25):
        rows = vectors[speakers == speaker]
        covariance = np.linalg.inv(between_precision + len(rows) * within_precision)
        point = covariance @ (between_precision @ before.mean + within_precision @ rows.sum(axis=0))
        points.append(point)
        moments.append(covariance + np.outer(point, point))
        within += sum(covariance + np.outer(row - point, row - point) for row in rows)
    mean = np.mean(points, axis=0)
    expected = np.mean(moments, axis=0) - np.outer(mean, mean), within / len(vectors)
    np.testing.assert_allclose(after.mean, mean)
    np.testing.assert_allclose(recover_covariances(after), expected, atol=1e-4)


def test_fit_plda_recovers_generating_covariances():
    plda = fit_plda(*sample_vectors(8000), iteration_count=30)
    np.testing.assert_allclose(recover_covariances(plda), (BETWEEN, WITHIN), atol=0.08)
