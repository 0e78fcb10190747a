"""Gaussian mixture speaker models, after Reynolds (chapter 11; thesis section 3.3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from svlib.arrays import FloatArray
from svlib.corpora.corpus import Utterance
from svlib.corpora.recording import Recording
from svlib.features.front_ends import build_mel_cepstrum
from svlib.models.mixture import (
    GaussianMixture,
    check_mixture_settings,
    compute_mean_log_likelihoods,
    fit_mixture,
)
from svlib.models.storage import NamedArrays, pack_mixtures, unpack_mixtures
from svlib.systems.background import BackgroundSystem
from svlib.systems.band_matching import BandMatchedSystem, BandModels
from svlib.systems.base import Groups
from svlib.systems.baseline_features import (
    BASELINE_WIDE_BAND,
    TELEPHONE_BAND,
    BandCepstra,
    extract_band_cepstra,
    extract_training_cepstra,
)

_CEPSTRA = (
    build_mel_cepstrum(30, 48, BASELINE_WIDE_BAND),
    build_mel_cepstrum(20, 30, TELEPHONE_BAND),
)
_MAX_BACKGROUND_MODELS = 80  # keeps the shipped file small
_MIN_FRAME_COUNT = 1500  # a background speaker with fewer shares a model with the next


@dataclass(frozen=True, kw_only=True, repr=False)
class GmmSystem(
    BandMatchedSystem[BandCepstra, list[GaussianMixture]],
    BackgroundSystem[BandCepstra, BandModels[list[GaussianMixture]]],
):
    """A mixture for each speaker by EM, and a likelihood ratio against background speakers.

    Parameters
    ----------
    components, em_iterations : of each mixture
    floor : minimum variance, as a fraction of the speaker's own
    """

    name = "gmm"
    components: int = 32
    em_iterations: int = 5
    floor: float = 0.3

    def __post_init__(self) -> None:
        check_mixture_settings(self.components, self.em_iterations, self.floor)

    def features(self, recording: Recording) -> BandCepstra:
        """Return the recording's MFCCs in every band."""
        return extract_band_cepstra(recording, *_CEPSTRA)

    def fit_band(self, speakers: Groups[BandCepstra], band: str) -> list[GaussianMixture]:
        """Fit each speaker's mixture to that speaker's frames alone."""
        return [
            fit_mixture(
                _join_speech_frames(recordings, band),
                self.components,
                em_iterations=self.em_iterations,
                variance_floor=self.floor,
            )
            for recordings in speakers
        ]

    def score_band(
        self, models: list[GaussianMixture], tests: Groups[BandCepstra], band: str
    ) -> FloatArray:
        """Return each speaker's log-likelihood per frame, minus that of the background speakers."""
        sequences = [_join_speech_frames(test, band) for test in tests]
        cohort = unpack_mixtures(band, self.background.arrays)
        cohort_scores = compute_mean_log_likelihoods(cohort, sequences)
        background_scores = np.logaddexp.reduce(cohort_scores, axis=1) - np.log(len(cohort))
        return compute_mean_log_likelihoods(models, sequences) - background_scores[:, np.newaxis]

    def learn(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Enrol the background speakers like any others."""
        cepstra_by_band = extract_training_cepstra(utterances, *_CEPSTRA)
        groups: list[list[int]] = []
        frame_count = _MIN_FRAME_COUNT
        for _, indices in groupby(range(len(utterances)), lambda i: utterances[i].speaker):
            if frame_count >= _MIN_FRAME_COUNT:
                groups.append([])
            groups[-1] += indices
            frame_count = sum(cepstra_by_band["wide"][i].is_speech.sum() for i in groups[-1])
        positions = np.linspace(0, len(groups) - 1, _MAX_BACKGROUND_MODELS)
        groups = [groups[i] for i in np.unique(positions.round().astype(int))]
        arrays: dict[str, np.ndarray] = {}
        for band, cepstra in cepstra_by_band.items():
            mixtures = self.fit_band([[cepstra[i] for i in group] for group in groups], band)
            arrays |= pack_mixtures(band, mixtures, np.float16)
        return arrays


def _join_speech_frames(recordings: Sequence[BandCepstra], band: str) -> FloatArray:
    return np.concatenate([each.cepstra[band][each.is_speech] for each in recordings])
