"""The command that evaluates a system on a corpus."""

import argparse
import json
from pathlib import Path
from typing import Any

from svlib.cli.options import (
    add_command,
    add_corpus_options,
    add_system_options,
    build_system,
    check_corpus_output,
    read_named_corpus,
)
from svlib.files import write_atomically


def add_commands(subparsers: Any) -> None:
    """Add ``evaluate``."""
    parser = add_command(subparsers, "evaluate", run_evaluate)
    parser.add_argument(
        "corpus", nargs="?", metavar="CORPUS", help="default: SVLIB_CORPUS, or the sample"
    )
    add_system_options(parser, "segment")
    parser.add_argument("--channel", default="clean", choices=["clean", "telephone", "mismatch"])
    parser.add_argument("--protocol", help="a protocol's name; the default suits the corpus")
    parser.add_argument(
        "--enrolment-count", type=int, metavar="N", help="recordings that enrol each speaker"
    )
    add_corpus_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, with rates as fractions")
    parser.add_argument("--scores", type=Path, metavar="FILE", help="write one trial a line")


def run_evaluate(options: argparse.Namespace) -> None:
    """Measure a system's error rates on a corpus."""
    from svlib.experiments.runner import evaluate
    from svlib.experiments.score_files import is_score_file

    system, corpus = build_system(options), read_named_corpus(options.corpus, options)
    if options.scores:
        check_corpus_output(options.scores, [corpus], is_score_file)
    evaluation = evaluate(
        corpus,
        system=system,
        channel=options.channel,
        protocol=options.protocol,
        enrolment_count=options.enrolment_count,
    )
    if options.scores:
        with write_atomically(options.scores) as temporary_path:
            temporary_path.write_text(evaluation.score_file(), encoding="utf-8", newline="\n")
    summary = evaluation.summary() | {"left_out": evaluation.plan.left_out}
    print(json.dumps(summary) if options.json else evaluation)
