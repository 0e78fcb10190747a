import io
import itertools
import os
import subprocess
import sys
from dataclasses import dataclass

import joblib
import numpy as np
import pytest
import tqdm.std
from joblib.parallel import LokyBackend
from threadpoolctl import threadpool_info, threadpool_limits

import svlib
from svlib.experiments import extract_features
from svlib.models import gaussian
from svlib.parallel import MIN_PARALLEL_RECORDINGS, map_parallel, map_row_blocks, track_progress
from svlib.systems import Segment

ORPHAN_SOURCE = """
import os, time, joblib
from svlib.parallel import map_parallel

class TwoWorkerBackend(joblib.parallel.LokyBackend):
    def effective_n_jobs(self, n_jobs):
        return 2

def block_worker(_):
    print(os.getpid(), flush=True)
    time.sleep(100)

with joblib.parallel_config(TwoWorkerBackend()):
    map_parallel(block_worker, range(2), "Test")
"""


class TwoWorkerBackend(LokyBackend):
    """The default backend, with two processes on a machine of any size."""

    def effective_n_jobs(self, n_jobs):
        return 2


@pytest.fixture(autouse=True)
def _use_two_workers():
    with joblib.parallel_config(TwoWorkerBackend()):
        yield


def test_map_parallel_uses_other_processes_and_keeps_order():
    results = map_parallel(lambda item: (item, os.getpid()), range(20), "Test")
    items, process_ids = zip(*results, strict=True)
    assert items == tuple(range(20))
    assert os.getpid() not in process_ids


def test_map_parallel_keeps_few_items_in_this_process():
    process_ids = map_parallel(lambda _: os.getpid(), range(20), "Test", min_item_count=21)
    assert set(process_ids) == {os.getpid()}


def test_map_parallel_does_not_nest_processes():
    def is_inner_map_local(_):
        return set(map_parallel(lambda _: os.getpid(), range(3), "Inner")) == {os.getpid()}

    assert map_parallel(is_inner_map_local, range(2), "Outer") == [True, True]


def test_map_parallel_keeps_rebound_constant(monkeypatch):
    monkeypatch.setattr(gaussian, "MIN_VARIANCE", 0.5)
    assert map_parallel(lambda _: gaussian.MIN_VARIANCE, range(4), "Test") == [0.5] * 4


def test_map_parallel_accepts_function_that_refers_to_svlib_module():
    shapes = map_parallel(lambda length: svlib.mfcc(np.ones(length)).shape, [800, 1600], "Test")
    assert shapes == [(11, 14), (21, 14)]


def test_map_parallel_raises_worker_error():
    def raise_error(item):
        raise svlib.SvlibError("invalid item")

    with pytest.raises(svlib.SvlibError, match="invalid item"):
        map_parallel(raise_error, range(2), "Test")


def test_extract_features_uses_other_processes_for_many_recordings(recording):
    @dataclass(frozen=True, kw_only=True, repr=False)
    class ProcessIdSystem(Segment):
        def features(self, recording):
            return os.getpid()

    recordings = [recording] * MIN_PARALLEL_RECORDINGS
    assert os.getpid() not in extract_features(ProcessIdSystem(), recordings)


@pytest.mark.skipif(sys.platform == "win32", reason="a parent's id outlives it on Windows")
def test_workers_exit_when_parent_is_killed():
    parent = subprocess.Popen(
        [sys.executable, "-c", ORPHAN_SOURCE], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    worker_ids = {int(parent.stdout.readline()) for _ in range(2)}
    assert len(worker_ids - {parent.pid}) == 2
    parent.kill()
    parent.communicate(timeout=60)  # the pipe stays open while any worker lives


@pytest.mark.parametrize(
    ("is_terminal", "quiet_value", "expected"),
    [(True, "", True), (False, "", False), (True, "1", False)],
)
def test_track_progress_draws_only_on_terminal(monkeypatch, is_terminal, quiet_value, expected):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(tqdm.std, "time", itertools.count(step=10).__next__)  # passes the delay
    monkeypatch.setenv("SVLIB_QUIET", quiet_value)
    assert list(track_progress(range(3), "Counting")) == [0, 1, 2]
    assert bool(stream.getvalue()) == expected


@pytest.mark.parametrize(
    ("thread_limit", "row_count", "expected_part_count"),
    [(1, 1000, 1), (3, 1000, 3), (3, 81, 2), (3, 7, 1)],
)
def test_map_row_blocks_splits_at_blocks_within_thread_limit(
    thread_limit, row_count, expected_part_count
):
    parts = []

    def double_rows(rows):
        parts.append(rows)
        return 2 * rows

    with threadpool_limits(thread_limit):
        doubled = map_row_blocks(double_rows, np.arange(row_count), 10)
        assert {library["num_threads"] for library in threadpool_info()} == {thread_limit}
    assert doubled.tolist() == list(range(0, 2 * row_count, 2))
    assert all(part[0] % 10 == 0 for part in parts)
    assert len(parts) == expected_part_count


def test_mfcc_is_independent_of_thread_count(signal):
    def compute_features(thread_count):
        with threadpool_limits(thread_count):
            return svlib.mfcc(np.tile(signal, 5))

    np.testing.assert_allclose(compute_features(2), compute_features(1), atol=1e-3)
