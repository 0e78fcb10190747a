"""The front end of the GMM and HMM baselines: MFCCs for each band (chapter 11)."""

from collections.abc import Sequence
from typing import NamedTuple

from svlib.arrays import BoolArray, FloatArray
from svlib.channel.line import STANDARD_LINE
from svlib.corpora.corpus import Utterance
from svlib.corpora.recording import Recording
from svlib.features.cepstra import MelCepstrum
from svlib.features.front_ends import FrontEnd, SpectralAnalysis

BANDS = ("wide", "narrow", "mismatched")
BASELINE_WIDE_BAND, TELEPHONE_BAND = (60.0, 7800.0), (300.0, 3400.0)  # Hz


class BandCepstra(NamedTuple):
    """Every frame of one recording."""

    cepstra: dict[str, FloatArray]  # for each of BANDS: (frame_count, coefficient_count)
    level: FloatArray  # dB
    is_speech: BoolArray
    is_wide: bool


def extract_band_cepstra(
    recording: Recording, wide_cepstrum: MelCepstrum, narrow_cepstrum: MelCepstrum
) -> BandCepstra:
    """Compute both cepstra. For mismatched trials, the narrow one is mean-normalised."""
    analysis = SpectralAnalysis(recording.signal())
    front_ends = {
        "wide": FrontEnd(cepstrum=wide_cepstrum),
        "narrow": FrontEnd(cepstrum=narrow_cepstrum),
        "mismatched": FrontEnd(cepstrum=narrow_cepstrum, mean_normalisation=True),
    }
    cepstra = {band: front_end.compute_cepstra(analysis) for band, front_end in front_ends.items()}
    return BandCepstra(cepstra, analysis.level, analysis.is_speech, analysis.is_wide)


def extract_training_cepstra(
    utterances: Sequence[Utterance], *cepstra: MelCepstrum
) -> dict[str, list[BandCepstra]]:
    """Return each band's training speech: over the simulated line for ``narrow``, else clean."""
    clean, telephone = (
        [extract_band_cepstra(Recording(utterance, line), *cepstra) for utterance in utterances]
        for line in (None, STANDARD_LINE)
    )
    return {"wide": clean, "narrow": telephone, "mismatched": clean}
