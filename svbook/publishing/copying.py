"""Copying the book's sources to a directory of the reader's own."""

import json
import os
import shutil
from pathlib import Path

from svbook.paths import BOOK_DIRECTORY, LEGACY_VOICES_PATH
from svbook.publishing.synchronisation import plan_update
from svlib.errors import SvlibError
from svlib.files import hash_bytes, hash_file

# Version 0.1 wrote no manifest. These are the hashes of the files that it copied.
_LEGACY_MANIFEST_PATH = Path(__file__).with_name("manifest-0.1.json")
_EXCLUDED_DIRECTORIES = {"_build", "__pycache__", LEGACY_VOICES_PATH.name}


def copy_book(directory: Path) -> list[Path]:
    """Bring the copy of the book in ``directory`` up to date.

    Returns
    -------
    The files that the reader edited, which are kept.

    Raises
    ------
    SvlibError
        If an edited file has since been changed, renamed or removed in the book. Nothing is
        written in that case.
    """
    files = _read_sources()
    update = plan_update(directory, files, _find_legacy_manifest(directory, files))
    if update.conflicts:
        listing = "".join(
            f"  {directory / name} ({'changed' if name in files else 'renamed or removed'})\n"
            for name in update.conflicts
        )
        raise SvlibError(
            "You edited these files, and this version of the book has different ones. The old "
            f"files may use names that svlib lacks, so nothing was changed or built.\n{listing}"
            f"Move them out of {directory} and run this command again, then repeat your edits in "
            "the new files; CHANGELOG.md lists the renamed functions. "
            "Or leave them, and build in a new directory."
        )
    update.apply()
    if update.obsolete:  # Sphinx would leave the HTML of removed pages
        shutil.rmtree(directory / "_build", ignore_errors=True)
    return [directory / name for name in update.edited]


def _read_sources() -> dict[str, bytes]:
    files = {}
    for parent, subdirectories, names in os.walk(BOOK_DIRECTORY):
        subdirectories[:] = [
            name
            for name in subdirectories
            if name not in _EXCLUDED_DIRECTORIES and not name.startswith(".")
        ]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            files[path.relative_to(BOOK_DIRECTORY).as_posix()] = path.read_bytes()
    return files


def _find_legacy_manifest(directory: Path, files: dict[str, bytes]) -> dict[str, str] | None:
    """Return the manifest of version 0.1, if a file in ``directory`` is unique to it."""
    manifest: dict[str, str] = json.loads(_LEGACY_MANIFEST_PATH.read_bytes())
    is_legacy_copy = any(
        (directory / name).is_file() and hash_file(directory / name) == digest
        for name, digest in manifest.items()
        if name not in files or hash_bytes(files[name]) != digest
    )
    return manifest if is_legacy_copy else None
