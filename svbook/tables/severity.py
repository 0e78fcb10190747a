"""The paper's Table 1 at its own size and difficulty (chapter 10). It is written on request."""

import functools
from dataclasses import replace

import numpy as np

from svbook.analysis import build_impaired_line
from svbook.tables.paper import BETAS, MFCC
from svbook.tables.parameterized import select_pair_folds
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.corpora import Corpus, read_corpus
from svlib.experiments import Experiment, build_experiment, run_sweep
from svlib.systems import MfccBaselineSystem, ParameterizedSystem

TEST, DEVELOPMENT = "speech-commands-test", "speech-commands-development"
IMPAIRMENT = "combined"  # a real line has all three
_SEVERITIES = (0.0, 0.25, 0.5, 0.75, 1.0)
_CURVE_SPEAKER_COUNT = 100
_PROBE_RATE = 0.75  # about what 60.7% among 630 speakers becomes among 100
_PROBE_FOLDS = ("0,1", "2,3")
_MFCC_SYSTEM = MfccBaselineSystem(compiled_kmeans=True)
_PAPER_SYSTEM = ParameterizedSystem(compiled_kmeans=True)


def _build_impaired_experiment(corpus: Corpus, severity: float, protocol: str) -> Experiment:
    line = build_impaired_line(IMPAIRMENT, severity)
    return build_experiment(
        corpus, channel="telephone", protocol=protocol, line=line, requires_labels=False
    )


@functools.cache
def choose_severity() -> float:
    """Return the severity at which MFCCs identify about 60.7% of the development speakers.

    No other features are run. A curve on 100 of the speakers gives a first guess. One probe there,
    on all 630, shows how far the curve must be lowered, and the choice is read from it again.
    """

    def measure_rate(corpus: Corpus, severity: float, folds: tuple[str, ...] | None) -> float:
        experiment = _build_impaired_experiment(corpus, severity, "rotate")
        return float(run_sweep(experiment, [_MFCC_SYSTEM], folds).identification.mean())

    corpus = read_corpus(DEVELOPMENT)
    subset = corpus.only(corpus.speakers[:_CURVE_SPEAKER_COUNT])
    rates = [measure_rate(subset, severity, None) for severity in _SEVERITIES]

    def find_severity(rate: float) -> float:
        return round(float(np.interp(-rate, np.negative(rates), _SEVERITIES)), 2)

    probe = find_severity(_PROBE_RATE)
    offset = np.interp(probe, _SEVERITIES, rates) - measure_rate(corpus, probe, _PROBE_FOLDS)
    return find_severity(MFCC / 100 + offset)


def compute_paper_table(corpus: str, beta: float | str, pairs: str) -> Rows:
    """One column of the paper's Table 1, or one more with MFCCs.

    Speech Commands passes through the hard simulated line. Any other corpus, such as NTIMIT, is
    taken as it was recorded.
    """
    source = read_corpus(corpus, speakers="all")
    if corpus == TEST:
        experiment = _build_impaired_experiment(source, choose_severity(), "pairs")
        conditions = {"impairment": IMPAIRMENT, "severity": choose_severity()}
    else:
        channel = "telephone" if source.has_ntimit else "clean"
        experiment = build_experiment(
            source, channel=channel, protocol="pairs", requires_labels=False
        )
        conditions = {}
    system = _MFCC_SYSTEM if isinstance(beta, str) else replace(_PAPER_SYSTEM, beta=beta)
    cells = run_sweep(experiment, [system], select_pair_folds(experiment, pairs))
    return cells.assign(**conditions)


RECIPES = [
    Recipe(
        "paper_table",
        compute_paper_table,
        build_grid(corpus=[TEST], beta=[*BETAS, "mfcc"], pairs=["first", "others"]),
        check={"corpus": TEST, "beta": 1.7, "pairs": "first"},
        requires_labels=False,
        is_optional=True,
    )
]
