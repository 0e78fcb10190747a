"""Updating a directory of copied files without losing an edit.

A manifest in the directory holds the hash of each file as it was written, which distinguishes
a file that the reader edited from one that is merely out of date.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from svbook.paths import BOOK_DIRECTORY, IS_CHECKOUT
from svlib.errors import SvlibError
from svlib.files import hash_bytes, write_atomically
from svlib.sources import PACKAGE_DIRECTORY

MANIFEST_NAME = ".svbook-manifest.json"


@dataclass
class Update:
    """What must happen to each file of ``directory``. All names are relative POSIX paths."""

    directory: Path
    files: dict[str, bytes]
    outdated: list[str] = field(default_factory=list)  # missing, or unedited with a new version
    obsolete: list[str] = field(default_factory=list)  # unedited, and removed from the book
    edited: list[str] = field(default_factory=list)  # edited, with no new version
    conflicts: list[str] = field(default_factory=list)  # edited, and changed or removed in the book

    def apply(self) -> None:
        """Write the outdated files and the manifest, and delete the obsolete files."""
        for name in self.outdated:
            write_file(self.directory / name, self.files[name])
        for name in self.obsolete:
            (self.directory / name).unlink()
        manifest = {name: hash_content(name, content) for name, content in self.files.items()}
        write_file(self.directory / MANIFEST_NAME, json.dumps(manifest, indent=1).encode())


def plan_update(
    directory: Path, files: dict[str, bytes], default_manifest: dict[str, str] | None = None
) -> Update:
    """Compare ``directory`` with ``files``, the current content by name. Nothing is written.

    Parameters
    ----------
    default_manifest : the hashes to assume if ``directory`` has no manifest
    """
    check_output_directory(directory)
    manifest = _read_manifest(directory / MANIFEST_NAME) or default_manifest or {}
    update = Update(directory, files)
    for name in sorted(files.keys() | manifest.keys()):
        path = directory / name
        new_hash = hash_content(name, files[name]) if name in files else None
        actual_hash = hash_content(name, path.read_bytes()) if path.exists() else None
        if actual_hash == new_hash:
            continue
        if actual_hash in (None, manifest.get(name)):
            (update.outdated if name in files else update.obsolete).append(name)
        elif manifest.get(name, new_hash) == new_hash:
            update.edited.append(name)
        else:
            update.conflicts.append(name)
    return update


def check_output_directory(directory: Path) -> None:
    """Raise :class:`SvlibError` if ``directory`` is a file, or is inside an installed package."""
    if directory.exists() and not directory.is_dir():
        raise SvlibError(f"{directory} is a file. Choose a directory.")
    packages = [PACKAGE_DIRECTORY, Path(__file__).parents[1]]
    if IS_CHECKOUT:
        packages.append(BOOK_DIRECTORY)
    for package in packages:
        if directory.resolve().is_relative_to(package.resolve()):
            raise SvlibError(f"{directory} is inside {package}. Choose a directory outside it.")


def hash_content(name: str, content: bytes) -> str:
    """Hash a file. Of a notebook only the cells' sources count, so running it is not an edit."""
    if name.endswith(".ipynb"):
        try:
            sources = ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
        except (ValueError, KeyError, TypeError):
            return hash_bytes(content)
        content = json.dumps([source for source in sources if source]).encode()
    return hash_bytes(content)


def write_file(path: Path, content: bytes) -> None:
    """Write ``content`` atomically, creating the parent directories."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def _read_manifest(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        manifest = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise SvlibError(f"{path}: the manifest is not a JSON object. Delete it.") from error
    # The listed files may be deleted, so ignore any name that leads out of the directory.
    directory = path.parent.resolve()
    return {
        name: digest
        for name, digest in manifest.items()
        if (directory / name).resolve().is_relative_to(directory)
    }
