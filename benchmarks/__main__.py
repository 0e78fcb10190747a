"""Run the named benchmarks, or the default ones, and record their rows in book/timings.csv."""

import os
import platform
import sys
from importlib import import_module

import pandas as pd

from svbook.paths import BOOK_DIRECTORY

DEFAULT_BENCHMARKS = (
    *("features", "mixtures", "one_thread", "profiles", "growth", "commands"),
    *("trial_lists", "sliders", "building", "search", "table1"),
)
TIMINGS_PATH = BOOK_DIRECTORY / "timings.csv"


def run_benchmarks(names: list[str]) -> None:
    """Run each module's ``run_benchmark``, and replace that benchmark's rows in the file."""
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    for name in names or DEFAULT_BENCHMARKS:
        rows = pd.DataFrame(import_module(f"benchmarks.{name}").run_benchmark())
        print(rows.to_string(index=False), flush=True)
        rows = rows.assign(benchmark=name, machine=machine)
        if TIMINGS_PATH.exists():
            rows = pd.concat([pd.read_csv(TIMINGS_PATH).query("benchmark != @name"), rows])
        rows.to_csv(TIMINGS_PATH, index=False, float_format="%.4g")


if __name__ == "__main__":
    run_benchmarks(sys.argv[1:])
