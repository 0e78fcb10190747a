import numpy as np
import pytest
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from svlib.corpora import CLASS_INDEX_BY_PHONE, PHONE_CLASSES
from svlib.models import Tokens, compute_log_densities, fit_class_models, fit_pca


@pytest.fixture
def tokens():
    rng = np.random.default_rng(0)
    return Tokens(rng.normal(size=(600, 4)), rng.integers(3, size=600), rng.integers(2, size=600))


def test_fit_pca_equals_scikit_learn_up_to_sign(tokens):
    mixing_matrix = np.random.default_rng(1).normal(size=(4, 4)) * [1, 10, 100, 0.1]
    features = tokens.features @ mixing_matrix + 50
    components = fit_pca(features)(features)
    expected = PCA().fit_transform(StandardScaler().fit_transform(features))
    signs = np.sign(components[0] * expected[0])
    np.testing.assert_allclose(components * signs, expected, atol=1e-8)


def test_compute_log_densities_equals_scipy(tokens):
    features, means, log_variances = np.split(tokens.features[:15], [9, 12])
    variances, log_weights = np.exp(log_variances), [0, -1, -2]
    expected = norm.logpdf(features[:, None], means, np.sqrt(variances)).sum(axis=-1) + log_weights
    log_densities = compute_log_densities(features, means, variances, log_weights)
    np.testing.assert_allclose(log_densities, expected)


def test_fit_class_models_gives_maximum_likelihood_for_many_tokens(tokens):
    features, classes, speakers = tokens
    gaussians, independent = fit_class_models(tokens, 3)
    for class_index, speaker in np.ndindex(3, 2):
        members = features[(classes == class_index) & (speakers == speaker)]
        np.testing.assert_allclose(gaussians.means[class_index, speaker], members.mean(axis=0))
        np.testing.assert_allclose(gaussians.variances[class_index, speaker], members.var(axis=0))
        expected_prior = len(members) / np.sum(speakers == speaker)
        assert gaussians.priors[class_index, speaker] == pytest.approx(expected_prior)
    np.testing.assert_allclose(independent.means[1, 0], features[classes == 1].mean(axis=0))
    np.testing.assert_allclose(independent.variances[1, 0], features[classes == 1].var(axis=0))


def test_fit_class_models_floors_variances_relative_to_pooled_variance(tokens):
    tokens.features[tokens.speakers == 0] = 0
    expected = 0.4 * tokens.features[tokens.classes == 1].var(axis=0)
    np.testing.assert_allclose(fit_class_models(tokens, 3).speakers.variances[1, 0], expected)


def test_fit_class_models_backs_off_for_class_that_speaker_lacks(tokens):
    tokens.speakers[tokens.classes == 2] = 1
    gaussians = fit_class_models(tokens, 3).speakers
    expected = tokens.features[tokens.classes == 2].mean(axis=0)
    np.testing.assert_allclose(gaussians.means[2, 0], expected)
    assert gaussians.priors[2, 0] > 0


def test_fit_class_models_is_finite_for_constant_feature_and_unseen_class(tokens):
    tokens.features[:, 0] = 150
    components = fit_pca(tokens.features)(tokens.features)
    for gaussians in fit_class_models(tokens._replace(features=components), 6):
        assert np.isfinite(gaussians.compute_log_likelihoods(components)).all()


def test_phone_classes_cover_all_61_timit_phones():
    assert len(CLASS_INDEX_BY_PHONE.keys() - {"sil"}) == 61
    indices = [CLASS_INDEX_BY_PHONE[phone] for phone in ("uw", "t", "dx", "ch", "hh", "tcl")]
    assert indices == list(range(len(PHONE_CLASSES)))
