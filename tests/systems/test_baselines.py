"""The scores of gmm, hmm and ubm against direct computations with SciPy."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.special import logsumexp
from scipy.stats import norm

from svlib.channel import STANDARD_LINE
from svlib.corpora import Recording, Utterance
from svlib.models import map_adapt_means, unpack_mixtures
from svlib.systems import make_system


def compute_log_likelihoods(mixture, frames):
    log_densities = norm.logpdf(frames[:, None], mixture.means, np.sqrt(mixture.variances))
    return logsumexp(log_densities.sum(axis=-1) + np.log(mixture.weights), axis=1)


def score_frames(mixtures, frames):
    return np.array([compute_log_likelihoods(mixture, frames).mean() for mixture in mixtures])


@pytest.mark.parametrize(("band", "line"), [("wide", None), ("mismatched", STANDARD_LINE)])
def test_gmm_score_is_ratio_to_mean_background_likelihood(extract_groups, utterance, band, line):
    system = make_system("gmm")
    models = system.enrol(extract_groups(system)[0][:2])
    test = system.features(Recording(replace(utterance, time_range=(0, 1.5)), line))
    frames = test.cepstra[band][test.is_speech]
    background_scores = score_frames(unpack_mixtures(band, system.background.arrays), frames)
    background_score = logsumexp(background_scores, b=1 / len(background_scores))
    expected = score_frames(models.by_band[band], frames) - background_score
    np.testing.assert_allclose(system.score(models, [[test]])[0], expected, atol=1e-3)


def test_hmm_score_is_ratio_to_background_on_decoded_path(extract_groups):
    system = make_system("hmm")
    enrolment, tests = extract_groups(system)
    (speaker,), (test,) = enrolment[1][:1], tests[1][:1]
    ratios = []
    for state, prior in enumerate(system.phone_loops["wide"].mixtures):
        frames = test.frames["wide"][test.states["wide"] == state]
        enrolment_frames = speaker.frames["wide"][speaker.states["wide"] == state]
        adapted = map_adapt_means(prior, enrolment_frames, relevance_factor=system.relevance)
        ratios.extend(
            compute_log_likelihoods(adapted, frames) - compute_log_likelihoods(prior, frames)
        )
    scores = system.score(system.enrol([enrolment[0], [speaker]]), [tests[0], [test]])
    assert scores[1, 1] == pytest.approx(np.mean(ratios), abs=1e-3)


@pytest.mark.parametrize("normalised", [True, False])
def test_ubm_score_is_relative_to_cohort_or_ubm(extract_groups, utterance, normalised):
    system = make_system("ubm", normalised=normalised)
    models = system.enrol(extract_groups(system)[0][:2])
    test = system.features(Recording(utterance))
    test = test._replace(frames={band: frames[::10] for band, frames in test.frames.items()})
    frames = test.frames["wide"]
    expected = score_frames(models.by_band["wide"], frames)
    if normalised:
        cohort_scores = np.sort(score_frames(system.cohorts["wide"], frames))
        top_scores = cohort_scores[-round(len(cohort_scores) / 2) :]
        expected = (expected - top_scores.mean()) / top_scores.std()
    else:
        expected -= score_frames([system.ubms["wide"]], frames)
    np.testing.assert_allclose(system.score(models, [[test]])[0], expected, atol=5e-3)


@pytest.mark.parametrize(("name", "coefficient_count"), [("gmm", 20), ("hmm", 15), ("ubm", 24)])
def test_only_mismatched_band_subtracts_mean_cepstrum(recording, name, coefficient_count):
    features = make_system(name).features(recording)
    for band in ("wide", "narrow", "mismatched"):
        if name == "gmm":
            frames = features.cepstra[band][features.is_speech]
        else:
            frames = features.frames[band]
        mean_cepstrum = frames[:, :coefficient_count].mean(axis=0)
        assert np.allclose(mean_cepstrum, 0, atol=1e-3) == (band == "mismatched")


def test_band_matching_selects_band_for_each_trial(extract_groups):
    system = make_system("gmm")
    wide_enrolment, wide_tests = extract_groups(system)
    narrow_enrolment, narrow_tests = extract_groups(system, is_telephone=True)
    speakers, tests = [wide_enrolment[0], narrow_enrolment[1]], [wide_tests[0], narrow_tests[1]]
    scores = system.score(system.enrol(speakers), tests)
    for (test, speaker), band in np.ndenumerate([["wide", "mismatched"], ["mismatched", "narrow"]]):
        expected = system.score_band(
            system.fit_band([speakers[speaker]], band), [tests[test]], band
        )
        assert scores[test, speaker] == pytest.approx(expected.item(), abs=1e-3)


@pytest.mark.parametrize("name", ["gmm", "hmm", "network", "improved"])
def test_score_of_short_untranscribed_speech_is_finite_at_any_level(sample, tmp_path, name):
    system = make_system(name)
    first, second = (Recording(sample.utterances[index]).signal() for index in (0, 10))

    def extract_features(samples, line=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.wav"
        soundfile.write(path, samples, 16_000, "FLOAT")
        return [system.features(Recording(Utterance(path.stem, "speaker", path), line))]

    interrupted = np.concatenate([first[8000:12000], np.zeros(8000), first[12000:16000]])
    speakers = [extract_features(first[8000:24000]), extract_features(second[8000:9700])]
    tests = [
        extract_features(interrupted),
        extract_features(interrupted / 64),
        extract_features(second[9000:10700]),
        extract_features(interrupted, STANDARD_LINE),
    ]
    scores = system.score(system.enrol(speakers), tests)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores[0], scores[1], atol=0.02)
