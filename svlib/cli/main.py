"""The entry point. Each command imports what it needs when it runs, so that all start fast."""

import argparse
import io
import sys
import traceback
from collections.abc import Sequence

from svlib.cli import book, evaluation, maintenance, models, results, trials, voices
from svlib.errors import SvlibError

_FAILURE_STATUS = 2  # 1 means "rejected"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return 0 for success, 1 for a rejection, or 2 for any failure."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # names may be in any script
    options = build_parser().parse_args(arguments)
    if "" not in sys.path:
        sys.path.append("")  # plug-ins in the working directory
    try:
        return options.run(options) or 0
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    except SvlibError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "out of memory. Use shorter recordings or fewer of them."
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} in {frame.filename}, line {frame.lineno}: {error}"
    print(f"svlib: {message}", file=sys.stderr)
    return _FAILURE_STATUS


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands."""
    parser = argparse.ArgumentParser(prog="svlib", description="Speaker recognition that runs.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (evaluation, voices, trials, models, maintenance, book, results):
        module.add_commands(subparsers)
    return parser
