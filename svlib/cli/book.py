"""The commands ``book`` and ``notebooks``, which hand their work to ``svbook``."""

import argparse
from pathlib import Path
from typing import Any


def add_commands(subparsers: Any) -> None:
    """Add ``book`` and ``notebooks`` to ``subparsers``."""
    description = "Build the book."
    parser = subparsers.add_parser("book", help=description, description=description)
    parser.add_argument(
        "directory", type=Path, nargs="?", metavar="DIR", help="where to copy the chapters first"
    )
    parser.set_defaults(run=_run_book)

    description = "Write the book as student notebooks, without the solutions."
    parser = subparsers.add_parser("notebooks", help=description, description=description)
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.set_defaults(run=_run_notebooks)


def _run_book(options: argparse.Namespace) -> int:
    from svbook.publishing.build import build_book

    print(f"Open {build_book(options.directory).as_uri()}")
    return 0


def _run_notebooks(options: argparse.Namespace) -> int:
    from svbook.paths import BOOK_DIRECTORY
    from svbook.publishing.export import write_handouts

    print(*write_handouts(BOOK_DIRECTORY, options.directory), sep="\n")
    return 0
