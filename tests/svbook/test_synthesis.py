import numpy as np
import pytest

from svbook.synthesis import synthesise_from_mfccs, synthesise_from_pfs
from svlib import pfs
from svlib.features import (
    ENERGY_INDEX,
    PAPER_FRAMING,
    Warp,
    compute_energy,
    compute_frame_features,
    compute_power_spectrum,
    track_f0,
)


def test_synthesise_from_mfccs_reproduces_features(signal):
    features = compute_frame_features(signal)
    synthesised = synthesise_from_mfccs(features[:, :ENERGY_INDEX], features[:, ENERGY_INDEX])
    measured = compute_frame_features(synthesised)[:-1]
    for column in (0, 1, 2, ENERGY_INDEX):
        assert np.corrcoef(features[:, column], measured[:, column])[0, 1] > 0.9


def test_synthesise_from_mfccs_has_given_f0(signal):
    features = compute_frame_features(signal)
    f0 = track_f0(synthesise_from_mfccs(features[:, :ENERGY_INDEX], features[:, ENERGY_INDEX], 125))
    assert np.median(f0[f0 > 0]) == pytest.approx(125, rel=0.02)


def test_synthesise_from_pfs_reproduces_features(signal):
    features, energy = pfs(signal), compute_energy(compute_power_spectrum(signal, PAPER_FRAMING))
    measured = pfs(synthesise_from_pfs(features, energy, Warp()))[: len(features)]
    for column in range(5):
        assert np.corrcoef(features[:, column], measured[:, column])[0, 1] > 0.8
