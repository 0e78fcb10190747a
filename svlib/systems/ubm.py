"""A universal background model, speakers adapted from it, and normalised scores (chapter 13)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray
from svlib.cache import cached
from svlib.channel.line import STANDARD_LINE
from svlib.corpora.corpus import Utterance
from svlib.corpora.recording import Recording
from svlib.errors import check_choice, check_range
from svlib.features.front_ends import (
    NARROW_BAND,
    WIDE_BAND,
    FrontEnd,
    SpectralAnalysis,
    build_linear_cepstrum,
    build_mel_cepstrum,
)
from svlib.models.mixture import (
    MAX_COMPONENT_COUNT,
    GaussianMixture,
    compute_mean_log_likelihoods,
    fit_mixture,
    map_adapt_means,
)
from svlib.models.normalisation import apply_t_norm
from svlib.models.storage import (
    NamedArrays,
    pack_matrix,
    pack_mixtures,
    unpack_matrix,
    unpack_mixtures,
)
from svlib.parallel import MIN_PARALLEL_RECORDINGS, map_parallel
from svlib.systems.background import BackgroundSystem
from svlib.systems.band_matching import BandMatchedSystem, BandModels, select_widest
from svlib.systems.base import ADVANCED, Groups

# The average spectrum identifies a voice only if both sides of a trial came over the same channel.
UBM_FRONT_ENDS = {
    "wide": FrontEnd(cepstrum=build_linear_cepstrum(40, 64, WIDE_BAND)),
    "narrow": FrontEnd(cepstrum=build_linear_cepstrum(30, 44, NARROW_BAND)),
    "mismatched": FrontEnd(
        cepstrum=build_mel_cepstrum(24, 36, NARROW_BAND), mean_normalisation=True
    ),
}
_COHORT_SIZE = 100
_COHORT_RELEVANCE = 16.0


class BandFrames(NamedTuple):
    """The speech frames of one recording under each front end."""

    frames: dict[str, FloatArray]
    is_wide: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class UbmSystem(
    BandMatchedSystem[BandFrames, list[GaussianMixture]],
    BackgroundSystem[BandFrames, BandModels[list[GaussianMixture]]],
):
    """GMM-UBM.

    Parameters
    ----------
    normalised : apply adaptive T-norm; otherwise the score is the log-likelihood ratio per frame
    components : of the UBM; another value needs ``fit_background``
    relevance : the number of frames that each UBM mean counts as at enrolment
    """

    name = "ubm"
    training_settings = ("components",)
    normalised: bool = True
    components: int = field(default=64, metadata=ADVANCED)
    relevance: float = field(default=16.0, metadata=ADVANCED)

    def __post_init__(self) -> None:
        check_choice("normalised", self.normalised, (True, False))
        check_range("components", self.components, 1, MAX_COMPONENT_COUNT, integer=True)
        check_range("relevance", self.relevance, 0.01, 1e6)

    @cached_property
    def ubms(self) -> dict[str, GaussianMixture]:
        """The universal background model of each band."""
        return {band: unpack_mixtures(band, self.background.arrays)[0] for band in UBM_FRONT_ENDS}

    @cached_property
    def cohorts(self) -> dict[str, list[GaussianMixture]]:
        """The cohort speakers' models in each band."""
        cohorts = {}
        for band, ubm in self.ubms.items():
            shifts = unpack_matrix(f"{band} cohort", self.background.arrays) * ubm.variances**0.5
            cohorts[band] = [replace(ubm, means=ubm.means + shift) for shift in shifts]
        return cohorts

    def get_bands(self, wide_side_count: int) -> tuple[str, ...]:
        """Two telephone calls differ in channel too, so they also get mean-normalised scores."""
        bands = super().get_bands(wide_side_count)
        return (*bands, "mismatched") if wide_side_count == 0 else bands

    def features(self, recording: Recording) -> BandFrames:
        """Return the speech frames under each front end."""
        return _extract_frames(recording)

    def fit_band(self, speakers: Groups[BandFrames], band: str) -> list[GaussianMixture]:
        """Adapt the UBM's means to each speaker."""
        sequences = (_join_frames(recordings, band) for recordings in speakers)
        ubm = self.ubms[band]
        return [map_adapt_means(ubm, each, relevance_factor=self.relevance) for each in sequences]

    def score_band(
        self, models: list[GaussianMixture], tests: Groups[BandFrames], band: str
    ) -> FloatArray:
        """Return mean log-likelihoods, relative to the better half of the cohort or to the UBM."""
        sequences = [_join_frames(test, band) for test in tests]
        references = self.cohorts[band] if self.normalised else [self.ubms[band]]
        scores = compute_mean_log_likelihoods(models, sequences)
        reference_scores = compute_mean_log_likelihoods(references, sequences)
        if self.normalised:
            return apply_t_norm(scores, reference_scores, max(10, round(len(references) / 2)))
        return scores - reference_scores

    def learn(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Fit each band's UBM, and adapt a cohort from the speakers with the most recordings."""
        clean, telephone = (
            map_parallel(
                _extract_frames,
                [Recording(utterance, line) for utterance in utterances],
                "Features",
                min_item_count=MIN_PARALLEL_RECORDINGS,
            )
            for line in (None, STANDARD_LINE)
        )
        speakers = np.array([utterance.speaker for utterance in utterances])
        cohort_speakers = [name for name, _ in Counter(sorted(speakers)).most_common(_COHORT_SIZE)]
        training_sets = {"wide": clean, "narrow": telephone, "mismatched": clean + telephone}
        arrays: dict[str, np.ndarray] = {}
        for band, recordings in training_sets.items():
            frames = np.concatenate([recording.frames[band][::3] for recording in recordings])
            ubm = fit_mixture(frames, self.components, em_iterations=6)
            shifts = []
            for speaker in cohort_speakers:
                group = [recordings[index] for index in np.flatnonzero(speakers == speaker)]
                adapted = map_adapt_means(
                    ubm, _join_frames(group, band), relevance_factor=_COHORT_RELEVANCE
                )
                shifts.append((adapted.means - ubm.means) / np.sqrt(ubm.variances))
            arrays |= pack_mixtures(band, [ubm])
            arrays |= pack_matrix(f"{band} cohort", np.array(shifts), max_code=7)
        return arrays


@cached
def _extract_frames(recording: Recording) -> BandFrames:
    analysis = SpectralAnalysis(recording.signal())
    frames = {band: front_end(analysis) for band, front_end in UBM_FRONT_ENDS.items()}
    return BandFrames(frames, analysis.is_wide)


def _join_frames(recordings: Sequence[BandFrames], band: str) -> FloatArray:
    selected = select_widest(recordings) if band == "wide" else recordings
    return np.concatenate([recording.frames[band] for recording in selected])
