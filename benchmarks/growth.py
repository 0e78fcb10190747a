"""Time and memory at ten times the usual audio, speakers and trials."""

from collections.abc import Callable
from functools import partial

import numpy as np

import svlib
from benchmarks.timing import (
    Row,
    Workload,
    build_signal,
    extract_uncached_features,
    measure_peak_memory,
    measure_time,
)
from svlib.corpora import Labels, Recording, build_recording
from svlib.features import compute_frame_features
from svlib.metrics import Trials, estimate_rate
from svlib.segmentation import split_sentences
from svlib.systems import AnySystem, Groups, make_system


def measure_growth(
    description: str, build_workload: Callable[[int], Workload], size: int, unit: str
) -> Row:
    """Set a workload of ``10 * size`` beside ten of ``size``."""
    small, large = build_workload(size), build_workload(10 * size)
    small_duration, large_duration = measure_time(small, 2), measure_time(large, 2)
    return {
        "work": f"{description}, {10 * size:,} {unit} ({measure_peak_memory(large):,.0f} MB)",
        "ours": large_duration,
        "peer": f"ten times {size:,} {unit} ({10 * measure_peak_memory(small):,.0f} MB)",
        "theirs": 10 * small_duration,
        "target": "about 1×",
    }


def _extract_sample_features(system: AnySystem) -> Groups[object]:
    groups = svlib.read_corpus("sample").by_speaker().values()
    return [[system.features(Recording(utterance)) for utterance in group] for group in groups]


def _build_segment_workload(duration: int) -> Workload:
    system = make_system("segment")
    models = system.enrol(_extract_sample_features(system))
    signal, starts = build_signal(duration), np.arange(0, duration, 0.08)
    phones = Recording(svlib.read_corpus("sample").utterances[0]).labels().phones
    labels = Labels(tuple(np.resize(phones, len(starts))), starts, starts + 0.08, "corpus")
    return lambda: system.score(models, [[split_sentences(compute_frame_features(signal), labels)]])


def _build_front_end_workload(duration: int) -> Workload:
    recording = build_recording(build_signal(duration))
    return partial(extract_uncached_features, make_system("fusion"), [recording])


def _build_enrolment_workload(system_name: str, speaker_count: int) -> Workload:
    system = make_system(system_name)
    groups = _extract_sample_features(system)
    speakers = [groups[index % len(groups)] for index in range(speaker_count)]
    tests = [group[:2] for group in groups]
    return lambda: system.score(system.enrol(speakers), tests)


def _build_bootstrap_workload(trial_count: int) -> Workload:
    scores = np.random.default_rng(0).normal(size=(trial_count // 100, 100))
    return partial(estimate_rate, Trials(scores, np.arange(len(scores)) % 100), "eer")


def run_benchmark() -> list[Row]:
    """Scale the duration, the speaker count and the trial count."""
    return [
        measure_growth("segment, audio to scores", _build_segment_workload, 120, "s"),
        measure_growth("fusion's front end", _build_front_end_workload, 120, "s"),
        *(
            measure_growth(
                f"{name}, enrol and score",
                partial(_build_enrolment_workload, name),
                100,
                "speakers",
            )
            for name in ("segment", "fusion")
        ),
        measure_growth("the EER's interval", _build_bootstrap_workload, 50_000, "trials"),
    ]
