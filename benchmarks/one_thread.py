"""The multithreaded workloads, with svlib and its peers limited to one thread."""

from threadpoolctl import threadpool_limits

from benchmarks.features import compare_features
from benchmarks.mixtures import compare_scoring, generate_speakers
from benchmarks.timing import Row, build_signal


def run_benchmark() -> list[Row]:
    """Time the features of long speech, and scoring against 100 mixtures."""
    with threadpool_limits(1):
        rows = compare_features("10 minutes", build_signal(600), 3)
        rows += compare_scoring(generate_speakers(100))
    return [row | {"work": f"{row['work']}, one thread"} for row in rows]
