"""``python -m svbook.values``: store the numbers in the book's text, for the notebooks."""

import os
import shutil
import sys

from svbook.paths import BOOK_DIRECTORY, IS_CHECKOUT
from svbook.publishing.book import read_book
from svbook.publishing.build import build_book
from svbook.publishing.values import VALUES_DIRECTORY_NAME, read_values, write_values


def store_values() -> None:
    """Build the checkout's book, and replace ``book/_values`` by the values of that build."""
    build_book()
    shutil.rmtree(BOOK_DIRECTORY / VALUES_DIRECTORY_NAME, ignore_errors=True)
    for page in read_book(BOOK_DIRECTORY).pages.values():
        write_values(BOOK_DIRECTORY, page, read_values(BOOK_DIRECTORY / "_build", page))


if __name__ == "__main__":
    if not IS_CHECKOUT or os.environ.get("SVLIB_CORPUS"):
        sys.exit("Run this in a checkout, with SVLIB_CORPUS unset.")
    store_values()
