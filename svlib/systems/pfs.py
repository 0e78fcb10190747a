"""The paper's system, and its matched baseline with MFCCs (chapters 9 and 10)."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.cache import cached
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError, check_choice, check_range
from svlib.features.cepstra import MelCepstrum
from svlib.features.frames import compute_energy, compute_power_spectrum, to_decibels
from svlib.features.parameterized import (
    PAPER_FRAMING,
    PFS_COEFFICIENT_COUNT,
    Warp,
    build_pfs_matrix,
)
from svlib.models.gaussian import MIN_VARIANCE
from svlib.models.mixture import (
    GaussianMixture,
    check_mixture_settings,
    compute_mean_log_likelihoods,
    fit_mixture,
)
from svlib.systems.base import ADVANCED, Groups, System

SILENCE_DB = 60  # below the loudest frame
DROPPED_FRACTION = 0.3  # of the frames above silence, quietest first
_BATCH_SIZE = 100  # recordings per cache entry in a sweep


def select_paper_frames(power: FloatArray, dropped_fraction: float = DROPPED_FRACTION) -> BoolArray:
    """Mark the rows of (frame_count, bin_count) power that the paper's system keeps."""
    energy = compute_energy(power)
    return energy >= np.quantile(energy[energy > energy.max() - SILENCE_DB], dropped_fraction)


@cached
def extract_paper_spectra(
    recording: Recording, dropped_fraction: float = DROPPED_FRACTION
) -> FloatArray:
    """Return the power spectra of the kept frames, which every warp shares."""
    return _compute_spectra(recording, dropped_fraction)


@cached
def _extract_batch(recordings: Sequence[Recording], dropped_fraction: float) -> list[FloatArray]:
    return [_compute_spectra(recording, dropped_fraction) for recording in recordings]


def _compute_spectra(recording: Recording, dropped_fraction: float) -> FloatArray:
    power = compute_power_spectrum(recording.signal(), PAPER_FRAMING)
    return power[select_paper_frames(power, dropped_fraction)]


@dataclass(frozen=True, kw_only=True, repr=False)
class SpeakerMixtureSystem(System[FloatArray, list[GaussianMixture]]):
    """One mixture for each speaker, fitted to that speaker's frames alone.

    Parameters
    ----------
    components, em_iterations, seed : of each mixture
    floor : minimum variance, as a fraction of the speaker's own
    dropped_fraction : of each recording's frames, quietest first
    mean_normalisation : whether each recording's mean is subtracted from its features
    compiled_kmeans : whether k-means runs as compiled loops, which are faster and round differently
    """

    has_independent_scores = False
    has_fixed_band = True
    components: int = 32
    em_iterations: int = 0
    floor: float = 0.3
    seed: int = 0
    dropped_fraction: float = field(default=DROPPED_FRACTION, metadata=ADVANCED)
    mean_normalisation: bool = field(default=False, metadata=ADVANCED)
    compiled_kmeans: bool = field(default=False, metadata=ADVANCED)

    def __post_init__(self) -> None:
        check_mixture_settings(self.components, self.em_iterations, self.floor)
        check_range("seed", self.seed, 0, 2**32, integer=True)
        check_range("dropped_fraction", self.dropped_fraction, 0, 0.95)
        for name in ("mean_normalisation", "compiled_kmeans"):
            check_choice(name, getattr(self, name), (True, False))
        if self.compiled_kmeans and self.em_iterations:
            raise SvlibError(f"compiled_kmeans needs em_iterations=0, got {self.em_iterations}.")

    @abstractmethod
    def compute_cepstra(self, power: FloatArray) -> FloatArray:
        """Map (frame_count, bin_count) power spectra to (frame_count, dimension) features."""

    def features(self, recording: Recording) -> FloatArray:
        """Return the features of the kept frames, of shape (frame_count, dimension)."""
        return self._transform(extract_paper_spectra(recording, self.dropped_fraction))

    def extract_batched_features(self, recordings: Sequence[Recording]) -> list[FloatArray]:
        """Return :meth:`features` of many recordings, whose spectra are cached in batches."""
        starts = range(0, len(recordings), _BATCH_SIZE)
        batches = (recordings[start : start + _BATCH_SIZE] for start in starts)
        return [
            self._transform(power)
            for batch in batches
            for power in _extract_batch(batch, self.dropped_fraction)
        ]

    def _transform(self, power: FloatArray) -> FloatArray:
        cepstra = self.compute_cepstra(power)
        return cepstra - cepstra.mean(axis=0) if self.mean_normalisation else cepstra

    def enrol(self, speakers: Groups[FloatArray]) -> list[GaussianMixture]:
        """Fit each speaker's mixture."""
        fit: Callable[..., GaussianMixture] = partial(fit_mixture, em_iterations=self.em_iterations)
        if self.compiled_kmeans:
            from svlib.models.compiled_kmeans import fit_cluster_mixture  # numba is slow to import

            fit = fit_cluster_mixture
        return [
            fit(np.concatenate(group), self.components, seed=self.seed, variance_floor=self.floor)
            for group in speakers
        ]

    def score(self, models: list[GaussianMixture], tests: Groups[FloatArray]) -> FloatArray:
        """Return mean log-likelihoods, standardised within each test so one threshold suits all."""
        scores = compute_mean_log_likelihoods(models, [np.concatenate(test) for test in tests])
        scores -= scores.mean(axis=1, keepdims=True)
        return scores / np.maximum(scores.std(axis=1, keepdims=True), MIN_VARIANCE)


@dataclass(frozen=True, kw_only=True, repr=False)
class ParameterizedSystem(SpeakerMixtureSystem):
    """Parameterized features under 32 Gaussians fitted to k-means clusters."""

    name = "pfs"
    alpha: float = 4
    beta: float = 1.7

    def __post_init__(self) -> None:
        super().__post_init__()
        Warp(self.alpha, self.beta)  # validates both

    def compute_cepstra(self, power: FloatArray) -> FloatArray:
        """Return the parameterized features, of shape (frame_count, 30)."""
        return to_decibels(power) @ build_pfs_matrix(Warp(self.alpha, self.beta))


@dataclass(frozen=True, kw_only=True, repr=False)
class MfccBaselineSystem(SpeakerMixtureSystem):
    """The same frames, models and number of coefficients, with MFCCs as the features."""

    name = "mfcc"
    coefficients: int = PFS_COEFFICIENT_COUNT
    log_first: bool = False
    band: tuple[float, float] = MelCepstrum.band

    def compute_cepstra(self, power: FloatArray) -> FloatArray:
        """Return the MFCCs, of shape (frame_count, coefficients)."""
        cepstrum = MelCepstrum(
            coefficients=self.coefficients, band=self.band, log_first=self.log_first
        )
        return cepstrum(power)
