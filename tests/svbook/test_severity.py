from dataclasses import replace

import numpy as np
import pytest

from svbook.analysis import build_impaired_line
from svbook.tables.severity import compute_paper_table
from svlib import SvlibError
from svlib.channel import Line, apply_codec, telephone
from svlib.experiments import build_experiment
from svlib.systems import MfccBaselineSystem, ParameterizedSystem


def test_build_impaired_line_hand_worked():
    assert build_impaired_line("response", 0.5) == Line(response_db=5)
    assert build_impaired_line("combined", 1) == Line(snr_db=-5, response_db=8, overdrive_db=60)


def test_line_repr_lists_optional_stages_in_use():
    standard = "narrow=True, distortion=True, response_db=2.0, band=(300, 3400), snr_db=25.0"
    assert repr(Line()) == f"Line({standard}, mu_law=True)"
    assert repr(Line(codec="g726")) == f"Line({standard}, mu_law=True, codec='g726')"


@pytest.mark.parametrize("settings", [{"codec": "gsm"}, {"overdrive_db": 9, "distortion": False}])
def test_line_invalid_optional_stage(settings):
    with pytest.raises(SvlibError, match=next(iter(settings))):
        Line(**settings)


def test_telephone_codec_follows_the_other_stages(recording):
    plain = telephone(recording.signal())
    coded, expected = (
        telephone(recording.signal(), line=Line(codec="g726")),
        apply_codec(plain, "g726"),
    )
    assert np.std(coded - expected) < 0.5 * np.std(coded - plain)


def test_telephone_overdrive_hand_computed(recording):
    line = Line(narrow=False, response_db=None, band=None, snr_db=None, mu_law=False)
    signal = recording.signal()
    gain = 10 ** (np.random.default_rng(5).spawn(3)[2].uniform(0, 30) / 20)
    driven = 0.7 * gain * signal / np.abs(signal).max()
    received = telephone(signal, seed=5, line=replace(line, overdrive_db=30))
    np.testing.assert_allclose(received, np.tanh(2 * driven + 0.3 * driven**2) / 2, atol=1e-5)


@pytest.mark.parametrize("system", [ParameterizedSystem(), MfccBaselineSystem()], ids=str)
def test_mean_normalisation_subtracts_each_recordings_mean(recording, system):
    features, normalised = system.features(recording), replace(system, mean_normalisation=True)
    np.testing.assert_allclose(normalised.features(recording), features - features.mean(axis=0))
    batched = normalised.extract_batched_features([recording])
    np.testing.assert_array_equal(batched[0], normalised.features(recording))


def test_compute_paper_table_own_corpus():
    cells = compute_paper_table("sample", 5.0, "first")
    experiment = build_experiment("sample", protocol="rotate")
    scores = experiment.run(ParameterizedSystem(beta=5.0)).trials.scores[:16]
    expected = np.where(scores.argmax(axis=1) == np.arange(16), ".", "x")
    assert cells[["fold", "channel", "marks"]].values.tolist() == [
        ["0,1", "clean", "".join(expected)]
    ]
