"""The names of version 0.1 keep working, and the package is typed and free of Jupyter."""

import inspect
import os
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import svlib

CHECKOUT_DIRECTORY = Path(svlib.__file__).parents[1]
# Path: (positional parameters, keyword parameters). Those that end in "=" have a default.
RELEASED_SIGNATURES = {
    "load_audio": ("path", ""),
    "read_corpus": ("where=", "speakers="),
    "mfcc": ("signal", "coefficients= log_first= framing="),
    "pfs": ("signal", "alpha= beta="),
    "telephone": ("signal", "seed= line="),
    "evaluate": ("corpus=", "system= channel= protocol= line="),
    "equal_error_rate": ("target_scores impostor_scores", ""),
    "verify": ("voices name files", "threshold="),
    "identify": ("voices files", "threshold="),
    "corpora.corpus.Corpus": ("name layout utterances left_out= sex= age=", ""),
    "corpora.corpus.Corpus.by_speaker": ("self", ""),
    "corpora.corpus.Corpus.only": ("self speakers name=", ""),
    "channel.Line": ("", "narrow= distortion= response_db= band= snr_db= mu_law="),
    "experiments.evaluation.Evaluation": ("corpus channel line plan system trials", ""),
    "metrics.Trials": ("scores truth", ""),
    "metrics.Estimate": ("value low high", ""),
    "metrics.difference": ("first second name", ""),
    "voices.Verification": ("name accepted score threshold evidence", ""),
    "voices.Identification": ("speaker scores threshold", ""),
    "voices.add_recordings": ("voices name files", ""),
    "systems.make_system": ("name", ""),
    "systems.base.System.enrol": ("self speakers", ""),
    "systems.base.System.score": ("self models tests", ""),
    "systems.segment.Segment": ("", "subset= boundaries= log_first="),
    "systems.background.BackgroundSystem.fit_background": ("self corpora", ""),
}
RELEASED_SUMMARY_KEYS = {
    *("system", "corpus", "protocol", "channel", "line", "settings", "speakers"),
    *("target_trials", "impostor_trials"),
    *(
        rate + end
        for rate in ("identification", "eer", "rank_eer")
        for end in ("", "_low", "_high")
    ),
}
IMPORT_SOURCE = """
import importlib, pkgutil, sys, svlib
for module in pkgutil.walk_packages(svlib.__path__, "svlib."):
    if not module.name.startswith("svlib.training."):  # needs the train extra
        imported = importlib.import_module(module.name)
        for name in getattr(imported, "__all__", ()):
            getattr(imported, name)
print(*{name.partition(".")[0] for name in sys.modules})
"""


@pytest.mark.parametrize("path", RELEASED_SIGNATURES)
def test_released_name_accepts_documented_arguments(path):
    signature = inspect.signature(resolve_name(f"svlib.{path}"))
    positional, keywords = (text.split() for text in RELEASED_SIGNATURES[path])
    positional_names = [name.rstrip("=") for name in positional]
    assert list(signature.parameters)[: len(positional)] == positional_names
    signature.bind(*positional_names, **{name.rstrip("="): None for name in keywords})
    signature.bind(*(name for name in positional if not name.endswith("=")))


def test_released_members_keep_their_meaning():
    corpus = svlib.read_corpus("sample")
    corpus = corpus.only(corpus.speakers[:2], "pair")
    assert (corpus.name, corpus.has_ntimit) == ("pair", False)
    assert [len(group) for group in corpus.by_speaker().values()] == [10, 10]
    evaluation = svlib.evaluate(corpus, system=svlib.systems.make_system("segment"))
    assert evaluation.summary().keys() >= RELEASED_SUMMARY_KEYS
    assert list(evaluation.table()) == ["model", "test", "score", "label", "rank", "fold"]
    assert evaluation.score_file().startswith("model\ttest\tscore\tlabel\n")
    assert tuple(evaluation.identification) == (1, 1, 1)
    assert evaluation.eer.value == evaluation.rank_eer.value == 0
    trials = evaluation.trials
    assert trials.is_target.tolist() == [[True, False], [False, True]]
    np.testing.assert_array_equal(trials.targets, trials.scores.diagonal())
    np.testing.assert_array_equal(trials.impostors, [trials.scores[0, 1], trials.scores[1, 0]])
    assert trials.ranked().scores.tolist() == [[-1, -2], [-2, -1]]
    assert svlib.metrics.difference(trials, trials, "eer").value == 0


def test_released_system_interface_accepts_subclass(sample):
    checked_recordings = []

    class LengthSystem(resolve_name("svlib.systems.base.System")):
        name = "length"

        def features(self, speech):
            return len(speech.signal()) + len(speech.labels().phones)

        def enrol(self, speakers):
            return np.array([sum(group) for group in speakers])

        def score(self, models, tests):
            return np.array([models / sum(test) for test in tests])

        def check_strangers(self, speech):
            checked_recordings.extend(each.utterance.id for each in speech)

    evaluation = svlib.evaluate(sample.only(sample.speakers[:2]), system=LengthSystem())
    assert evaluation.summary()["settings"] == "length()"
    assert len(set(checked_recordings)) == 20


def test_every_module_and_export_imports_without_jupyter():
    output = subprocess.check_output([sys.executable, "-c", IMPORT_SOURCE], text=True)
    assert {"svlib", "numba", "sklearn"} <= set(output.split())
    prefixes = (
        "IPython",
        "ipy",
        "jupyter",
        "anywidget",
        "traitlets",
        "nbformat",
        "sphinx",
        "svbook",
    )
    assert [name for name in output.split() if name.startswith(prefixes)] == []


def test_mypy_rejects_misspelt_name_and_wrong_type(tmp_path):
    program = "import svlib\nsvlib.evalute()\nsvlib.evaluate(channel=3)\nsvlib.evaluate('sample')"
    options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    process = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(CHECKOUT_DIRECTORY)},
        capture_output=True,
        text=True,
    )
    errors = [line for line in process.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 2, process.stdout
    assert 'no attribute "evalute"' in errors[0]
    assert 'Argument "channel"' in errors[1]
    assert (CHECKOUT_DIRECTORY / "svlib/py.typed").is_file()
