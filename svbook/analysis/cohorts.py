"""The processor time that cohorts save (chapter 6)."""

import time

import numpy as np

from svlib.arrays import FloatArray
from svlib.errors import check_range
from svlib.experiments import Experiment, rank_claim
from svlib.models import COHORT_SIZE
from svlib.systems import Segment, SegmentModels


def time_claims(
    experiment: Experiment, speaker_counts: list[int], size: int = COHORT_SIZE
) -> FloatArray:
    """Return CPU seconds to rank one claim among all speakers, and in a cohort of ``size``.

    Each population repeats the enrolled models, which costs as much as new speakers would.

    Returns
    -------
    Shape (len(speaker_counts), 2); the minimum of three runs.
    """
    check_range("size", size, 1, min(speaker_counts) - 1, integer=True)
    system = Segment()
    enrolment, tests = experiment.folds[0].select_features(experiment.extract_features(system))
    models, tests = system.enrol(enrolment), tests[:16]

    def time_claim(population: SegmentModels, competitor_count: int) -> float:
        start = time.process_time()
        for test in tests:
            rank_claim(system, population, test, 0, np.arange(1, competitor_count + 1))
        return (time.process_time() - start) / len(tests)

    def time_population(speaker_count: int) -> list[float]:
        population = models.select_speakers(np.arange(speaker_count) % len(enrolment))
        return [time_claim(population, count) for count in (speaker_count - 1, size)]

    return np.min([list(map(time_population, speaker_counts)) for _ in range(3)], axis=0)
