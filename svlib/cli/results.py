"""The ``results`` command, which hands over to ``svbook``."""

import argparse
from pathlib import Path
from typing import Any

from svlib.cli.options import add_command
from svlib.errors import SvlibError


def add_commands(subparsers: Any) -> None:
    """Add ``results``."""
    parser = add_command(subparsers, "results", run_results)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all of them")
    parser.add_argument(
        "--check", action="store_true", help="recompute a sample of rows, and write nothing"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIRECTORY",
        help="default: book/results in a checkout, or results in the copy from `svlib book`",
    )
    parser.add_argument(
        "--corpus", help="your own corpus, such as NTIMIT, for the table paper_table"
    )


def run_results(options: argparse.Namespace) -> int:
    """Write the book's full-size result tables."""
    from svbook.tables import check_tables, write_tables

    if not options.check:
        skipped = write_tables(
            options.tables, output_directory=options.output, corpus=options.corpus
        )
        _print_absent_corpora("Not written", skipped)
        return 2 if skipped else 0
    if options.output or options.corpus:
        raise SvlibError("--check compares the book's own tables: omit --output and --corpus.")
    report = check_tables(options.tables)
    for name, row_count in report.row_counts.items():
        print(f"Checked {row_count} rows of {name}.csv")
    _print_absent_corpora("Unchecked", report.unchecked)
    if report.differences:
        print(*report.differences, sep="\n")
        return 1
    if not report.row_counts:
        raise SvlibError("No table was checked. Download the corpora, or set SVLIB_DATA.")
    print("Every recomputed row matches its file.")
    return 0


def _print_absent_corpora(outcome: str, corpora_by_table: dict[str, list[str]]) -> None:
    for name, corpora in corpora_by_table.items():
        print(f"{outcome}: {name}.csv needs {', '.join(corpora)} (see `svlib download`)")
