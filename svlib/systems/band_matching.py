"""The one rule that selects a frequency band to suit both sides of a trial (chapter 11)."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from svlib.arrays import BoolArray, FloatArray
from svlib.systems.base import Groups, Models, System


class HasBand(Protocol):
    """Features that know whether their recording extends above the telephone band."""

    @property
    def is_wide(self) -> bool: ...


BandFeatures = TypeVar("BandFeatures", bound=HasBand)


class BandModels(NamedTuple, Generic[Models]):
    """All speakers' models in each band that a test could require."""

    by_band: dict[str, Models]
    is_wide: BoolArray  # (speaker_count,)


def select_widest(group: Sequence[BandFeatures]) -> Sequence[BandFeatures]:
    """Return the wide-band recordings of ``group`` if they are at least half, and else them all."""
    wide_recordings = [recording for recording in group if recording.is_wide]
    return wide_recordings if 2 * len(wide_recordings) >= len(group) else group


def detect_wide_groups(groups: Groups[BandFeatures]) -> BoolArray:
    """Mark each speaker or test of which at least half the recordings are wide-band."""
    return np.array([all(each.is_wide for each in select_widest(group)) for group in groups])


@dataclass(frozen=True, kw_only=True, repr=False)
class BandMatchedSystem(System[BandFeatures, BandModels[Models]]):
    """A system with separate models for wide-band, narrow-band and mismatched trials."""

    def get_bands(self, wide_side_count: int) -> tuple[str, ...]:
        """Return the bands whose scores are averaged when 0, 1 or 2 sides of a trial are wide."""
        return (("narrow", "mismatched", "wide")[wide_side_count],)

    @abstractmethod
    def fit_band(self, speakers: Groups[BandFeatures], band: str) -> Models:
        """Fit all speakers' models in one band."""

    @abstractmethod
    def score_band(self, models: Models, tests: Groups[BandFeatures], band: str) -> FloatArray:
        """Return the scores in one band, of shape (test_count, speaker_count)."""

    def enrol(self, speakers: Groups[BandFeatures]) -> BandModels[Models]:
        """Fit the models that a wide-band test would need, and those for a narrow-band one."""
        is_wide = detect_wide_groups(speakers)
        wide_counts = np.add.outer([0, 1], is_wide)
        bands = {band for count in wide_counts.flat for band in self.get_bands(count)}
        return BandModels({band: self.fit_band(speakers, band) for band in sorted(bands)}, is_wide)

    def score(self, models: BandModels[Models], tests: Groups[BandFeatures]) -> FloatArray:
        """Score each trial in the bands that suit its two sides."""
        wide_counts = np.add.outer(detect_wide_groups(tests), models.is_wide, dtype=int)
        scores = np.zeros(wide_counts.shape)
        bands_by_count = [self.get_bands(count) for count in range(3)]
        for band, band_models in models.by_band.items():
            weight_by_count = [(band in bands) / len(bands) for bands in bands_by_count]
            weights = np.take(weight_by_count, wide_counts)
            if rows := np.flatnonzero(weights.any(axis=1)).tolist():
                band_scores = self.score_band(band_models, [tests[row] for row in rows], band)
                scores[rows] += weights[rows] * band_scores
        return scores
