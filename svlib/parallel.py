"""Progress bars, and parallel maps over joblib's processes and over threads."""

import functools
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from svlib.arrays import FloatArray
from svlib.sources import is_library_modified

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_PARALLEL_RECORDINGS = 200  # fewer are processed before worker processes would have started
_MIN_BLOCKS_PER_THREAD = 4


def track_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Iterate, with a bar after two seconds if stderr is a terminal and SVLIB_QUIET is unset."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    is_quiet = _is_worker() or bool(os.environ.get("SVLIB_QUIET")) or not is_terminal
    return tqdm(items, desc=description, total=total, delay=2, leave=False, disable=is_quiet)


def map_parallel(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    description: str,
    *,
    min_item_count: int = 2,
) -> list[Result]:
    """Return ``[function(item) for item in items]``, computed by joblib's workers.

    ``joblib.parallel_config`` selects the backend. The loop runs in this process if there are
    fewer than ``min_item_count`` items, if this is a worker, or if the library has been modified
    in memory, since workers would import it without the change.
    """
    item_list = list(items)
    if len(item_list) < min_item_count or _is_worker() or is_library_modified():
        return [function(item) for item in track_progress(item_list, description)]
    from joblib import Parallel, delayed

    call = functools.partial(_call_in_worker, function, os.getpid())
    results = Parallel(n_jobs=-1, return_as="generator")(map(delayed(call), item_list))
    return list(track_progress(results, description, len(item_list)))


def map_row_blocks(
    function: Callable[[FloatArray], FloatArray], rows: FloatArray, block_size: int
) -> FloatArray:
    """Return ``function(rows)``, for a function that treats each block of rows independently.

    One block's matrix products are too small for BLAS to parallelise, so each thread that BLAS
    may use takes a run of whole blocks. ``OMP_NUM_THREADS`` and joblib's workers limit them alike.
    """
    block_count = -(-len(rows) // block_size)
    thread_count = block_count // _MIN_BLOCKS_PER_THREAD
    if thread_count > 1:
        libraries = _get_blas_controller().lib_controllers
        thread_count = min(thread_count, min((blas.num_threads for blas in libraries), default=1))
    if thread_count < 2:
        return function(rows)
    first_blocks = np.arange(1, thread_count) * block_count // thread_count
    parts = np.split(rows, first_blocks * block_size)
    with _get_blas_controller().limit(limits=1), ThreadPoolExecutor(thread_count) as executor:
        return np.concatenate(list(executor.map(function, parts)))


def _is_worker() -> bool:
    return multiprocessing.parent_process() is not None


def _call_in_worker(function: Callable[[Item], Result], parent_id: int, item: Item) -> Result:
    parent = multiprocessing.parent_process()
    if parent is not None and parent.pid == parent_id:
        _start_parent_monitor(os.getppid())
    return function(item)


@functools.cache
def _start_parent_monitor(parent_id: int) -> None:
    """End this worker when its parent dies. joblib would leave it running for minutes."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_id:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()


@functools.cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
