"""Scoring a trial list: each trial enrols one recording and tests another."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from svlib.arrays import IntArray
from svlib.audio import SAMPLE_RATE
from svlib.corpora.catalogue import read_corpus
from svlib.corpora.corpus import summarise_left_out
from svlib.corpora.layouts import AUDIO_SUFFIXES
from svlib.corpora.recording import Recording, build_recording
from svlib.errors import SvlibError
from svlib.experiments.runner import extract_features
from svlib.experiments.score_files import read_trial_list
from svlib.experiments.trial_lists import TrialList, normalise_id
from svlib.files import PathLike
from svlib.parallel import track_progress
from svlib.systems.base import AnySystem, compute_scores
from svlib.systems.registry import make_system

MAX_BLOCK_SIZE = 256  # models, or tests, in one call of System.score


def score_trials(
    trials: TrialList | PathLike,
    audio: PathLike,
    *,
    system: str | AnySystem = "fusion",
    audio_channel: int | None = None,
) -> TrialList:
    """Score every trial of a list. Each recording's features are computed once, and held in memory.

    Parameters
    ----------
    trials : a trial list, or its file
    audio : the directory that the ids are relative to, or a Kaldi directory of those utterance ids.
        An id may lack its extension, and may have ``-`` for ``/``.
    system : a system or its name. Its score must depend on one model and one test alone.
    audio_channel : the channel to read from multichannel recordings

    Returns
    -------
    The same trials in the same order, with ``scores``.
    """
    system = make_system(system) if isinstance(system, str) else system
    if not system.has_independent_scores:
        raise _build_dependence_error(system)
    trials = trials if isinstance(trials, TrialList) else read_trial_list(trials)
    pairs = trials.get_pairs()
    recordings = _find_recordings(trials, Path(audio).expanduser(), audio_channel)
    system.check_strangers(recordings)
    if system.has_fixed_band and len({min(r.sample_rate, SAMPLE_RATE) for r in recordings}) > 1:
        raise SvlibError(f"{audio} mixes sample rates, and {system.name} needs one. Resample it.")
    features = extract_features(system, recordings)
    _check_independence(system, features)
    scores = np.empty(len(pairs))
    for block in track_progress(list(_group_trials(pairs)), "Scoring"):
        models = system.enrol([[features[index]] for index in pairs[block[0], 0]])
        tests = [[features[index]] for index in pairs[block[:, 0], 1]]
        scores[block] = compute_scores(system, models, tests, block.shape[1])
    return replace(trials, name=f"{system.name} on {Path(trials.name).name}", scores=scores)


def _group_trials(pairs: IntArray) -> Iterator[IntArray]:
    """Yield trial indices in blocks of shape (test_count, model_count).

    Models share a block only if they have the same tests, so no unlisted pair is scored.
    """
    order = np.lexsort((pairs[:, 1], pairs[:, 0]))
    columns_by_tests: dict[bytes, list[IntArray]] = {}
    for column in np.split(order, np.flatnonzero(np.diff(pairs[order, 0])) + 1):
        columns_by_tests.setdefault(pairs[column, 1].tobytes(), []).append(column)
    for matrix in map(np.column_stack, columns_by_tests.values()):
        for row in range(0, matrix.shape[0], MAX_BLOCK_SIZE):
            for column_index in range(0, matrix.shape[1], MAX_BLOCK_SIZE):
                yield matrix[row:, column_index:][:MAX_BLOCK_SIZE, :MAX_BLOCK_SIZE]


def _check_independence(system: AnySystem, features: Sequence[Any]) -> None:
    """Raise if one trial's score changes when other models and tests are scored with it."""
    groups = [[recording_features] for recording_features in features[:3]]
    together = compute_scores(system, system.enrol(groups), groups, len(groups))
    alone = compute_scores(system, system.enrol(groups[:1]), groups[-1:], 1)
    if not np.isclose(alone[0, 0], together[-1, 0], rtol=1e-3, atol=1e-3):
        raise _build_dependence_error(system)


def _build_dependence_error(system: AnySystem) -> SvlibError:
    return SvlibError(
        f"The scores of {system.name} depend on who else is enrolled or tested, which a trial list "
        "does not define. Use `svlib evaluate`, or a system with has_independent_scores = True, "
        "such as fusion."
    )


def _find_recordings(
    trials: TrialList, directory: Path, audio_channel: int | None
) -> list[Recording]:
    """Return the recording of each of ``trials.ids``."""
    if not directory.is_dir():
        raise SvlibError(f"{directory} is not a directory. Give the recordings' root as --audio.")
    if (directory / "wav.scp").is_file():
        corpus = read_corpus(directory, speakers="all", audio_channel=audio_channel)
        recordings = {utterance.id: Recording(utterance) for utterance in corpus.utterances}
        names = _match_ids(trials, recordings, directory, summarise_left_out(corpus.left_out))
        return [recordings[name] for name in names]
    paths = {name for name in trials.ids if (directory / name).is_file()}
    if len(paths) < len(trials.ids):  # "*" follows a linked speaker directory; "**" does not
        found = [*directory.glob("*"), *directory.glob("*/**/*")]
        audio_paths = (path for path in found if path.suffix.lower() in AUDIO_SUFFIXES)
        paths.update(path.relative_to(directory).as_posix() for path in audio_paths)
    names = _match_ids(trials, paths, directory)
    return [build_recording(directory / name, audio_channel=audio_channel) for name in names]


def _match_ids(
    trials: TrialList, names: Collection[str], directory: Path, details: str = ""
) -> list[str]:
    """Return the one item of ``names`` that each of ``trials.ids`` means."""
    aliases: dict[str, list[str]] = {}
    for name in names:
        aliases.setdefault(normalise_id(name), []).append(name)
    matches = {
        name: [name] if name in names else aliases.get(normalise_id(name), [])
        for name in trials.ids
    }
    if missing := [name for name, candidates in matches.items() if not candidates]:
        raise SvlibError(
            f"{directory} has no recording for {len(missing):,} of the {len(matches):,} ids in "
            f"{trials.name}, such as {', '.join(map(repr, missing[:3]))}. Each id must be a path "
            f"relative to --audio, or an utterance id of a Kaldi directory.{details}"
        )
    for name, candidates in matches.items():
        if len(candidates) > 1:
            raise SvlibError(
                f"{trials.name}: {name!r} could be {' or '.join(sorted(candidates))} in "
                f"{directory}. Write the id in full."
            )
    return [candidates[0] for candidates in matches.values()]
