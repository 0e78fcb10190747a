from dataclasses import dataclass, field

import joblib
import numpy as np
import pandas as pd
import pytest

from svlib import SvlibError
from svlib.experiments import build_experiment, estimate_gain, estimate_identification, run_sweep
from svlib.metrics import difference
from svlib.systems import ParameterizedSystem

# Two components are few enough that some tests are misidentified.
SYSTEMS = [ParameterizedSystem(beta=beta, components=2) for beta in (1.0, 5.0)]


@pytest.fixture(autouse=True)
def _run_sequentially():
    with joblib.parallel_config("sequential"):
        yield


@pytest.fixture(scope="module")
def experiment(sample):
    corpus = sample.only(sample.speakers[:6])
    return build_experiment(corpus, channel="telephone", protocol="rotate")


def test_run_sweep_equals_runner(experiment):
    cells = run_sweep(experiment, SYSTEMS)
    evaluations = [experiment.run(system) for system in SYSTEMS]
    system_cells = [cells[cells.beta == system.beta] for system in SYSTEMS]
    for rows, evaluation in zip(system_cells, evaluations, strict=True):
        is_correct = evaluation.trials.scores.argmax(axis=1) == evaluation.trials.truth
        assert [mark == "." for mark in "".join(rows.marks)] == is_correct.tolist()
        np.testing.assert_allclose(rows.identification, is_correct.reshape(5, 6).mean(axis=1))
        assert estimate_identification(rows) == pytest.approx(evaluation.identification)
    expected_gain = difference(evaluations[0].trials, evaluations[1].trials, "identification")
    assert estimate_gain(*system_cells) == pytest.approx(expected_gain)
    assert cells.identification.nunique() > 1


def test_run_sweep_never_enrols_test_recordings(experiment):
    @dataclass(frozen=True, kw_only=True, repr=False)
    class SpySystem(ParameterizedSystem):
        enrolled_frames: list = field(default_factory=list, repr=False)

        def enrol(self, speakers):
            self.enrolled_frames.append({each.tobytes() for group in speakers for each in group})
            return super().enrol(speakers)

    system = SpySystem(components=2)
    run_sweep(experiment, [system])
    features = [each.tobytes() for each in experiment.extract_features(system)]
    for enrolled_frames, fold in zip(system.enrolled_frames, experiment.folds, strict=True):
        test_frames = {features[index] for test in fold.tests for index in test}
        assert enrolled_frames == set(features) - test_frames


def test_run_sweep_resumes_from_cached_cells(experiment, monkeypatch, tmp_path):
    expected = run_sweep(experiment, SYSTEMS)
    monkeypatch.setenv("SVLIB_CACHE", str(tmp_path))

    def read_cell_times():
        paths = tmp_path.glob("svlib.experiments.sweep.*/**/output.pkl")
        return {path: path.stat().st_mtime_ns for path in paths}

    run_sweep(experiment, SYSTEMS, ["0,1", "6,7"])
    partial_times = read_cell_times()
    pd.testing.assert_frame_equal(run_sweep(experiment, SYSTEMS), expected)
    assert (len(partial_times), len(read_cell_times())) == (4, 10)
    assert read_cell_times().items() >= partial_times.items()


def test_run_sweep_on_dask_equals_local_run(experiment, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = run_sweep(experiment, SYSTEMS)
    monkeypatch.setenv("SVLIB_CACHE", str(tmp_path))  # so that the worker finds no cached cell
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config("dask"):
        cells = run_sweep(experiment, SYSTEMS)
        (task_count,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert task_count > 0
    pd.testing.assert_frame_equal(cells, expected)


def test_sweep_rejects_unknown_and_unpaired_folds(experiment):
    with pytest.raises(SvlibError, match="folds must be one of .* got '1,2'"):
        run_sweep(experiment, SYSTEMS, ["1,2"])
    with pytest.raises(SvlibError, match="same folds"):
        estimate_gain(*(run_sweep(experiment, SYSTEMS[:1], [fold]) for fold in ("0,1", "2,3")))
