"""The segment system with the thesis's future work done (chapter 12)."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.channel.line import STANDARD_LINE, Line
from svlib.corpora.phones import CLASS_INDEX_BY_PHONE, SILENCE_CLASS
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError, check_choice, check_range
from svlib.features.cepstra import MelCepstrum
from svlib.models.adapted_classes import COVARIANCE_WEIGHTS, AdaptedClass, fit_adapted_classes
from svlib.models.classes import Tokens
from svlib.models.densities import cluster_phones
from svlib.models.phone_aligner import PhoneAligner, fit_phone_aligner
from svlib.models.viterbi import compute_forced_scores
from svlib.segmentation.network import extend_network
from svlib.segmentation.sentence import Sentence, extract_sentences
from svlib.systems.band_matching import BandMatchedSystem, detect_wide_groups
from svlib.systems.base import Groups
from svlib.systems.improved_features import (
    NARROW_CEPSTRUM,
    PHONE_INDICES,
    WIDE_CEPSTRUM,
    BandSentences,
    MeasuredSentence,
    detect_wide_band,
    extract_frames,
    measure_segments,
)
from svlib.systems.segment import Segment

ENROLMENT_LINES = (  # the standard line, a perfect one and a poor one
    STANDARD_LINE,
    Line(distortion=False, response_db=None, band=None, snr_db=None, mu_law=False),
    Line(response_db=3, band=(380, 3100), snr_db=19),
)
_THESIS_SETTINGS: dict[str, Any] = {
    **{"relevance": None, "covariance": "diagonal", "tails": None, "normalise": "none"},
    **dict.fromkeys(("pooled_priors", "one_path", "rich", "slopes", "matched_band"), False),
    "lines": (),
}
_MANNER_CLASSES = np.array(list(CLASS_INDEX_BY_PHONE.values()))


class AdaptedModels(NamedTuple):
    """All speakers' models for one version of the speech."""

    aligner: PhoneAligner
    class_by_phone: IntArray  # silence is the last class
    classes: list[AdaptedClass]


