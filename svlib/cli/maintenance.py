"""The commands that fetch corpora and manage the cache."""

import argparse
from typing import Any

from svlib.cli.options import add_command


def add_commands(subparsers: Any) -> None:
    """Add ``download`` and ``cache``."""
    download = add_command(subparsers, "download", run_download)
    download.add_argument("name", metavar="NAME", help="an unknown name lists the known ones")
    cache = add_command(subparsers, "cache", run_cache)
    cache.add_argument("--clear", action="store_true", help="delete every entry")


def run_download(options: argparse.Namespace) -> None:
    """Fetch an open corpus into the data directory (SVLIB_DATA)."""
    from svlib.corpora.download import download_corpus

    download_corpus(options.name)


def run_cache(options: argparse.Namespace) -> None:
    """Print the cache's directory and size."""
    from svlib.cache import clear_cache, get_cache_directory, measure_cache_size

    if options.clear:
        clear_cache()
    print(f"{get_cache_directory()}\n{measure_cache_size() / 1e6:,.1f} MB")
