"""The command line, timed as whole processes."""

import soundfile

from benchmarks.timing import Row, build_python_workload, measure_time, use_empty_cache
from svlib.audio import SAMPLE_RATE, load_audio
from svlib.corpora import SAMPLE


def measure_startup() -> list[Row]:
    """Time the import and the help text."""
    workloads = {
        "import svlib": build_python_workload("-c", "import svlib"),
        "svlib --help": build_python_workload("-m", "svlib", "--help"),
    }
    return [
        {"work": description, "ours": measure_time(workload), "target": "0.5 s"}
        for description, workload in workloads.items()
    ]


def measure_evaluate(corpus: str, target: str) -> Row:
    """Time ``evaluate`` with a cold cache, and then with a warm one."""
    workload = build_python_workload("-m", "svlib", "evaluate", corpus)
    with use_empty_cache():
        cold_duration, warm_duration = measure_time(workload, 1), measure_time(workload, 1)
    return {
        "work": f"svlib evaluate {corpus}, cached",
        "ours": warm_duration,
        "peer": "its first run",
        "theirs": cold_duration,
        "target": target,
    }


def measure_decisions() -> list[Row]:
    """Time ``identify`` and ``verify``, each on a recording that is not in the cache."""
    cases = [
        ("svlib identify, enrolling 16 speakers", ["identify", SAMPLE], ""),
        ("svlib identify, enrolment cached", ["identify", SAMPLE], ""),
        ("svlib verify, enrolment cached", ["verify", SAMPLE, "fvmh0"], "2 s"),
    ]
    signal, rows = load_audio(SAMPLE / "dr1-fvmh0" / "sa1.flac"), []
    with use_empty_cache() as directory:
        for offset, (description, arguments, target) in enumerate(cases, start=1):
            soundfile.write(directory / "test.wav", signal[offset:], SAMPLE_RATE)
            workload = build_python_workload("-m", "svlib", *arguments, directory / "test.wav")
            rows.append({"work": description, "ours": measure_time(workload, 1), "target": target})
    return rows


def run_benchmark() -> list[Row]:
    """Time start-up, ``evaluate``, ``identify`` and ``verify``."""
    return [
        *measure_startup(),
        measure_evaluate("sample", ""),
        measure_evaluate("test", "10× faster"),
        *measure_decisions(),
    ]
