"""``make results`` from an empty cache. It is long, so it runs only when named."""

from benchmarks.timing import Row, build_python_workload, measure_time, use_empty_cache


def run_benchmark() -> list[Row]:
    """Time the command, which rewrites ``book/results``."""
    with use_empty_cache():
        duration = measure_time(build_python_workload("-m", "svlib", "results"), 1)
    return [{"work": "make results, cold cache", "ours": duration, "target": "45 min"}]
