from dataclasses import dataclass

import numpy as np
import pytest

import svlib
from svlib.corpora import Recording, compute_speaker_marks
from svlib.experiments import build_experiment
from svlib.features import SpectralAnalysis
from svlib.models import Quality
from svlib.systems import (
    BACKGROUND_DIRECTORY,
    CalibratedSystem,
    CalibrationTrials,
    Embeddings,
    calibrate_trials,
    embed_signal,
    make_system,
    pool_embeddings,
    split_speakers,
)


@dataclass(frozen=True)
class MeanSpectrum:
    min_bandwidth: float = 0

    def extract_embedding(self, analysis):
        levels = np.log(analysis.power[analysis.is_speech, 4:110]).mean(axis=0)
        return levels - levels.mean()

    def score_embeddings(self, tests, speakers, enrolment_counts):
        return -np.linalg.norm(tests[:, np.newaxis] - speakers, axis=-1)


@dataclass(frozen=True, kw_only=True, repr=False)
class SpeakerListingSystem(CalibratedSystem):
    def learn_subsystems(self, utterances):
        return {"speakers": np.unique([utterance.speaker for utterance in utterances])}

    def load_subsystems(self, arrays):
        return {"spectrum": MeanSpectrum()}


def build_row(vector, duration, bandwidth):
    quality = Quality(np.array([duration]), np.array([bandwidth]), np.array([30.0]))
    return Embeddings({"a": np.array([vector], float)}, np.ones(1), quality)


def test_pool_embeddings_weights_by_duration():
    short, long = build_row([4, 0], 1, 4000), build_row([0, 4], 3, 8000)
    pooled = pool_embeddings([[short, long], [short]])
    np.testing.assert_allclose(pooled.vectors["a"], [[1, 3], [4, 0]], atol=1e-4)
    np.testing.assert_allclose(pooled.quality, [[4, 1], [7000, 4000], [30, 30]], rtol=1e-5)
    assert pooled.counts.tolist() == [2, 1]


def test_embed_signal_covers_all_of_a_long_signal(signal):
    subsystems = {"spectrum": MeanSpectrum()}
    once = embed_signal(signal, subsystems)
    late = embed_signal(np.concatenate([np.zeros(16_000 * 70, np.float32), signal]), subsystems)
    assert late.quality.duration == pytest.approx(once.quality.duration, abs=0.15)
    np.testing.assert_allclose(late.vectors["spectrum"], once.vectors["spectrum"], atol=0.15)


def test_learn_calibrates_on_speakers_that_training_never_sees(sample, monkeypatch):
    corpus, calibration_speakers = sample.only(sample.speakers[:6]), set()
    load_signal = Recording.signal

    def record_speaker(recording):
        calibration_speakers.add(recording.utterance.speaker)
        return load_signal(recording)

    monkeypatch.setattr(Recording, "signal", record_speaker)
    training_speakers = set(SpeakerListingSystem().fit_background(corpus).background["speakers"])
    assert len(calibration_speakers) == 3
    assert training_speakers == set(corpus.speakers) - calibration_speakers


def test_split_speakers_never_calibrates_on_pretrained_speakers(sample):
    unseen = set(sample.speakers[:4])
    marks = compute_speaker_marks(each for each in sample.utterances if each.speaker not in unseen)
    training, calibration = split_speakers(sample.utterances, marks)
    assert {group[0].speaker for group in calibration} == unseen
    assert {each.speaker for each in training} == set(sample.speakers) - unseen
    with pytest.raises(svlib.SvlibError, match="6 speakers"):
        split_speakers(sample.only(sample.speakers[:5]).utterances)


@pytest.mark.parametrize(
    ("shift", "expected_rates"),
    [
        pytest.param(0, (0.01, 0.01), id="equal_conditions"),
        pytest.param(1, (0.0014, 0.01), id="worst"),
    ],
)
def test_calibrate_trials_meets_the_false_accept_target(shift, expected_rates):
    rng, count = np.random.default_rng(0), 100_000
    is_target, conditions = rng.random(count) < 0.2, (rng.random(count) < 0.1).astype(int)
    scores = (rng.normal(size=count) + 3 * is_target + shift * conditions)[:, np.newaxis]
    ones = np.ones((count, 1))
    trials = CalibrationTrials(scores, ones > 0, ones, is_target, conditions, ones[:, 0])
    calibration, threshold = calibrate_trials(trials)
    is_accepted = calibration.compute_evidence(scores)[:, 0] >= threshold
    rates = is_accepted[~is_target].mean(), is_accepted[~is_target & (conditions == 1)].mean()
    assert rates == pytest.approx(expected_rates, abs=0.002)


def test_fusion_default_threshold_on_the_sample(sample):
    """One unseen microphone raises all scores, so far more than 1% of impostors are accepted."""
    system = make_system("fusion")
    trials = build_experiment(sample, protocol="rotate").limit_recordings(4, 1).run(system).trials
    assert svlib.equal_error_rate(trials.targets, trials.impostors) < 0.03
    assert np.mean(trials.impostors >= system.get_threshold()) < 0.08
    assert np.mean(trials.targets < system.get_threshold()) < 0.03


def test_wide_subsystems_give_no_evidence_about_narrow_speech(signal):
    system = make_system("fusion")
    wide_names = [
        name for name, subsystem in system.subsystems.items() if subsystem.min_bandwidth > 4000
    ]
    clean = svlib.compare(signal, signal[8_000:]).evidence
    narrow = svlib.compare(signal, svlib.telephone(signal[8_000:])).evidence
    assert wide_names
    assert all(clean[name] > 0 and narrow[name] == 0 for name in wide_names)


def test_score_without_speech_is_zero(signal):
    system = make_system("fusion")
    tone = np.sin(0.3 * np.arange(32_000), dtype=np.float32)
    speaker, test = (embed_signal(each, system.subsystems) for each in (signal, tone))
    assert system.score(system.enrol([[speaker]]), [[test]]) == 0


def test_encoder_embeds_the_speech_frames_only(signal):
    subsystem = make_system("xvector").subsystems["encoder"]
    tone = 0.3 * np.sin(0.3 * np.arange(48_000), dtype=np.float32)
    plain, after_tone = (
        subsystem.extract_embedding(SpectralAnalysis(each))
        for each in (signal, np.append(tone, signal))
    )
    assert plain @ after_tone > 0.98


def test_shipped_parameters_stay_under_15_mb():
    assert sum(path.stat().st_size for path in BACKGROUND_DIRECTORY.iterdir()) < 15e6
