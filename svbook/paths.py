"""The location of the book's sources, in a checkout or in an installed package."""

import os
from pathlib import Path

_PACKAGED_DIRECTORY = Path(__file__).parent / "_book"
IS_CHECKOUT = not _PACKAGED_DIRECTORY.is_dir()
BOOK_DIRECTORY = Path(__file__).parents[1] / "book" if IS_CHECKOUT else _PACKAGED_DIRECTORY
# Version 0.1 stored the reader's recordings here, inside the book.
LEGACY_VOICES_PATH = Path("chapters", "my-voices")
BUILD_VARIABLE = "SVLIB_BUILDING"


def get_building_directory() -> Path | None:
    """Return the source directory of the build that runs this kernel, or None in a notebook."""
    directory = os.environ.get(BUILD_VARIABLE)
    return Path(directory) if directory else None
