"""Systems that compare speaker embeddings, and calibrate the scores (chapters 14 to 16)."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svlib.arrays import FloatArray
from svlib.audio import Seconds
from svlib.cache import cached
from svlib.corpora.corpus import Utterance
from svlib.corpora.recording import Recording
from svlib.models.calibration import Calibration
from svlib.models.quality import compute_quality_terms, compute_support, describe_limitations
from svlib.models.storage import NamedArrays
from svlib.systems.background import BackgroundSystem
from svlib.systems.base import Explanation, Groups, System
from svlib.systems.subsystems import (
    Embeddings,
    Subsystem,
    detect_active_subsystems,
    embed_signal,
    pool_embeddings,
    score_subsystems,
)

_BATCH_TRIAL_COUNT = 200_000  # calibrated at a time, which bounds memory


@dataclass(frozen=True, kw_only=True, repr=False)
class EmbeddingSystem(System[Embeddings, Embeddings]):
    """One or more subsystems, each an embedding extractor and a scorer."""

    @property
    @abstractmethod
    def subsystems(self) -> dict[str, Subsystem]:
        """The subsystems, by name."""

    def features(self, recording: Recording) -> Embeddings:
        """Return the recording's embeddings and quality."""
        return _embed_recording(self, recording)

    def measure_speech_duration(self, recording: Recording, features: Embeddings) -> Seconds:
        """Return the duration that ``features`` holds already."""
        return float(features.quality.duration[0])

    def enrol(self, speakers: Groups[Embeddings]) -> Embeddings:
        """Average each speaker's embeddings."""
        return pool_embeddings(speakers)

    def compute_evidence(self, models: Embeddings, tests: Embeddings) -> FloatArray:
        """Return the parts of each score: shape (test_count, speaker_count, subsystem_count)."""
        return score_subsystems(self.subsystems, tests, models)

    def score(self, models: Embeddings, tests: Groups[Embeddings]) -> FloatArray:
        """Return the sum of the subsystems' evidence."""
        batch_size = max(_BATCH_TRIAL_COUNT // len(models.counts), 1)
        batches = (tests[start : start + batch_size] for start in range(0, len(tests), batch_size))
        evidence = (self.compute_evidence(models, pool_embeddings(batch)) for batch in batches)
        return np.concatenate([each.sum(axis=-1, dtype=float) for each in evidence])

    def explain_scores(
        self, models: Embeddings, test: Sequence[Embeddings], speaker_count: int
    ) -> list[Explanation]:
        """Give each subsystem's evidence, and name poor speech on either side."""
        pooled, explanations = pool_embeddings([test]), []
        for index, evidence in enumerate(self.compute_evidence(models, pooled)[0].tolist()):
            limitations = []
            if self.is_calibrated:
                limitations += describe_limitations(pooled.quality, 0, "test")
                limitations += describe_limitations(models.quality, index, "enrolment")
            evidence_by_name = dict(zip(self.subsystems, evidence, strict=True))
            explanations.append(Explanation(sum(evidence), evidence_by_name, limitations))
        return explanations


@dataclass(frozen=True, kw_only=True, repr=False)
class CalibratedSystem(EmbeddingSystem, BackgroundSystem[Embeddings, Embeddings]):
    """An embedding system whose scores are natural log-likelihood ratios."""

    is_calibrated = True
    training_corpora = ("librispeech-dev", "background", "speechocean762-train", "speech-commands")

    @abstractmethod
    def learn_subsystems(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Return the parameters of the subsystems. No calibration speaker is among these."""

    @abstractmethod
    def load_subsystems(self, arrays: NamedArrays) -> dict[str, Subsystem]:
        """Return the subsystems, by name, from what :meth:`learn_subsystems` returned."""

    def get_pretrained_marks(self) -> set[str]:
        """Return the speaker marks of any subsystem that ``learn`` does not train."""
        return set()

    @cached_property
    def subsystems(self) -> dict[str, Subsystem]:
        """The subsystems of the background."""
        return self.load_subsystems(self.background.arrays)

    def learn(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Fit the subsystems on some speakers, and the calibration and threshold on the others."""
        from svlib.systems import calibration_trials  # only training needs the augmentation

        training, speakers = calibration_trials.split_speakers(
            utterances, self.get_pretrained_marks()
        )
        arrays = self.learn_subsystems(training)
        trials = calibration_trials.build_calibration_trials(self.load_subsystems(arrays), speakers)
        calibration, threshold = calibration_trials.calibrate_trials(trials)
        return {**arrays, "calibration": np.array(calibration), "threshold": np.array(threshold)}

    def get_speaker_marks(self) -> set[str]:
        """Return the marks of the background's speakers, and of a pretrained subsystem's."""
        return super().get_speaker_marks() | self.get_pretrained_marks()

    def get_threshold(self) -> float:
        """Return the score that at most 1% of calibration's impostors reached in any condition."""
        return float(self.background["threshold"])

    def compute_evidence(self, models: Embeddings, tests: Embeddings) -> FloatArray:
        """Calibrate each subsystem's score for the trial's duration, bandwidth and noise."""
        terms = compute_quality_terms(tests.quality, models.quality)
        scores = super().compute_evidence(models, tests)
        evidence = Calibration(*self.background["calibration"]).compute_evidence(scores, terms)
        evidence *= detect_active_subsystems(self.subsystems, tests, models)
        return evidence * compute_support(tests.quality, models.quality)[..., np.newaxis]


@cached
def _embed_recording(system: EmbeddingSystem, recording: Recording) -> Embeddings:
    return embed_signal(recording.signal(), system.subsystems)
