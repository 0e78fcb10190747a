"""Phone HMMs adapted to each speaker, after Lamel and Gauvain (chapter 11; thesis 3.3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.audio import SAMPLE_RATE
from svlib.corpora.corpus import Utterance
from svlib.corpora.phones import CLASS_INDEX_BY_PHONE, SILENCE_CLASS
from svlib.corpora.recording import Recording
from svlib.errors import check_range
from svlib.features.frames import STANDARD_FRAMING, append_deltas
from svlib.features.front_ends import build_mel_cepstrum
from svlib.models.gaussian import estimate_map_means
from svlib.models.hmm import STATES_PER_PHONE, PhoneLoop, assign_uniform_states, fit_phone_loop
from svlib.models.mixture import GaussianMixture, score_mixtures
from svlib.models.storage import NamedArrays, pack_mixtures, unpack_mixtures
from svlib.systems.background import BackgroundSystem
from svlib.systems.band_matching import BandMatchedSystem, BandModels
from svlib.systems.base import Groups
from svlib.systems.baseline_features import (
    BANDS,
    BASELINE_WIDE_BAND,
    TELEPHONE_BAND,
    BandCepstra,
    extract_band_cepstra,
    extract_training_cepstra,
)

_CEPSTRA = (
    build_mel_cepstrum(15, 40, BASELINE_WIDE_BAND),
    build_mel_cepstrum(15, 30, TELEPHONE_BAND),
)
_FOLDED_PHONES = {
    **{"ix": "ih", "ax": "ah", "ax-h": "ah", "axr": "er", "ux": "uw", "el": "l", "em": "m"},
    **{"en": "n", "nx": "n", "eng": "ng", "dx": "d", "q": "t", "hv": "hh"},
    **{phone: "sil" for phone, index in CLASS_INDEX_BY_PHONE.items() if index == SILENCE_CLASS},
}
HMM_PHONES = tuple(p for p in CLASS_INDEX_BY_PHONE if _FOLDED_PHONES.get(p, p) == p)  # 39 and sil

StateMixtures: TypeAlias = list[list[GaussianMixture]]  # for each state, each speaker's mixture


class DecodedFrames(NamedTuple):
    """The speech frames of one recording in each band, and the state of each frame."""

    frames: dict[str, FloatArray]
    states: dict[str, IntArray]
    is_wide: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class HmmSystem(
    BandMatchedSystem[DecodedFrames, StateMixtures],
    BackgroundSystem[DecodedFrames, BandModels[StateMixtures]],
):
    """A speaker-independent phone loop decodes the speech, and each state's means are adapted.

    Parameters
    ----------
    components : Gaussians in each state; another value needs ``fit_background``
    relevance : the number of frames that each background mean counts as
    """

    name = "hmm"
    training_settings = ("components",)
    requires_training_labels = True
    components: int = 2
    relevance: float = 8.0

    def __post_init__(self) -> None:
        check_range("components", self.components, 1, 256, integer=True)
        check_range("relevance", self.relevance, 0.01, 1e6)

    @cached_property
    def phone_loops(self) -> dict[str, PhoneLoop]:
        """The speaker-independent model of each band."""
        transitions, arrays = self.background["transitions"].astype(float), self.background.arrays
        return {band: PhoneLoop(unpack_mixtures(band, arrays), transitions) for band in BANDS}

    def features(self, recording: Recording) -> DecodedFrames:
        """Decode the recording in every band."""
        cepstra = extract_band_cepstra(recording, *_CEPSTRA)
        frames, states = {}, {}
        for band, phone_loop in self.phone_loops.items():
            observations = _build_observations(cepstra, band)
            frames[band] = observations[cepstra.is_speech]
            states[band] = phone_loop.decode_states(observations)[cepstra.is_speech]
        return DecodedFrames(frames, states, cepstra.is_wide)

    def fit_band(self, speakers: Groups[DecodedFrames], band: str) -> StateMixtures:
        """Adapt each state's means to each speaker by MAP estimation."""
        models = []
        priors = self.phone_loops[band].mixtures
        for prior, (frames, owners) in zip(priors, _group_by_state(speakers, band), strict=True):
            is_owner = owners == np.arange(len(speakers))[:, np.newaxis]
            # (speaker_count, component_count, frame_count)
            responsibilities = is_owner[:, np.newaxis] * prior.compute_responsibilities(frames).T
            occupancies = responsibilities.sum(axis=2)
            sums = responsibilities.reshape(occupancies.size, -1) @ frames
            sums = sums.reshape(len(speakers), *prior.means.shape)
            means = estimate_map_means(sums, occupancies, prior.means, self.relevance)
            models.append([replace(prior, means=speaker_means) for speaker_means in means])
        return models

    def score_band(
        self, models: StateMixtures, tests: Groups[DecodedFrames], band: str
    ) -> FloatArray:
        """Return the log-likelihood ratio per frame against the background, on the decoded path."""
        totals, frame_counts = np.zeros((len(tests), len(models[0]))), np.zeros(len(tests))
        priors = self.phone_loops[band].mixtures
        states = zip(models, priors, _group_by_state(tests, band), strict=True)
        for adapted, prior, (frames, owners) in states:
            if len(frames):
                rows, starts, counts = np.unique(owners, return_index=True, return_counts=True)
                background_scores = prior.compute_log_likelihoods(frames)[:, np.newaxis]
                ratios = score_mixtures(adapted, frames) - background_scores
                totals[rows] += np.add.reduceat(ratios, starts, dtype=float)
                frame_counts[rows] += counts
        return totals / frame_counts[:, np.newaxis]

    def learn(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Train each band's phone loop on labelled phones, cut into equal thirds."""
        cepstra_by_band, paths = extract_training_cepstra(utterances, *_CEPSTRA), []
        for utterance, cepstra in zip(utterances, cepstra_by_band["wide"], strict=True):
            labels = Recording(utterance).labels()
            phones = np.array([HMM_PHONES.index(_FOLDED_PHONES.get(p, p)) for p in labels.phones])
            start_frames = np.round(labels.starts * SAMPLE_RATE / STANDARD_FRAMING.hop).astype(int)
            paths.append(assign_uniform_states(phones, start_frames, len(cepstra.level)))
        arrays: dict[str, np.ndarray] = {}
        for band, recordings in cepstra_by_band.items():
            frames = np.concatenate([_build_observations(each, band) for each in recordings])
            loop = fit_phone_loop(frames, np.concatenate(paths), len(HMM_PHONES), self.components)
            arrays |= pack_mixtures(band, loop.mixtures, np.float16)
            arrays["transitions"] = loop.transitions.astype(np.float16)  # the same in every band
        return arrays


def _build_observations(recording: BandCepstra, band: str) -> FloatArray:
    """Return 15 MFCCs with their deltas, then relative energy with its deltas and double deltas."""
    energy_columns = append_deltas(recording.level[:, np.newaxis], 2)
    return np.hstack([append_deltas(recording.cepstra[band]), energy_columns])


def _group_by_state(groups: Groups[DecodedFrames], band: str) -> list[tuple[FloatArray, IntArray]]:
    """Return, for each state, its frames and the index of the group that each came from."""
    rows = [
        (
            recording.frames[band],
            recording.states[band],
            np.full(len(recording.states[band]), index),
        )
        for index, group in enumerate(groups)
        for recording in group
    ]
    frames, states, owners = map(np.concatenate, zip(*rows, strict=True))
    order = np.argsort(states, kind="stable")
    boundaries = states[order].searchsorted(np.arange(1, len(HMM_PHONES) * STATES_PER_PHONE))
    return [(frames[indices], owners[indices]) for indices in np.split(order, boundaries)]
