"""``svlib score`` and ``svlib metrics`` on long lists: time and peak memory of each process."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import Row, build_signal, use_empty_cache
from svlib.audio import SAMPLE_RATE

SPEAKER_COUNT = 1250  # about as many as in VoxCeleb1
RECORDING_DURATION = 2  # seconds
BLOCK_SIZE = 100_000  # lines generated at a time


def format_id(index: int) -> str:
    """Return a VoxCeleb-style id. Recording ``index`` has speaker ``index % SPEAKER_COUNT``."""
    return f"id{index % SPEAKER_COUNT:05}/video/{index:06}.wav"


def write_trials(directory: Path, trial_count: int, recording_count: int) -> tuple[Path, Path]:
    """Write a random list with half target trials, as VoxCeleb's have, and Kaldi-style scores."""
    generator = np.random.default_rng(0)
    ids = [format_id(index) for index in range(recording_count)]
    list_path, score_path = directory / "trials.txt", directory / "scores.txt"
    with list_path.open("w") as list_file, score_path.open("w") as score_file:
        for block_start in range(0, trial_count, BLOCK_SIZE):
            size = min(BLOCK_SIZE, trial_count - block_start)
            models, offsets = generator.integers(1, recording_count, (2, size))
            offsets[::2] = SPEAKER_COUNT * (1 + offsets[::2] % 3)
            tests = (models + offsets) % recording_count
            labels = (offsets % SPEAKER_COUNT == 0).astype(int)
            scores = generator.normal(16 * labels - 8, 4)
            for model, test, label, score in zip(models, tests, labels, scores, strict=True):
                list_file.write(f"{label} {ids[model]} {ids[test]}\n")
                score_file.write(f"{ids[model]} {ids[test]} {score}\n")
    return list_path, score_path


def time_command(work: str, *arguments: object) -> Row:
    """Run an svlib command without worker processes, so that one peak covers all its memory."""
    command = [sys.executable, "-m", "svlib", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    duration = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"work": f"{work} ({peak_bytes / 1e6:.0f} MB)", "ours": duration, "target": "under 1 GB"}


def measure_scoring(trial_count: int, recording_count: int, system: str = "fusion") -> Row:
    """Score distinct excerpts of the sample from an empty cache. The labels are arbitrary."""
    signal, length = build_signal(400), RECORDING_DURATION * SAMPLE_RATE
    with use_empty_cache() as directory:
        for index, start in enumerate(np.linspace(0, len(signal) - length, recording_count)):
            path = directory / "audio" / format_id(index)
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, signal[int(start) :][:length], SAMPLE_RATE)
        list_path, _ = write_trials(directory, trial_count, recording_count)
        work = (
            f"svlib score with {system}, {trial_count:,} trials over {recording_count:,} "
            f"recordings of {RECORDING_DURATION} s"
        )
        paths = ["--audio", directory / "audio", "--output", directory / "output.tsv"]
        return time_command(work, "score", list_path, *paths, "--system", system)


def measure_metrics(trial_count: int) -> Row:
    """Match scores with a key, and compute every metric, its interval and the DET plot."""
    with use_empty_cache() as directory:
        list_path, score_path = write_trials(directory, trial_count, 150_000)
        work = f"svlib metrics with a key, intervals and a DET plot, {trial_count:,} scores"
        paths = ["--key", list_path, "--plot", directory / "det.png"]
        return time_command(work, "metrics", score_path, *paths)


def run_benchmark() -> list[Row]:
    """Measure both commands."""
    return [measure_scoring(500_000, 5000), measure_metrics(10_000_000)]
