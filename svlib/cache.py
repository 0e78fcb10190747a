"""A disposable disk cache, built on ``joblib.Memory``.

A key covers the arguments, the versions of the numerical libraries, and the source of the cached
function's layer and of every layer below it. The cache is bypassed for arguments whose class is
defined outside svlib, and while the library is modified in memory or on disk.
"""

import dataclasses
import functools
import os
import pickle
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
import platformdirs

from svlib.errors import SvlibError
from svlib.files import hash_bytes
from svlib.sources import PACKAGE_DIRECTORY, hash_sources, is_library_modified

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_LIBRARIES = (
    "av",
    "numpy",
    "onnxruntime",
    "pocketsphinx",
    "pysptk",
    "scikit-learn",
    "scipy",
    "soxr",
)
# Lowest first. A module that is not listed belongs below all of these.
_LAYERS = (
    *("corpora", "data", "features", "segmentation", "models", "metrics", "training", "systems"),
    *("experiments", "voices", "cli"),
)
_MODIFICATION_TIMES = {
    path: path.stat().st_mtime_ns
    for pattern in ("*.py", "*/*.py", "data/background/*.*")
    for path in PACKAGE_DIRECTORY.glob(pattern)
}


class _UncacheableError(Exception):
    """The result depends on code that the key cannot identify."""


def get_cache_directory() -> Path:
    """Return ``SVLIB_CACHE``, or else ``svlib`` in the user's cache directory."""
    return Path(os.environ.get("SVLIB_CACHE") or platformdirs.user_cache_dir("svlib")).expanduser()


def measure_cache_size() -> int:
    """Return the total size of the cache's entries, in bytes."""
    paths = (path for directory in _list_function_directories() for path in directory.rglob("*"))
    return sum(path.stat().st_size for path in paths if path.is_file())


def clear_cache() -> None:
    """Delete every entry. Other files in the cache's directory stay."""
    for directory in _list_function_directories():
        shutil.rmtree(directory)
    _open_store.cache_clear()


def cached(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Store a pure function's results on disk.

    Arguments may be scalars, arrays, containers, svlib's dataclasses, or svlib objects with a
    ``cache_key``. With any other argument the function is simply called.
    """

    @functools.wraps(function)
    def call_cached(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        compute = functools.partial(function, *args, **kwargs)
        try:
            arguments = _serialise((args, sorted(kwargs.items())))
            key = hash_bytes(f"{arguments} {_hash_dependencies(function.__module__)}".encode())
        except _UncacheableError:
            return compute()
        directory = get_cache_directory() / f"{function.__module__}.{function.__name__}"
        memoised = _open_store(directory)
        digest, payload = memoised(key, compute)
        if hash_bytes(payload) != digest:  # joblib notices a truncated entry, but not a changed one
            (digest, payload), _ = memoised.call(key, compute)
        result: Result = pickle.loads(payload)
        return result

    return call_cached


def _compute_entry(key: str, compute: Callable[[], object]) -> tuple[str, bytes]:
    payload = pickle.dumps(compute())
    return hash_bytes(payload), payload


@functools.lru_cache(maxsize=64)
def _open_store(directory: Path) -> Any:
    from joblib import Memory

    try:
        return Memory(directory, verbose=0).cache(_compute_entry, ignore=["compute"])
    except OSError as error:
        raise SvlibError(
            f"Cannot write the cache in {directory.parent}: {error.strerror}. "
            "Set SVLIB_CACHE to a writable directory."
        ) from error


def _list_function_directories() -> list[Path]:
    """Return the directories in which joblib has stored results of :func:`_compute_entry`."""
    entry_directories = get_cache_directory().glob("*.*/svlib/cache/_compute_entry")
    return [directory.parents[2] for directory in entry_directories]


def _serialise(value: Any) -> str:
    """Return text that differs whenever ``value`` does."""
    if value is None or isinstance(value, str | int | float | np.generic | range):
        return repr(value)
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hash_bytes(value.tobytes())}"
    if isinstance(value, dict):
        return _serialise(list(value.items()))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_serialise, value))}]"
    value_type = type(value)
    if value_type.__module__.startswith("svlib."):
        if hasattr(value, "cache_key"):
            return value_type.__name__ + _serialise(value.cache_key)
        if dataclasses.is_dataclass(value):
            fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
            return value_type.__name__ + _serialise(fields)
    raise _UncacheableError


def _hash_dependencies(module_name: str) -> str:
    """Return a digest of the code that ``module_name`` can reach, if that code is what runs."""
    paths = _list_dependencies(module_name)
    try:
        is_edited = any(path.stat().st_mtime_ns != _MODIFICATION_TIMES[path] for path in paths)
    except OSError:
        is_edited = True
    if is_edited or is_library_modified():
        raise _UncacheableError
    return _hash_code(paths)


@functools.cache
def _list_dependencies(module_name: str) -> tuple[Path, ...]:
    package, _, submodule = module_name.partition(".")
    if package != "svlib":
        return tuple(_MODIFICATION_TIMES)
    layer = submodule.partition(".")[0]
    higher_layers = _LAYERS[_LAYERS.index(layer) + 1 :] if layer in _LAYERS else _LAYERS
    return tuple(
        path
        for path in _MODIFICATION_TIMES
        if path.relative_to(PACKAGE_DIRECTORY).parts[0].removesuffix(".py") not in higher_layers
    )


@functools.cache
def _hash_code(paths: tuple[Path, ...]) -> str:
    return " ".join([hash_sources(paths), *map(version, _LIBRARIES)])
