"""The paper's Table 1 on the 100 test speakers, over the simulated line."""

import time
from collections.abc import Collection

from benchmarks.timing import Row
from svbook.tables.paper import BETAS
from svlib.experiments import build_experiment, run_sweep
from svlib.systems import make_system


def run_benchmark(corpus: str = "test", folds: Collection[str] | None = None) -> list[Row]:
    """Time the sweep with cached spectra. A new seed keeps its cells from being cache hits."""
    experiment = build_experiment(corpus, channel="telephone", protocol="pairs")
    experiment.extract_features(make_system("pfs"))
    seed = time.time_ns() % 2**32
    systems = [make_system("pfs", beta=beta, seed=seed) for beta in BETAS]
    start = time.perf_counter()
    cells = run_sweep(experiment, systems, folds)
    duration = time.perf_counter() - start
    description = f"Table 1, {len(cells)} cells, {len(experiment.plan.speakers)} speakers"
    return [{"work": description, "ours": duration, "target": "6 min"}]
