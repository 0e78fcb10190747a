"""Content hashes, and writing files safely."""

import contextlib
import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from svlib.errors import SvlibError

PathLike: TypeAlias = str | os.PathLike[str]

_DIGEST_LENGTH = 32  # hexadecimal digits


def hash_bytes(content: bytes) -> str:
    """Return a truncated SHA-256 digest of ``content``."""
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def hash_file(path: Path) -> str:
    """Return what :func:`hash_bytes` gives for the content of the file at ``path``."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
    except OSError as error:
        raise SvlibError(f"{path}: {error.strerror}. Check the path and permissions.") from error


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to ``path`` if the block succeeds.

    A symbolic link is followed. A device or a pipe cannot be replaced, so it is yielded itself.
    """
    if path.exists() and not path.is_file():
        yield path
        return
    path = path.resolve()
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary_path
        temporary_path.replace(path)
    finally:
        with contextlib.suppress(OSError):
            temporary_path.unlink()


def check_output_path(path: Path, input_paths: Iterable[Path]) -> None:
    """Raise :class:`SvlibError` if ``path`` cannot be written, or is one of ``input_paths``."""
    if path.is_dir() or not path.parent.is_dir():
        raise SvlibError(f"{path}: the output must be a file name in an existing directory.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in input_paths):
        raise SvlibError(f"{path}: the output would overwrite an input. Choose another path.")