@dataclass(frozen=True, kw_only=True, repr=False)
class ImprovedSegment(BandMatchedSystem[BandSentences, list[AdaptedModels]]):
    """Adapted full-covariance models of richer segments, in the band that a trial has.

    Parameters
    ----------
    boundaries, log_first : as for :class:`Segment`
    pooled_priors, relevance, covariance, tails, components : see ``fit_adapted_classes``, where
        ``tails`` is the degrees of freedom
    one_path : speaker-independent phone models select one path for all speakers
    learnt_classes : cluster the spoken phones into this many classes; 0 for the manner classes
    silence : whether silent segments contribute to the score
    rich : more MFCCs over a wider band, filters before the logarithm, and log F0
    part : the part of a segment that is averaged, as fractions of its duration
    slopes : add the mean of a segment's second half minus that of its first
    normalise : subtract each recording's ``"level"``, its ``"mean"`` MFCCs too, or ``"none"``
    matched_band : use only the telephone band when either side of a trial has no more
    lines : wide-band speech crosses each of these to be compared with narrow-band speech
    """

    name = "improved"
    requires_labels = True
    has_independent_scores = False
    boundaries: str = "network"
    log_first: bool = True
    pooled_priors: bool = True
    relevance: float | None = 4.0
    one_path: bool = True
    covariance: str = "full"
    tails: float | None = 20.0
    components: int = 1
    learnt_classes: int = 0
    silence: bool = True
    rich: bool = True
    part: tuple[float, float] = (0.0, 1.0)
    slopes: bool = True
    normalise: str = "level"
    matched_band: bool = True
    lines: tuple[Line, ...] = ENROLMENT_LINES

    def __post_init__(self) -> None:
        Segment(boundaries=self.boundaries, log_first=self.log_first)  # validates both
        check_range("components", self.components, 1, 64, integer=True)
        check_range("learnt_classes", self.learnt_classes, 0, 30, integer=True)
        if np.shape(self.part) != (2,):
            raise SvlibError(f"part must be two fractions, got {self.part!r}.")
        is_sequence = isinstance(self.lines, list | tuple)
        if not (is_sequence and all(isinstance(line, Line) for line in self.lines)):
            raise SvlibError(f"lines must be a tuple of Line, got {self.lines!r}.")
        check_range("part[1]", self.part[1], 0.02, 1)
        check_range("part[0]", self.part[0], 0, self.part[1] - 0.01)
        check_choice("covariance", self.covariance, COVARIANCE_WEIGHTS)
        check_choice("normalise", self.normalise, ("none", "level", "mean"))
        for name in ("relevance", "tails"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 0.01, 1e6)
        for name in ("pooled_priors", "one_path", "silence", "rich", "slopes", "matched_band"):
            check_choice(name, getattr(self, name), (True, False))
        if self.covariance != "full" and self.tails == ImprovedSegment.tails:
            object.__setattr__(self, "tails", None)  # the default applies to full covariances
        conflicts = {
            "covariance='shared' or 'full' needs relevance": (
                self.covariance != "diagonal" and not self.relevance
            ),
            "components > 1 needs covariance='shared'": (
                self.components > 1 and self.covariance != "shared"
            ),
            "tails needs covariance='full'": self.tails and self.covariance != "full",
            "matched_band needs rich=True": self.matched_band and not self.rich,
            "lines needs matched_band=True": self.lines and not self.matched_band,
        }
        for message, is_violated in conflicts.items():
            if is_violated:
                raise SvlibError(f"Incompatible settings: {message}.")

    @classmethod
    def from_thesis(cls, **changes: Any) -> "ImprovedSegment":
        """Return the thesis's system with only these ``changes``."""
        return cls(**_THESIS_SETTINGS | changes)

    def get_bands(self, wide_side_count: int) -> tuple[str, ...]:
        """Use the narrow band whenever a side lacks the wide one, if ``matched_band`` is set."""
        return ("narrow",) if self.matched_band and wide_side_count < 2 else ("wide",)

    def features(self, recording: Recording) -> BandSentences:
        """Measure the recording in its own band, and in the narrow band over each line."""
        sentences = extract_sentences(recording, self.log_first)

        def measure(cepstrum: MelCepstrum | None, line: Line | None) -> list[MeasuredSentence]:
            parts = extract_frames(recording, sentences, cepstrum, line, self.normalise)
            return [self._measure_sentence(*pair) for pair in zip(sentences, parts, strict=True)]

        versions = {"wide": [measure(WIDE_CEPSTRUM if self.rich else None, None)]}
        if not self.matched_band:
            return BandSentences(versions, is_wide=True)
        is_wide, lines = detect_wide_band(recording), self.lines or (None,)
        if is_wide:
            versions["narrow"] = [measure(NARROW_CEPSTRUM, line) for line in lines]
        else:  # narrow-band speech crosses no further line
            versions["narrow"] = [measure(NARROW_CEPSTRUM, None)] * len(lines)
        return BandSentences(versions, is_wide)

    def measure_segments(self, sentence: Sentence, spans: IntArray) -> FloatArray:
        """Return the features of each span, of shape (segment_count, dimension)."""
        return measure_segments(sentence.frames, spans, self.part, self.slopes)

    def fit_band(self, speakers: Groups[BandSentences], band: str) -> list[AdaptedModels]:
        """Fit models to each version. If all speakers are narrow-band, one version is enough."""
        version_count = len(speakers[0][0].versions[band])
        indices = range(version_count if detect_wide_groups(speakers).any() else 1)
        return [self._fit_models(_join_sentences(speakers, band, index)) for index in indices]

    def score_band(
        self, models: list[AdaptedModels], tests: Groups[BandSentences], band: str
    ) -> FloatArray:
        """Return log-likelihood ratios per phone, in the version that fits each test best."""
        results = [
            [self._score_test(version, test) for test in _join_sentences(tests, band, index)]
            for index, version in enumerate(models)
        ]
        best_results = (max(row, key=lambda pair: pair[1][0]) for row in zip(*results, strict=True))
        return np.array([speakers - independent for speakers, independent in best_results])

    def find_path(self, models: AdaptedModels, sentence: MeasuredSentence) -> IntArray:
        """Return the (phone_count, 2) spans of the one path on which all speakers are scored."""
        if self.boundaries == "labels":
            return sentence.spans
        network = extend_network(sentence.network)
        segments = network.spans, network.starts, network.ends
        frames, phones = sentence.alignment_frames, sentence.phone_indices
        return models.aligner.align_phones(frames, *segments, phones)

    def _measure_sentence(self, sentence: Sentence, frames: FloatArray) -> MeasuredSentence:
        sentence = replace(sentence, frames=frames)
        phone_indices = np.array([PHONE_INDICES[phone] for phone in sentence.phones])
        tokens = self.measure_segments(sentence, sentence.spans)
        return MeasuredSentence(**vars(sentence), phone_indices=phone_indices, tokens=tokens)

    def _fit_models(self, speakers: list[list[MeasuredSentence]]) -> AdaptedModels:
        sentences = list(chain.from_iterable(speakers))
        phones = np.concatenate([sentence.phone_indices for sentence in sentences])
        spans = np.concatenate([sentence.spans for sentence in sentences])
        frames = np.concatenate([sentence.sample_alignment_frames() for sentence in sentences])
        aligner = fit_phone_aligner(frames, spans, phones, len(PHONE_INDICES))
        if self.boundaries == "network" and not self.one_path:  # as the thesis's system enrols
            groups = [[list[Sentence](group)] for group in speakers]
            features = Segment().collect_tokens(groups, self.measure_segments).features
        else:
            features = np.concatenate([sentence.tokens for sentence in sentences])
        token_counts = [sum(len(sentence.phones) for sentence in group) for group in speakers]
        owners = np.repeat(np.arange(len(speakers)), token_counts)
        class_by_phone = self._assign_classes(features, phones)
        classes = fit_adapted_classes(
            Tokens(features, class_by_phone[phones], owners),
            int(class_by_phone.max()) + 1,
            relevance_factor=self.relevance,
            covariance=self.covariance,
            degrees_of_freedom=self.tails,
            component_count=self.components,
            pooled_priors=self.pooled_priors,
        )
        return AdaptedModels(aligner, class_by_phone, classes)

    def _assign_classes(self, features: FloatArray, phones: IntArray) -> IntArray:
        """Keep silence apart. An unseen phone joins the majority of its manner class."""
        is_spoken = _MANNER_CLASSES[phones] != SILENCE_CLASS
        if not (self.learnt_classes and is_spoken.any()):
            return _MANNER_CLASSES
        clusters = cluster_phones(features[is_spoken], phones[is_spoken], self.learnt_classes)
        class_by_phone = np.full(len(PHONE_INDICES), self.learnt_classes)
        for manner in range(SILENCE_CLASS):
            votes = [index for phone, index in clusters.items() if _MANNER_CLASSES[phone] == manner]
            class_by_phone[manner == _MANNER_CLASSES] = np.bincount(votes or [0]).argmax()
        class_by_phone[list(clusters)] = list(clusters.values())
        return class_by_phone

    def _score_test(
        self, models: AdaptedModels, sentences: list[MeasuredSentence]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the mean log-likelihood of the phones: the speakers', and speaker-independent."""

        def score_class(features: FloatArray, index: int) -> tuple[FloatArray, FloatArray]:
            speakers, independent = models.classes[index].compute_log_likelihoods(features)
            if index == len(models.classes) - 1 and not self.silence:
                speakers[:] = independent
            return speakers, independent

        sequences = [models.class_by_phone[sentence.phone_indices] for sentence in sentences]
        classes, totals = np.concatenate(sequences), []
        if self.one_path or self.boundaries == "labels":
            features = np.concatenate(
                [self.measure_segments(each, self.find_path(models, each)) for each in sentences]
            )
            for index in np.unique(classes):
                totals.append(
                    [x.sum(axis=0) for x in score_class(features[classes == index], index)]
                )
        else:
            for sentence, sequence in zip(sentences, sequences, strict=True):
                network = sentence.network
                features = self.measure_segments(sentence, network.spans)
                pairs = [score_class(features, index) for index in range(len(models.classes))]
                stacks = (np.stack(scores, axis=1) for scores in zip(*pairs, strict=True))
                arcs = network.starts, network.ends
                totals.append([compute_forced_scores(stack, *arcs, sequence) for stack in stacks])
        speakers, independent = (np.sum(side, axis=0) for side in zip(*totals, strict=True))
        return speakers / len(classes), independent / len(classes)


def _join_sentences(
    groups: Groups[BandSentences], band: str, version: int
) -> list[list[MeasuredSentence]]:
    return [
        [sentence for recording in group for sentence in recording.versions[band][version]]
        for group in groups
    ]
