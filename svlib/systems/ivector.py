"""I-vectors, scored by PLDA (chapter 14)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svlib.arrays import FloatArray
from svlib.corpora.corpus import Utterance
from svlib.errors import SvlibError, check_range
from svlib.features.front_ends import (
    NARROW_BAND,
    WIDE_BAND,
    FrontEnd,
    SpectralAnalysis,
    build_mel_cepstrum,
)
from svlib.models.ivector import TotalVariability, compute_statistics, fit_total_variability
from svlib.models.lda import fit_lda, normalise_length
from svlib.models.mixture import MAX_COMPONENT_COUNT, GaussianMixture
from svlib.models.pca import LinearTransform
from svlib.models.plda import Plda, fit_plda
from svlib.models.storage import (
    NamedArrays,
    pack_matrix,
    pack_mixtures,
    unpack_matrix,
    unpack_mixtures,
)
from svlib.systems.base import ADVANCED
from svlib.systems.embedding import CalibratedSystem
from svlib.systems.subsystems import Subsystem
from svlib.systems.training_data import extract_training_sets, fit_training_ubm

NARROW_FRONT_END = FrontEnd(cepstrum=build_mel_cepstrum(24, 36, NARROW_BAND))
WIDE_FRONT_END = FrontEnd(cepstrum=build_mel_cepstrum(32, 48, WIDE_BAND))


@dataclass(frozen=True)
class IVectorSubsystem:
    """One front end, with every stage from its UBM to its PLDA model."""

    front_end: FrontEnd
    ubm: GaussianMixture
    extractor: TotalVariability
    lda: LinearTransform
    plda: Plda

    @property
    def min_bandwidth(self) -> float:
        """The bandwidth in Hz that the front end needs."""
        return self.front_end.min_bandwidth

    def extract_ivector(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the i-vector of the speech frames, of shape (rank,)."""
        statistics = compute_statistics(self.ubm, self.front_end(analysis))
        return self.extractor.extract_ivectors([statistics])[0]

    def extract_embedding(self, analysis: SpectralAnalysis) -> FloatArray:
        """Return the i-vector after LDA, with its length normalised before and after."""
        return normalise_length(self.lda(normalise_length(self.extract_ivector(analysis))))

    def score_embeddings(
        self, tests: FloatArray, speakers: FloatArray, enrolment_counts: FloatArray
    ) -> FloatArray:
        """Return PLDA's log-likelihood ratios, of shape (test_count, speaker_count)."""
        return self.plda.score(speakers, enrolment_counts, tests)


@dataclass(frozen=True, kw_only=True, repr=False)
class IVectorSystem(CalibratedSystem):
    """A narrow-band subsystem for every trial, and a wide-band one for trials that allow it.

    Changing a setting needs ``fit_background``.

    Parameters
    ----------
    front_end : features within the telephone band, trained under every channel
    wide_front_end : features of the full band, or ``None`` for no second subsystem
    components : of each UBM
    rank : dimension of the i-vectors
    dimension : dimension after LDA; at most ``rank``
    """

    name = "ivector"
    training_settings = ("front_end", "wide_front_end", "components", "rank", "dimension")
    front_end: FrontEnd = field(default=NARROW_FRONT_END, metadata=ADVANCED)
    wide_front_end: FrontEnd | None = field(default=WIDE_FRONT_END, metadata=ADVANCED)
    components: int = field(default=64, metadata=ADVANCED)
    rank: int = field(default=100, metadata=ADVANCED)
    dimension: int = field(default=80, metadata=ADVANCED)

    def __post_init__(self) -> None:
        narrow, wide = self.front_end, self.wide_front_end
        if not isinstance(narrow, FrontEnd) or narrow.is_wide:
            raise SvlibError(
                f"front_end must be a FrontEnd that ends by {NARROW_BAND[1]:g} Hz, got {narrow!r}."
            )
        if wide is not None and not (isinstance(wide, FrontEnd) and wide.is_wide):
            raise SvlibError(
                f"wide_front_end must be None or a FrontEnd that passes {NARROW_BAND[1]:g} Hz, "
                f"got {wide!r}."
            )
        check_range("components", self.components, 1, MAX_COMPONENT_COUNT, integer=True)
        check_range("rank", self.rank, 1, 1000, integer=True)
        check_range("dimension", self.dimension, 1, self.rank, integer=True)

    @property
    def front_ends(self) -> dict[str, FrontEnd]:
        """The front end of each subsystem, by name."""
        front_ends = {"narrow ivector": self.front_end, "wide ivector": self.wide_front_end}
        return {name: front_end for name, front_end in front_ends.items() if front_end}

    def learn_subsystems(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Fit each subsystem on augmented excerpts. Narrow-band corpora give no wide-band one."""
        arrays: dict[str, np.ndarray] = {}
        for name, training_set in extract_training_sets(utterances, self.front_ends).items():
            labels = training_set.labels
            if len(labels) - len(set(labels)) >= self.rank:
                arrays |= self._fit_subsystem(name, *training_set)
            elif not self.front_ends[name].is_wide:
                raise SvlibError(
                    f"rank={self.rank} needs more speech than the {len(labels)} excerpts that the "
                    "corpora gave. Add speakers, or lower rank and dimension."
                )
        return arrays

    def load_subsystems(self, arrays: NamedArrays) -> dict[str, Subsystem]:
        """Return the subsystems that ``arrays`` holds."""
        return {
            name: IVectorSubsystem(
                front_end,
                unpack_mixtures(name, arrays)[0],
                TotalVariability(unpack_matrix(f"{name} matrix", arrays)),
                LinearTransform(arrays[f"{name} lda mean"], arrays[f"{name} lda axes"]),
                Plda(*(arrays[f"{name} plda {part}"] for part in ("mean", "axes", "variances"))),
            )
            for name, front_end in self.front_ends.items()
            if f"{name} matrix" in arrays or not front_end.is_wide
        }

    def _fit_subsystem(
        self, name: str, sequences: Sequence[FloatArray], labels: Sequence[str]
    ) -> NamedArrays:
        ubm = fit_training_ubm(sequences, self.components)
        statistics = [compute_statistics(ubm, each.astype(np.float32)) for each in sequences]
        extractor = fit_total_variability(statistics, self.rank)

        ivectors = normalise_length(extractor.extract_ivectors(statistics))
        lda = fit_lda(ivectors, labels, self.dimension)
        plda = fit_plda(normalise_length(lda(ivectors)), labels)
        back_end = {
            "lda mean": lda.mean,
            "lda axes": lda.axes,
            "plda mean": plda.mean,
            "plda axes": plda.axes,
            "plda variances": plda.between_variances,
        }
        return {
            **pack_mixtures(name, [ubm]),
            **pack_matrix(f"{name} matrix", extractor.matrix),
            **{f"{name} {part}": array.astype(np.float32) for part, array in back_end.items()},
        }
