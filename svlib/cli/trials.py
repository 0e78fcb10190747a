"""The commands on trial lists and score files: ``score`` and ``metrics``."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svlib.cli.options import (
    add_audio_channel_option,
    add_command,
    add_system_options,
    build_system,
    check_corpus_output,
)
from svlib.errors import check_choice
from svlib.files import check_output_path, write_atomically

if TYPE_CHECKING:
    from svlib.experiments.score_reports import ScoreReport

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def add_commands(subparsers: Any) -> None:
    """Add ``score`` and ``metrics``."""
    parser = add_command(subparsers, "score", run_score)
    add = parser.add_argument
    add(
        "trials", type=_parse_path, metavar="TRIALS", help="lines of '1 a b', 'a b target' or 'a b'"
    )
    add(
        "--audio",
        type=_parse_path,
        required=True,
        metavar="DIRECTORY",
        help="the directory that the ids are relative to, or a Kaldi directory",
    )
    add("--output", type=_parse_path, required=True, metavar="FILE", help="the score file to write")
    add_system_options(parser, "fusion")
    add_audio_channel_option(parser)

    add = add_command(subparsers, "metrics", run_metrics).add_argument
    add(
        "scores", type=_parse_path, metavar="SCORES", help="of svlib, Kaldi, WeSpeaker, SpeechBrain"
    )
    add("--key", type=_parse_path, metavar="TRIALS", help="a labelled list of the same trials")
    add("--against", type=_parse_path, metavar="SCORES", help="a second file, for a paired test")
    add("--utt2spk", type=_parse_path, metavar="FILE", help="each id's speaker, for intervals")
    add("--prior", type=float, default=0.01, metavar="P", help="of a target trial (default: 0.01)")
    add(
        "--false-accept-rate",
        type=float,
        metavar="RATE",
        help="give the threshold for this rate, from 0 to 1 (default: the threshold of minDCF)",
    )
    add("--plot", type=_parse_path, metavar="FILE", help="write a DET plot: .png, .pdf or .svg")
    add("--json", action="store_true", help="print one JSON object, with rates as fractions")


def run_score(options: argparse.Namespace) -> int:
    """Score a trial list, in its order, into a score file."""
    from svlib.experiments.score_files import is_score_file, write_score_file
    from svlib.experiments.scoring import score_trials

    check_output_path(options.output, [options.trials])
    check_corpus_output(options.output, [], is_score_file)
    system = build_system(options)
    scored = score_trials(
        options.trials, options.audio, system=system, audio_channel=options.audio_channel
    )
    write_score_file(scored, options.output)
    print(f"Wrote {len(scored.get_scores()):,} scores of {system!r} to {options.output}")
    return 0


def run_metrics(options: argparse.Namespace) -> int:
    """Compute the EER, DCF, Cllr and a threshold from a score file, or compare two files."""
    from svlib.experiments.score_reports import compare_scores, evaluate_scores

    if options.plot:
        check_choice("The extension of --plot", options.plot.suffix.lower(), PLOT_SUFFIXES)
        inputs = (options.scores, options.key, options.against, options.utt2spk)
        check_output_path(options.plot, filter(None, inputs))
    settings = {
        name: getattr(options, name) for name in ("key", "prior", "false_accept_rate", "utt2spk")
    }
    if options.against:
        comparison = compare_scores(options.scores, options.against, **settings)
        reports = [comparison.first, comparison.second]
        print(json.dumps(comparison.summary()) if options.json else comparison)
    else:
        reports = [evaluate_scores(options.scores, **settings)]
        print(json.dumps(reports[0].summary()) if options.json else reports[0])
    if options.plot:
        _write_det_plot(reports, options.plot)
    return 0


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _write_det_plot(reports: Sequence["ScoreReport"], path: Path) -> None:
    from matplotlib.figure import Figure

    from svlib.metrics.det import plot_det

    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.add_subplot()
    eers = [report.eer.value for report in reports]
    limits = (0.0001 if min(eers) < 0.01 else 0.001, 0.6 if max(eers) < 0.3 else 0.99)
    lines = [plot_det(axes, *report.trials.split_scores(), limits=limits) for report in reports]
    labels = [f"{report.trials.name}: EER {report.eer}" for report in reports]
    for text in axes.legend(lines, labels, loc="upper right", fontsize="small").get_texts():
        text.set(parse_math=False, in_layout=False)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format=path.suffix[1:].lower(), dpi=150)
