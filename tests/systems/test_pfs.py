import numpy as np
import pytest
from scipy.stats import zscore

from svlib import SvlibError, evaluate, pfs
from svlib.features import PAPER_FRAMING, compute_power_spectrum
from svlib.systems import MfccBaselineSystem, ParameterizedSystem, make_system, select_paper_frames


@pytest.mark.parametrize("system", ["pfs", MfccBaselineSystem()], ids=["pfs", "mfcc"])
def test_paper_systems_identify_clean_sample(sample, system):
    evaluation = evaluate(sample, system=system)
    assert evaluation.identification.value >= 15 / 16
    assert evaluation.eer.value < 0.02


def test_features_are_selected_frames_of_pfs(recording, signal):
    is_selected = select_paper_frames(compute_power_spectrum(signal, PAPER_FRAMING))
    features = make_system("pfs", alpha=3.0, beta=2.5).features(recording)
    np.testing.assert_allclose(features, pfs(signal, alpha=3, beta=2.5)[is_selected], atol=1e-3)
    assert 0.6 < is_selected.mean() < 0.71
    assert MfccBaselineSystem().features(recording).shape == features.shape


def test_select_paper_frames_ignores_digital_silence(signal):
    original_count, padded_count = (
        select_paper_frames(compute_power_spectrum(samples, PAPER_FRAMING)).sum()
        for samples in (signal, np.pad(signal, 160_000))
    )
    assert abs(original_count - padded_count) <= 2


def test_score_standardises_log_likelihoods_within_each_test():
    rng, system = np.random.default_rng(0), ParameterizedSystem(components=2)
    models = system.enrol([[rng.normal(mean, size=(50, 3))] for mean in range(4)])
    tests = [[rng.normal(size=(length, 3)), rng.normal(size=(2, 3))] for length in range(1, 40)]
    log_likelihoods = [
        [model.compute_log_likelihoods(np.vstack(test)).mean() for model in models]
        for test in tests
    ]
    np.testing.assert_allclose(system.score(models, tests), zscore(log_likelihoods, axis=1))
    np.testing.assert_array_equal(system.score([models[0]] * 2, tests), 0)


def test_make_system_rejects_invalid_beta():
    with pytest.raises(SvlibError, match="beta must be a number in"):
        make_system("pfs", beta=0.0)
