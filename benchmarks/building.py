"""Building a copy of the book."""

from benchmarks.timing import Row, build_python_workload, measure_time, use_empty_cache


def run_benchmark() -> list[Row]:
    """Build from an empty cache, and then with nothing changed."""
    with use_empty_cache() as directory:
        build = build_python_workload("-m", "svlib", "book", directory / "book")
        return [
            {"work": f"make book, {state}", "ours": measure_time(build, 1), "target": target}
            for state, target in (("cold cache", "4 min"), ("nothing changed", "15 s"))
        ]
