"""The commands that decide who is speaking."""

import argparse
import json
from pathlib import Path
from typing import Any

from svlib.cli.options import (
    add_audio_channel_option,
    add_command,
    add_system_options,
    build_system,
)


def add_commands(subparsers: Any) -> None:
    """Add ``verify``, ``identify`` and ``compare``."""
    verify = add_command(subparsers, "verify", run_verify)
    identify = add_command(subparsers, "identify", run_identify)
    compare = add_command(subparsers, "compare", run_compare)
    for parser in (verify, identify):
        parser.add_argument("voices", type=Path, metavar="VOICES", help="a subdirectory a speaker")
        if parser is verify:
            parser.add_argument("name", metavar="NAME", help="the claimed speaker")
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="of one speaker")
    compare.add_argument("first", type=Path, metavar="A")
    compare.add_argument("second", type=Path, metavar="B")
    for parser in (verify, identify, compare):
        parser.add_argument("--threshold", type=float, help="the lowest score that is accepted")
        add_system_options(parser, "fusion")
        add_audio_channel_option(parser)
        parser.add_argument("--json", action="store_true", help="print one JSON object")


def run_verify(options: argparse.Namespace) -> int:
    """Is NAME speaking? Exits 0 for yes and 1 for no."""
    from svlib.voices import verify

    answer = verify(options.voices, options.name, *options.files, **_get_keywords(options))
    _print_answer(answer, options)
    return 0 if answer.accepted else 1


def run_identify(options: argparse.Namespace) -> None:
    """Which enrolled speaker is speaking, if any?"""
    from svlib.voices import identify

    _print_answer(identify(options.voices, *options.files, **_get_keywords(options)), options)


def run_compare(options: argparse.Namespace) -> int:
    """Are two recordings of one speaker? Exits 0 for yes and 1 for no."""
    from svlib.voices import compare

    answer = compare(options.first, options.second, **_get_keywords(options))
    _print_answer(answer, options)
    return 0 if answer.accepted else 1


def _get_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return {
        "system": build_system(options),
        "threshold": options.threshold,
        "audio_channel": options.audio_channel,
    }


def _print_answer(answer: object, options: argparse.Namespace) -> None:
    print(json.dumps(vars(answer)) if options.json else answer)
