"""Measurement and test data shared by the benchmarks."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias
from unittest import mock

import numpy as np

import svlib
from svlib.audio import SAMPLE_RATE, Seconds, Signal
from svlib.corpora import Recording
from svlib.systems import AnySystem

# Columns of timings.csv: work (a description), ours and theirs (seconds), peer and target.
Row: TypeAlias = dict[str, Any]
Workload: TypeAlias = Callable[[], object]


def measure_time(workload: Workload, repeat_count: int = 3) -> Seconds:
    """Return the minimum wall-clock time of ``repeat_count`` runs."""
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        workload()
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_peak_memory(workload: Workload) -> float:
    """Return the peak memory that Python and NumPy allocate for ``workload``, in megabytes."""
    tracemalloc.start()
    workload()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 1e6


def compare_timings(
    description: str,
    workload: Workload,
    peers: Mapping[str, Workload],
    target: str,
    repeat_count: int,
) -> Row:
    """Time ``workload`` beside the fastest peer. Runs are interleaved, so drift affects all."""

    def time_once(candidate: Workload) -> Seconds:
        time.sleep(0.2 if repeat_count < 10 else 0)  # idle BLAS threads spin after each run
        return measure_time(candidate, 1)

    candidates = [workload, *peers.values()]
    durations = np.min([list(map(time_once, candidates)) for _ in range(repeat_count)], axis=0)
    return {
        "work": description,
        "ours": durations[0],
        "peer": list(peers)[durations[1:].argmin()],
        "theirs": durations[1:].min(),
        "target": target,
    }


def build_signal(duration: Seconds) -> Signal:
    """Concatenate the sample's sentences, and cut or repeat them to ``duration``."""
    utterances = svlib.read_corpus("sample").utterances
    signals = [svlib.load_audio(utterance.path) for utterance in utterances]
    return np.resize(np.concatenate(signals), round(duration * SAMPLE_RATE))


def build_python_workload(*arguments: object) -> Workload:
    """Return a workload that runs a Python process with ``arguments``."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


@contextlib.contextmanager
def use_empty_cache() -> Iterator[Path]:
    """Yield a temporary directory that holds the cache of this process and its children."""
    with (
        tempfile.TemporaryDirectory() as directory,
        mock.patch.dict(os.environ, SVLIB_CACHE=str(Path(directory) / "cache")),
    ):
        yield Path(directory)


def extract_uncached_features(system: AnySystem, recordings: Sequence[Recording]) -> list[Any]:
    """Decode and extract the features of ``recordings`` in this process, from an empty cache."""
    with use_empty_cache():
        return list(map(system.features, recordings))
