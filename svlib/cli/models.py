"""The commands that train models and extract embeddings."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svlib.cli.options import (
    add_command,
    add_corpus_options,
    add_system_options,
    build_system,
    check_corpus_output,
    read_named_corpus,
)
from svlib.errors import SvlibError
from svlib.files import write_atomically
from svlib.systems.registry import make_system

if TYPE_CHECKING:
    from svlib.corpora.corpus import Corpus
    from svlib.systems.background import BackgroundSystem

_ENCODER_OPTIONS = ("steps", "seed", "rooms", "noises", "device")


def add_commands(subparsers: Any) -> None:
    """Add ``train``, ``background`` and ``embed``."""
    train = add_command(subparsers, "train", run_train)
    train.add_argument("corpora", nargs="+", metavar="CORPUS")
    train.add_argument("--system", required=True, help="a system or plug-in with a background")
    train.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="the model; with xvector, a name ending in .onnx trains a new encoder",
    )
    add_corpus_options(train)
    train.add_argument("--steps", type=int, help="of an encoder's training")
    train.add_argument("--seed", type=int, help="of an encoder's training")
    train.add_argument(
        "--rooms", type=Path, metavar="DIR", help="impulse responses, for an encoder"
    )
    train.add_argument(
        "--noises", type=Path, metavar="DIR", help="noise recordings, for an encoder"
    )
    train.add_argument("--device", choices=["cpu", "cuda"], help="for an encoder (default: cpu)")

    background = add_command(subparsers, "background", run_background)
    background.add_argument("systems", nargs="+", metavar="SYSTEM")
    background.add_argument(
        "--output", type=Path, default=Path(), metavar="DIR", help="default: the working directory"
    )

    embed = add_command(subparsers, "embed", run_embed)
    embed.add_argument("corpus", metavar="CORPUS")
    embed.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="a .npz: ids, speakers, embeddings",
    )
    add_system_options(embed, "xvector")
    add_corpus_options(embed)


def run_train(options: argparse.Namespace) -> None:
    """Fit a background or an encoder on your own speakers, for use with --model."""
    from svlib.corpora.screening import screen_corpus

    is_encoder = options.output.suffix.lower() == ".onnx"
    if is_encoder and options.system != "xvector":
        raise SvlibError(f"{options.output}: only --system xvector writes an .onnx file.")
    given_options = [name for name in _ENCODER_OPTIONS if getattr(options, name) is not None]
    if given_options and not is_encoder:
        raise SvlibError(f"--{given_options[0]} needs --system xvector and --output FILE.onnx.")
    system = None if is_encoder else _make_background_system(options.system)
    corpora = [read_named_corpus(name, options) for name in options.corpora]
    check_corpus_output(options.output, corpora, _is_model_file)
    needs_labels = system is not None and system.requires_training_labels
    corpora = [screen_corpus(corpus, requires_labels=needs_labels)[0] for corpus in corpora]
    for corpus in corpora:
        _report_left_out(corpus.left_out)
    if system is None:
        _train_encoder(corpora, options)
    else:
        system.fit_background(*corpora).save_model(options.output)
    print(f"Wrote {options.output}")


def run_background(options: argparse.Namespace) -> None:
    """Repeat the recipe of a shipped background, and write DIR/SYSTEM.npz for use with --model."""
    from svlib.corpora.catalogue import read_corpus
    from svlib.corpora.screening import screen_corpus

    for system in list(map(_make_background_system, options.systems)):
        path = options.output / f"{system.name}.npz"
        check_corpus_output(path, [], _is_model_file)
        corpora = (read_corpus(name) for name in system.training_corpora)
        screened = (screen_corpus(corpus, requires_labels=False)[0] for corpus in corpora)
        system.fit_background(*screened).save_model(path)
        print(f"Wrote {path}")


def run_embed(options: argparse.Namespace) -> None:
    """Write the speaker embedding of every utterance of a corpus."""
    import numpy as np

    from svlib.experiments.embeddings import embed_corpus

    system, corpus = build_system(options), read_named_corpus(options.corpus, options)
    check_corpus_output(options.output, [corpus], lambda path: _has_array(path, "embeddings"))
    ids, speakers, embeddings, left_out = embed_corpus(corpus, system)
    with write_atomically(options.output) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, ids=ids, speakers=speakers, embeddings=embeddings)
    _report_left_out(left_out)
    print(f"Wrote {len(ids):,} embeddings of dimension {embeddings.shape[1]} to {options.output}")


def _make_background_system(name: str) -> "BackgroundSystem[Any, Any]":
    from svlib.systems.background import BackgroundSystem

    system = make_system(name)
    if not isinstance(system, BackgroundSystem):
        raise SvlibError(f"The system {name} has nothing to train: it is not a BackgroundSystem.")
    return system


def _train_encoder(corpora: list["Corpus"], options: argparse.Namespace) -> None:
    from svlib.training.loop import train_encoder
    from svlib.training.settings import TrainingSettings

    values = {"step_count": options.steps, "seed": options.seed}
    train_encoder(
        corpora,
        options.output,
        TrainingSettings(**{name: value for name, value in values.items() if value is not None}),
        room_directory=options.rooms,
        noise_directory=options.noises,
        device=options.device or "cpu",
        on_checkpoint=lambda step, loss: print(f"Step {step}: loss {loss:.3f}", flush=True),
    )


def _is_model_file(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" or _has_array(path, "metadata")


def _has_array(path: Path, name: str) -> bool:
    import zipfile

    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return f"{name}.npy" in archive.namelist()


def _report_left_out(left_out: dict[str, str]) -> None:
    from svlib.corpora.corpus import summarise_left_out

    if left_out:
        print(f"Left out:{summarise_left_out(left_out)}", file=sys.stderr)
