"""The statistical subsystems of ``fusion``: projected GMM supervectors (chapter 16)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svlib.arrays import FloatArray
from svlib.corpora.corpus import Utterance
from svlib.features.front_ends import (
    NARROW_BAND,
    WIDE_BAND,
    FrontEnd,
    SpectralAnalysis,
    build_linear_cepstrum,
    build_mel_cepstrum,
)
from svlib.models.mixture import GaussianMixture
from svlib.models.storage import (
    NamedArrays,
    pack_matrix,
    pack_mixtures,
    unpack_matrix,
    unpack_mixtures,
)
from svlib.models.supervectors import (
    SupervectorProjection,
    compute_supervector,
    fit_supervector_projection,
)
from svlib.systems.subsystems import Subsystem
from svlib.systems.training_data import TrainingSet, extract_training_sets, fit_training_ubm

_NARROW_LINEAR = FrontEnd(cepstrum=build_linear_cepstrum(30, 44, NARROW_BAND), pitch=True)
_WIDE_MEL = FrontEnd(cepstrum=build_mel_cepstrum(40, 64, WIDE_BAND), pitch=True)
SUPERVECTOR_FRONT_ENDS = {  # name: the front end, and the components of its UBM
    "narrow mel": (FrontEnd(cepstrum=build_mel_cepstrum(24, 36, NARROW_BAND)), 32),
    "narrow linear": (_NARROW_LINEAR, 16),
    "narrow normalised": (replace(_NARROW_LINEAR, mean_normalisation=True), 32),
    "wide mel": (_WIDE_MEL, 8),
    "wide linear": (FrontEnd(cepstrum=build_linear_cepstrum(40, 64, WIDE_BAND)), 24),
    "wide normalised": (replace(_WIDE_MEL, mean_normalisation=True), 24),
}
_DIMENSION = 160
_COHORT_SIZE = 500


@dataclass(frozen=True)
class SupervectorSubsystem:
    """One front end, with its UBM and projection."""

    front_end: FrontEnd
    ubm: GaussianMixture
    projection: SupervectorProjection

    @property
    def min_bandwidth(self) -> float:
        """The bandwidth in Hz that the front end needs."""
        return self.front_end.min_bandwidth

    def extract_embedding(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the projected supervector of the speech frames."""
        return self.projection(compute_supervector(self.ubm, self.front_end(analysis)))

    def score_embeddings(
        self, tests: FloatArray, speakers: FloatArray, enrolment_counts: FloatArray
    ) -> FloatArray:
        """Return similarities, of shape (test_count, speaker_count)."""
        return self.projection.score_embeddings(tests, speakers)


def learn_supervector_subsystems(utterances: Sequence[Utterance]) -> NamedArrays:
    """Fit each subsystem on augmented excerpts. Narrow-band corpora give no wide-band one."""
    front_ends = {name: front_end for name, (front_end, _) in SUPERVECTOR_FRONT_ENDS.items()}
    arrays: dict[str, np.ndarray] = {}
    for name, training_set in extract_training_sets(utterances, front_ends).items():
        arrays |= _fit_subsystem(name, training_set)
    return arrays


def load_supervector_subsystems(arrays: NamedArrays) -> dict[str, Subsystem]:
    """Return the subsystems that ``arrays`` holds."""
    return {
        name: SupervectorSubsystem(
            front_end,
            unpack_mixtures(name, arrays)[0],
            SupervectorProjection(
                arrays[f"{name} mean"],
                unpack_matrix(f"{name} axes", arrays),
                unpack_matrix(f"{name} cohort", arrays),
            ),
        )
        for name, (front_end, _) in SUPERVECTOR_FRONT_ENDS.items()
        if f"{name} mean" in arrays or not front_end.is_wide
    }


def _fit_subsystem(name: str, training_set: TrainingSet) -> NamedArrays:
    _, component_count = SUPERVECTOR_FRONT_ENDS[name]
    ubm = fit_training_ubm(training_set.sequences, component_count)
    supervectors = np.array(
        [compute_supervector(ubm, each.astype(np.float32)) for each in training_set.sequences]
    )
    dimension = min(_DIMENSION, len(supervectors) // 2)
    projection = fit_supervector_projection(supervectors, training_set.labels, dimension)
    cohort = np.random.default_rng(0).permutation(projection.cohort)[:_COHORT_SIZE]
    return {
        **pack_mixtures(name, [ubm]),
        f"{name} mean": projection.mean,
        **pack_matrix(f"{name} axes", projection.axes),
        **pack_matrix(f"{name} cohort", cohort),
    }
