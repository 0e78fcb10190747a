"""Identification for many systems on many folds, one cached cell at a time (chapter 10)."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from svlib.arrays import BoolArray, FloatArray
from svlib.cache import cached
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError, check_choice
from svlib.experiments.runner import Experiment, IndexedFold, run_fold
from svlib.metrics.bootstrap import Estimate, bootstrap_speakers, build_mean_statistic
from svlib.metrics.trials import compute_ranks
from svlib.models.identification import mark_identified
from svlib.parallel import map_parallel, track_progress
from svlib.systems.base import AnySystem
from svlib.systems.pfs import SpeakerMixtureSystem

CORRECT_MARK, ERROR_MARK = ".", "x"


def run_sweep(
    experiment: Experiment, systems: Iterable[AnySystem], folds: Collection[str] | None = None
) -> pd.DataFrame:
    """Run each system on each fold, or on the named ``folds`` only.

    A stopped sweep resumes from the cache. The systems go to joblib, so
    ``joblib.parallel_config("dask")`` sends them to a cluster.

    Returns
    -------
    A row for each system and fold, with the system's settings, its ``identification`` rate, and
    ``marks``: a dot for each speaker who was identified and an x for each who was not.

    Examples
    --------
    >>> from svlib.experiments import build_experiment
    >>> from svlib.systems import ParameterizedSystem
    >>> systems = [ParameterizedSystem(beta=beta) for beta in (1, 2)]
    >>> run_sweep(build_experiment("sample"), systems)[["beta", "fold"]].values.tolist()
    [[1, 'sa'], [2, 'sa']]
    """
    plan = experiment.plan
    fold_names = [fold.name for fold in plan.folds]
    for name in folds or ():
        check_choice("folds", name, fold_names)
    if any(len(fold.tests) != len(plan.speakers) for fold in plan.folds):
        raise SvlibError("A sweep needs one test for each speaker. Use protocol rotate or pairs.")
    run_system = partial(_run_system, experiment, fold_names if folds is None else folds)
    return pd.DataFrame(
        [row for rows in map_parallel(run_system, systems, "Sweep") for row in rows]
    )


def estimate_identification(cells: pd.DataFrame) -> Estimate:
    """Return the identification rate over some rows of a sweep, with its interval."""
    return _bootstrap_mean(_compute_speaker_rates(cells))


def estimate_gain(
    cells: pd.DataFrame, reference_cells: pd.DataFrame, *, relative: bool = False
) -> Estimate:
    """Return the rate over ``cells`` minus that over ``reference_cells``, paired by speaker.

    With ``relative``, the difference is a fraction of the rate over ``reference_cells``.
    """
    if sorted(cells.fold) != sorted(reference_cells.fold):
        raise SvlibError("A paired difference needs the same folds on both sides.")
    reference_rates = _compute_speaker_rates(reference_cells)
    gains = _compute_speaker_rates(cells) - reference_rates
    if not relative:
        return _bootstrap_mean(gains)
    return bootstrap_speakers(
        lambda counts: float(counts @ gains / (counts @ reference_rates)), len(gains)
    )


@dataclass(frozen=True)
class _LazyFeatures:
    """A system's features, computed only if some cell is missing from the cache."""

    system: AnySystem
    recordings: list[Recording]

    @cached_property
    def features(self) -> list[Any]:
        if _has_paper_methods(self.system):
            return self.system.extract_batched_features(self.recordings)
        return [self.system.features(recording) for recording in self.recordings]


def _run_system(
    experiment: Experiment, fold_names: Collection[str], system: AnySystem
) -> list[dict[str, Any]]:
    system.check_strangers(experiment.recordings)
    lazy_features, plan = _LazyFeatures(system, experiment.recordings), experiment.plan
    description = {
        "system": system.name,
        "corpus": experiment.corpus,
        "protocol": plan.protocol,
        "channel": experiment.channel,
        "line": experiment.line,
        "settings": repr(system),
        **system.get_settings(),
    }
    rows = []
    folds = list(zip(plan.folds, experiment.folds, strict=True))
    for fold, indexed_fold in track_progress(folds, "Folds"):
        if fold.name in fold_names:
            is_correct = _identify_speakers(lazy_features, indexed_fold)
            cell = {
                "fold": fold.name,
                "target_trials": len(is_correct),
                "identification": is_correct.mean(),
                "marks": "".join(np.where(is_correct, CORRECT_MARK, ERROR_MARK)),
            }
            rows.append(description | cell)
    return rows


@cached
def _identify_speakers(lazy_features: _LazyFeatures, fold: IndexedFold) -> BoolArray:
    system = lazy_features.system
    if _has_paper_methods(system):
        enrolment, tests = fold.select_features(lazy_features.features)
        return mark_identified(system.enrol(enrolment), [np.concatenate(test) for test in tests])
    _, scores = run_fold(system, fold, lazy_features.features)
    return compute_ranks(scores).diagonal() == 1


def _has_paper_methods(system: AnySystem) -> TypeGuard[SpeakerMixtureSystem]:
    """Whether the shortcuts apply, which would bypass a subclass's ``features`` or ``score``."""
    return all(
        getattr(type(system), name) is getattr(SpeakerMixtureSystem, name)
        for name in ("features", "score")
    )


def _compute_speaker_rates(cells: pd.DataFrame) -> FloatArray:
    return (np.array([list(marks) for marks in cells.marks]) == CORRECT_MARK).mean(axis=0)


def _bootstrap_mean(values: FloatArray) -> Estimate:
    return bootstrap_speakers(build_mean_statistic(values, np.arange(len(values))), len(values))
