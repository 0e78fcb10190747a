"""Options that several commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svlib.errors import SvlibError
from svlib.files import check_output_path
from svlib.systems.registry import SYSTEMS, make_system, read_model_system

if TYPE_CHECKING:
    from svlib.corpora.corpus import Corpus
    from svlib.systems.base import AnySystem


def add_command(
    subparsers: Any, name: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    """Add the command ``name``, described by the docstring of ``run``, and return its parser."""
    parser = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def add_system_options(parser: argparse.ArgumentParser, default: str) -> None:
    """Add the options that :func:`build_system` reads."""
    parser.set_defaults(default_system=default)
    parser.add_argument(
        "--system",
        help=f"{', '.join(SYSTEMS)}, package.module:Class or FILE.onnx (default: {default})",
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="a model from `svlib train`")
    parser.add_argument("--alpha", type=float, help="for pfs: the number of regions")
    parser.add_argument("--beta", type=float, help="for pfs: the ratio of successive widths")


def build_system(options: argparse.Namespace) -> "AnySystem":
    """Return the system that the options select. A model file names its own system."""
    settings = {name: getattr(options, name) for name in ("alpha", "beta")}
    settings = {name: value for name, value in settings.items() if value is not None}
    name = options.system or (options.model and read_model_system(options.model))
    return make_system(name or options.default_system, model=options.model, **settings)


def add_audio_channel_option(parser: argparse.ArgumentParser) -> None:
    """Add ``--audio-channel``."""
    parser.add_argument(
        "--audio-channel", type=int, metavar="N", help="the channel to read, counted from 0"
    )


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`read_named_corpus` reads."""
    parser.add_argument(
        "--speakers", choices=["development", "test", "all"], help="of full TIMIT (default: test)"
    )
    parser.add_argument(
        "--pattern", help="how paths name the speaker and session; see the appendix"
    )
    add_audio_channel_option(parser)


def read_named_corpus(name: str | None, options: argparse.Namespace) -> "Corpus":
    """Read a corpus. An existing path takes precedence over an open corpus of the same name."""
    from svlib.corpora.catalogue import read_corpus

    return read_corpus(
        Path(name) if name and Path(name).exists() else name,
        speakers=options.speakers or "",
        pattern=options.pattern,
        audio_channel=options.audio_channel,
    )


def check_corpus_output(
    path: Path, corpora: Sequence["Corpus"], is_own_format: Callable[[Path], bool]
) -> None:
    """Refuse an output path, before any work is done, if writing it could destroy an input.

    ``is_own_format`` says whether an existing file is an earlier output of the same command.
    """
    from svlib.corpora.layouts import AUDIO_SUFFIXES

    check_output_path(path, (each.path for corpus in corpora for each in corpus.utterances))
    if path.suffix.lower() in AUDIO_SUFFIXES:
        raise SvlibError(f"{path}: the output must not be named like a recording.")
    if path.is_file() and path.stat().st_size and not is_own_format(path):
        raise SvlibError(f"{path} exists and holds something else. Choose another path.")
