"""Whether the running library is the one that its source files describe.

A reader may rebind a constant, a function or a method in a notebook. Results computed after that
must not be read from the cache or written to it, nor computed in processes that lack the change.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from svlib.files import hash_bytes, hash_file

PACKAGE_DIRECTORY = Path(__file__).parent
# PyTorch rebinds an optimiser's methods, and no cached result depends on this package's code.
_UNTRACKED_PACKAGE = "svlib.training"

# (namespace, key, value) for every global, class attribute and dictionary item, as imported.
_original_bindings: list[tuple[Mapping[Any, Any], Any, Any]] = []
# The keys of every class and dictionary, as imported. A new one may override an inherited method.
_original_keys: list[tuple[Mapping[Any, Any], frozenset[Any]]] = []
_memo_clearers: list[Callable[[], None]] = []  # of the functions under functools.cache
_tracked_modules: set[str] = set()


def hash_sources(paths: Iterable[Path]) -> str:
    """Return one digest of the content of all the files in ``paths``, in sorted order."""
    return hash_bytes("".join(hash_file(path) for path in sorted(paths)).encode())


def is_library_modified() -> bool:
    """Return whether any tracked name has been rebound or added since its module was imported."""
    return any(
        namespace.get(key) is not value for namespace, key, value in _original_bindings
    ) or any(
        _is_tracked(key, namespace[key])
        for namespace, keys in _original_keys
        if len(namespace) > len(keys)
        for key in namespace.keys() - keys
    )


def track_package(name: str) -> None:
    """Record the bindings of each module that is imported into the package ``name`` from now on."""
    sys.modules[name].__class__ = _TrackedModule


class _TrackedModule(ModuleType):
    """The import system assigns each submodule to its package as soon as it has been executed."""

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, ModuleType) and value.__name__ == f"{self.__name__}.{name}":
            _track_module(value)
        elif name in vars(self) and not name.startswith("__"):
            for clear_memo in _memo_clearers:  # a memoised value may depend on the old binding
                clear_memo()
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Callable[[str], ModuleType], tuple[str]]:
        """Pickle by name, as joblib does with the plain modules that a notebook's code uses."""
        return import_module, (self.__name__,)


def _track_module(module: ModuleType) -> None:
    if module.__name__ in _tracked_modules or module.__name__ == _UNTRACKED_PACKAGE:
        return
    _tracked_modules.add(module.__name__)
    module.__class__ = _TrackedModule
    if hasattr(module, "__path__"):
        for value in list(vars(module).values()):
            if isinstance(value, ModuleType) and value.__name__.startswith(f"{module.__name__}."):
                _track_module(value)
        return
    containers: list[Mapping[Any, Any]] = []
    for name, value in vars(module).items():
        is_defined_here = getattr(value, "__module__", None) == module.__name__
        if isinstance(value, dict) and name.isupper():
            containers.append(value)
        elif is_defined_here and isinstance(value, type):
            containers.append(vars(value))
        elif is_defined_here and hasattr(value, "cache_clear"):
            _memo_clearers.append(value.cache_clear)
    _original_keys.extend((container, frozenset(container)) for container in containers)
    for namespace in (vars(module), *containers):
        for key, value in namespace.items():
            if _is_tracked(key, value):
                _original_bindings.append((namespace, key, value))


def _is_tracked(key: object, value: object) -> bool:
    """Exclude the interpreter's own data, such as ``__slotnames__``, which pickling adds."""
    return callable(value) or not str(key).startswith("__")
