"""Parameters learnt before enrolment, the speakers that they came from, and their file format.

A model file is a NumPy ``.npz`` archive with no pickled objects. Its ``metadata`` entry is JSON
with ``format_version``, ``system``, ``settings``, ``corpora`` and ``speaker_marks``.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from svlib.errors import SvlibError
from svlib.files import hash_bytes, write_atomically
from svlib.models.storage import NamedArrays

FORMAT_VERSION = 1
_METADATA_TYPES = {"system": str, "settings": dict, "corpora": list, "speaker_marks": list}


@dataclass(frozen=True)
class Background:
    """A system's learnt parameters."""

    system: str
    settings: dict[str, Any]  # those that the arrays depend on
    corpora: list[str]
    speaker_marks: list[str]  # see compute_speaker_marks
    arrays: NamedArrays
    source: str = "fitted"  # "shipped", "fitted", or the file that was read

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.arrays[name]

    @cached_property
    def cache_key(self) -> list[str]:
        """Digests of the content."""
        array_digests = [hash_bytes(array.tobytes()) for array in self.arrays.values()]
        return [hash_bytes(str(self.speaker_marks).encode()), *array_digests]


def write_background(background: Background, path: Path) -> None:
    """Write a model file atomically."""
    metadata = {key: getattr(background, key) for key in _METADATA_TYPES}
    text = json.dumps({"format_version": FORMAT_VERSION, **metadata})
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        arrays: dict[str, Any] = {"metadata": np.array(text.encode()), **background.arrays}
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_background(path: Path) -> Background:
    """Read a model file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise SvlibError(f"{path}: {error.strerror}. Give a file from `svlib train`.") from error
    damage_message = f"{path}: damaged, or not a model file from `svlib train`."
    try:
        with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = _FileArrays(archive)
        metadata = json.loads(arrays.pop("metadata").item())
        version = metadata["format_version"]
    except Exception as error:  # zipfile, zlib, NumPy and json each have several error classes
        raise SvlibError(damage_message) from error
    if version != FORMAT_VERSION:
        raise SvlibError(
            f"{path}: format_version is {version}, and this svlib reads {FORMAT_VERSION}. "
            "Upgrade svlib."
        )
    fields = {key: metadata.get(key) for key in _METADATA_TYPES}
    if not all(isinstance(fields[key], kind) for key, kind in _METADATA_TYPES.items()):
        raise SvlibError(damage_message)
    arrays.path = path
    return Background(**fields, arrays=arrays, source=str(path))


class _FileArrays(dict[str, NDArray[Any]]):
    """The arrays of the file at ``path``, which is named if one of them is missing."""

    path: Path

    def __missing__(self, name: str) -> NoReturn:
        raise SvlibError(f"{self.path}: the model lacks the array {name!r}. Train it again.")
