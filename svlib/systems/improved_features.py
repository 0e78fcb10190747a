"""The improved segment system's front end: one recording in several bands (chapter 12)."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.cache import cached
from svlib.channel.line import Line, telephone
from svlib.corpora.phones import CLASS_INDEX_BY_PHONE
from svlib.corpora.recording import Recording
from svlib.features.cepstra import MelCepstrum, compute_cepstra_and_energy
from svlib.features.front_ends import SpectralAnalysis, build_mel_cepstrum
from svlib.features.thesis import F0_INDEX
from svlib.segmentation.network import compute_segment_features, compute_segment_means
from svlib.segmentation.sentence import Sentence

PHONE_INDICES = {phone: index for index, phone in enumerate(CLASS_INDEX_BY_PHONE)}
WIDE_CEPSTRUM = build_mel_cepstrum(40, 64, (60, 7800))
NARROW_CEPSTRUM = build_mel_cepstrum(22, 40, (120, 3700))
_ENERGY_COLUMN, _F0_COLUMN = -2, -1  # after the MFCCs
_ALIGNMENT_COLUMNS = [*range(12), _ENERGY_COLUMN]  # enough to distinguish phones
_DELTA_COLUMNS = [*range(6), _ENERGY_COLUMN, _F0_COLUMN]


@dataclass(frozen=True)
class MeasuredSentence(Sentence):
    """A sentence whose frames hold MFCCs, energy and F0, with its labelled phones measured."""

    phone_indices: IntArray
    tokens: FloatArray  # (phone_count, dimension)

    @property
    def alignment_frames(self) -> FloatArray:
        """The columns that the phone aligner uses, of shape (frame_count, 13)."""
        return self.frames[:, _ALIGNMENT_COLUMNS]

    def sample_alignment_frames(self) -> FloatArray:
        """Return the frames at 1/6, 3/6 and 5/6 of each labelled phone: (phone_count, 3, 13)."""
        positions = self.spans @ np.array([[5, 3, 1], [1, 3, 5]]) // 6
        return self.frames.take(positions, axis=0, mode="clip")[..., _ALIGNMENT_COLUMNS]


class BandSentences(NamedTuple):
    """One recording. In each band it has one version, or one for each simulated line."""

    versions: dict[str, list[list[MeasuredSentence]]]
    is_wide: bool


@cached
def detect_wide_band(recording: Recording) -> bool:
    """Return whether the recording extends above the telephone band."""
    return SpectralAnalysis(recording.signal()).is_wide


@cached
def _extract_cepstra(recording: Recording, cepstrum: MelCepstrum, line: Line | None) -> FloatArray:
    signal = recording.signal()
    if line is not None:  # seeds from 2^32 up, which no experiment's own line draws
        signal = telephone(signal, seed=2**32 + zlib.crc32(signal.tobytes()), line=line)
    return compute_cepstra_and_energy(signal, cepstrum)


def extract_frames(
    recording: Recording,
    sentences: list[Sentence],
    cepstrum: MelCepstrum | None,
    line: Line | None,
    normalise: str,
) -> list[FloatArray]:
    """Return each sentence's frames: MFCCs, then energy, then F0.

    Parameters
    ----------
    cepstrum : replaces the thesis's MFCCs, and selects log F0
    line : crossed before ``cepstrum`` is measured; F0 and the landmarks do not change
    normalise : ``"level"`` subtracts the speech level, and ``"mean"`` the mean MFCCs too
    """
    frames = np.concatenate([sentence.frames for sentence in sentences])
    if cepstrum is not None:
        cepstra = _extract_cepstra(recording, cepstrum, line)
        cepstra = cepstra.take(np.arange(len(frames)), axis=0, mode="clip")
        frames = np.column_stack([cepstra, np.log(frames[:, F0_INDEX])])
    if normalise != "none":
        energy = frames[:, _ENERGY_COLUMN]
        energy -= np.median(energy[energy > energy.max() - 15])
        if normalise == "mean":
            frames[:, :_ENERGY_COLUMN] -= frames[energy > -25, :_ENERGY_COLUMN].mean(axis=0)
    boundaries = np.cumsum([len(sentence.frames) for sentence in sentences[:-1]], dtype=int)
    return np.split(frames, boundaries)


def measure_segments(
    frames: FloatArray, spans: IntArray, part: tuple[float, float], with_deltas: bool
) -> FloatArray:
    """Return the mean over ``part`` of each span, its log duration, and optionally its deltas.

    A delta is the mean of the span's second half minus that of its first.
    """

    def select_part(start: float, end: float) -> IntArray:
        lengths = spans[:, 1] - spans[:, 0]
        offsets = np.column_stack([np.floor(start * lengths), np.ceil(end * lengths)])
        return spans[:, :1] + offsets.astype(int)

    features = compute_segment_features(frames, spans)
    if part != (0, 1):
        features[:, : frames.shape[1]] = compute_segment_means(frames, select_part(*part))
    if not with_deltas:
        return features
    halves = np.concatenate([select_part(0, 0.5), select_part(0.5, 1)])
    first_means, second_means = np.split(
        compute_segment_means(frames[:, _DELTA_COLUMNS], halves), 2
    )
    return np.hstack([features, second_means - first_means])
