"""Detaching a callback from a notebook's variables, which any later cell may rebind."""

import contextlib
import functools
import sys
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any


def snapshot_globals(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Return a copy of ``callback`` that reads the notebook's variables as they are at this call.

    The notebook's functions that it reaches by name, through a closure or through
    ``functools.partial`` are copied too. Values are shared, so a change in place still shows,
    and methods of the notebook's classes still read the current variables.
    """
    return _Snapshot().copy_value(callback)


class _Snapshot:
    """Copies functions and their namespaces, each once, so that recursion terminates."""

    def __init__(self) -> None:
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.functions: dict[FunctionType, FunctionType] = {}

    def copy_value(self, value: Any) -> Any:
        if isinstance(value, functools.partial):
            arguments = map(self.copy_value, value.args)
            keywords = {name: self.copy_value(item) for name, item in value.keywords.items()}
            return functools.partial(self.copy_value(value.func), *arguments, **keywords)
        if isinstance(value, FunctionType) and _is_notebook_namespace(value.__globals__):
            return self.copy_function(value)
        return value

    def copy_function(self, function: FunctionType) -> FunctionType:
        namespace = self.copy_namespace(function.__globals__)
        if function not in self.functions:
            cells = function.__closure__ or ()
            closure = tuple(CellType() for _ in cells)
            copy = FunctionType(function.__code__, namespace, None, function.__defaults__, closure)
            copy.__kwdefaults__ = function.__kwdefaults__
            self.functions[function] = copy
            for new_cell, cell in zip(closure, cells, strict=True):
                with contextlib.suppress(ValueError):  # the variable is unassigned
                    new_cell.cell_contents = self.copy_value(cell.cell_contents)
        return self.functions[function]

    def copy_namespace(self, namespace: dict[str, Any]) -> dict[str, Any]:
        if id(namespace) not in self.namespaces:
            copy = self.namespaces[id(namespace)] = dict(namespace)
            copy.update({name: self.copy_value(value) for name, value in copy.items()})
        return self.namespaces[id(namespace)]


def _is_notebook_namespace(namespace: dict[str, Any]) -> bool:
    """Return whether ``namespace`` belongs to anything but an imported module."""
    name = namespace.get("__name__", "__main__")
    return name == "__main__" or name not in sys.modules
