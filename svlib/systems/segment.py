"""The thesis's system (chapters 2 to 5)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.corpora.phones import PHONE_CLASSES
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError, check_choice, check_range
from svlib.features.thesis import FEATURE_NAMES, get_feature_indices
from svlib.models.classes import (
    MIN_TOKEN_COUNT,
    VARIANCE_FLOOR,
    ClassGaussians,
    ClassModels,
    Tokens,
    fit_class_models,
)
from svlib.models.pca import LinearTransform, fit_pca
from svlib.models.viterbi import compute_forced_scores, find_forced_path
from svlib.segmentation.network import compute_segment_features
from svlib.segmentation.sentence import Sentence, extract_sentences
from svlib.systems.base import ADVANCED, Groups, System

# Maps a sentence and (segment_count, 2) spans to (segment_count, dimension) features.
SegmentMeasure: TypeAlias = Callable[[Sentence, IntArray], FloatArray]


class SegmentModels(NamedTuple):
    """The PCA, and the class models in its space."""

    pca: LinearTransform
    classes: ClassModels

    def select_speakers(self, indices: IntArray) -> "SegmentModels":
        """Return the models of the speakers at ``indices``, in that order."""
        speakers = self.classes.speakers.select_models(indices)
        return self._replace(classes=self.classes._replace(speakers=speakers))


@dataclass(frozen=True, kw_only=True, repr=False)
class Segment(System[list[Sentence], SegmentModels]):
    """Six Gaussians a speaker, scored by forced alignment through the segment network.

    Parameters
    ----------
    subset : the features to use, by name; the default is all 17
    boundaries : ``"network"``, or ``"labels"`` to use the transcription's for comparison
    log_first : the order of the logarithm and the mel filters, as in ``mfcc``
    variance_floor : minimum variance, as a fraction of the class's over all speakers
    min_token_count : a class with fewer tokens takes the rest from the pooled statistics
    """

    name = "segment"
    requires_labels = True
    has_independent_scores = False
    has_fixed_band = True
    subset: tuple[str, ...] = FEATURE_NAMES
    boundaries: str = "network"
    log_first: bool = True
    variance_floor: float = field(default=VARIANCE_FLOOR, metadata=ADVANCED)
    min_token_count: int = field(default=MIN_TOKEN_COUNT, metadata=ADVANCED)

    def __post_init__(self) -> None:
        if not isinstance(self.subset, Sequence):
            raise SvlibError(f"subset must be a sequence of feature names, got {self.subset!r}.")
        get_feature_indices(self.subset)  # validates the names
        check_choice("boundaries", self.boundaries, ("network", "labels"))
        check_choice("log_first", self.log_first, (True, False))
        check_range("variance_floor", self.variance_floor, 0, 100)
        check_range("min_token_count", self.min_token_count, 1, 1e6, integer=True)

    def features(self, recording: Recording) -> list[Sentence]:
        """Return the recording's frames, network and class sequence."""
        return extract_sentences(recording, self.log_first)

    def measure_segments(self, sentence: Sentence, spans: IntArray) -> FloatArray:
        """Return the selected features of each span, of shape (segment_count, len(subset))."""
        return compute_segment_features(sentence.frames, spans)[:, get_feature_indices(self.subset)]

    def collect_tokens(
        self, speakers: Groups[list[Sentence]], measure: SegmentMeasure | None = None
    ) -> Tokens:
        """Return a token for each phone, from segments like those that a test will offer.

        The labelled times train a speaker-independent model. Unless ``boundaries`` is
        ``"labels"``, that model then selects each sentence's path through its network.
        ``measure`` replaces :meth:`measure_segments`.
        """
        measure = measure or self.measure_segments
        sentences = [list(chain.from_iterable(recordings)) for recordings in speakers]
        all_sentences = list(chain.from_iterable(sentences))
        token_counts = [sum(len(sentence.classes) for sentence in group) for group in sentences]
        tokens = Tokens(
            np.concatenate([measure(sentence, sentence.spans) for sentence in all_sentences]),
            np.concatenate([sentence.classes for sentence in all_sentences]),
            np.repeat(np.arange(len(speakers)), token_counts),
        )
        if self.boundaries == "labels":
            return tokens
        models = self.fit_models(tokens._replace(speakers=np.zeros_like(tokens.speakers)))
        aligned_features = [
            measure(sentence, self.align_sentence(models, sentence, measure=measure))
            for sentence in all_sentences
        ]
        return tokens._replace(features=np.concatenate(aligned_features))

    def fit_models(self, tokens: Tokens) -> SegmentModels:
        """Fit the PCA to the tokens, and then each speaker's Gaussians."""
        pca = fit_pca(tokens.features)
        class_models = fit_class_models(
            tokens._replace(features=pca(tokens.features)),
            len(PHONE_CLASSES),
            variance_floor=self.variance_floor,
            min_token_count=self.min_token_count,
        )
        return SegmentModels(pca, class_models)

    def enrol(self, speakers: Groups[list[Sentence]]) -> SegmentModels:
        """Fit the models to the speakers' tokens."""
        return self.fit_models(self.collect_tokens(speakers))

    def align_sentence(
        self,
        models: SegmentModels,
        sentence: Sentence,
        speaker: int | None = None,
        *,
        measure: SegmentMeasure | None = None,
    ) -> IntArray:
        """Return the (phone_count, 2) spans of the best path under one speaker's model.

        The default is the speaker-independent model.
        """
        gaussians = models.classes.speaker_independent
        if speaker is not None:
            gaussians = models.classes.speakers.select_models([speaker])
        network = sentence.network
        features = models.pca((measure or self.measure_segments)(sentence, network.spans))
        scores = gaussians.compute_log_likelihoods(features)[..., 0]
        return network.spans[
            find_forced_path(scores, network.starts, network.ends, sentence.classes)
        ]

    def compute_forced_scores(
        self, models: SegmentModels, sentence: Sentence
    ) -> tuple[FloatArray, float]:
        """Return the forced score under each speaker's model, and under the speaker-independent."""
        network = sentence.network
        spans = sentence.spans if self.boundaries == "labels" else network.spans
        features = models.pca(self.measure_segments(sentence, spans))

        def score_models(gaussians: ClassGaussians) -> FloatArray:
            scores = gaussians.compute_log_likelihoods(features)
            if self.boundaries == "labels":
                return scores[np.arange(len(scores)), sentence.classes].sum(axis=0)
            return compute_forced_scores(scores, network.starts, network.ends, sentence.classes)

        speakers, speaker_independent = models.classes
        return score_models(speakers), float(score_models(speaker_independent)[0])

    def score(self, models: SegmentModels, tests: Groups[list[Sentence]]) -> FloatArray:
        """Return the log-likelihood ratio per phone against the speaker-independent model.

        That keeps the thesis's ranks within a test, and lets one threshold serve all tests.
        """
        rows = []
        for test in tests:
            sentences = list(chain.from_iterable(test))
            forced_scores = (self.compute_forced_scores(models, each) for each in sentences)
            ratios = [speakers - independent for speakers, independent in forced_scores]
            rows.append(np.sum(ratios, axis=0) / sum(len(each.classes) for each in sentences))
        return np.array(rows)
