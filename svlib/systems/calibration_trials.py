"""Calibration of embedding systems, on held-out speakers under many conditions (chapter 16)."""

import zlib
from collections.abc import Mapping, Sequence, Set
from functools import partial
from typing import NamedTuple

import numpy as np

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.audio import SAMPLE_RATE, Signal
from svlib.channel.augmentation import Augmenter
from svlib.channel.filters import apply_frequency_response
from svlib.channel.line import telephone
from svlib.channel.rooms import simulate_room
from svlib.corpora.corpus import Utterance, group_utterances
from svlib.corpora.identity import compute_speaker_marks, get_speaker_identity, sample_speakers
from svlib.corpora.recording import Recording
from svlib.errors import SvlibError
from svlib.metrics.detection import find_false_accept_threshold
from svlib.models.calibration import Calibration, fit_calibration
from svlib.models.quality import compute_quality_terms
from svlib.parallel import map_parallel
from svlib.systems.subsystems import (
    Embeddings,
    Subsystem,
    detect_active_subsystems,
    embed_signal,
    pool_embeddings,
    score_subsystems,
)

FALSE_ACCEPT_TARGET = 0.01  # at the default threshold, in every pair of conditions
# (enrolment, test): the weight of such trials. The common conditions decide most of the fusion.
# A block of speakers shares one "room" and one "low-pass" filter.
CONDITION_PAIRS = {
    ("clean", "clean"): 10,
    ("clean", "line"): 10,
    ("line", "line"): 10,
    ("clean", "augmented"): 1,
    ("augmented", "augmented"): 1,
    ("clean", "room"): 1,
    ("room", "room"): 3,
    ("clean", "low-pass"): 1,
    ("low-pass", "low-pass"): 1,
}
_SHARED_CONDITIONS = ("room", "low-pass")
_BLOCK_SIZE = 10  # speakers
_ENROLMENT_COUNT, _TEST_COUNT = 4, 6  # excerpts of each speaker
_MAX_SPEAKERS_PER_CORPUS = 40
_MIN_SPEAKER_COUNT = 3


class CalibrationTrials(NamedTuple):
    """Flat trials. ``scores`` and ``is_active`` have a column for each subsystem."""

    scores: FloatArray
    is_active: BoolArray
    terms: FloatArray
    is_target: BoolArray
    conditions: IntArray  # indices into CONDITION_PAIRS
    weights: FloatArray


def split_speakers(
    utterances: Sequence[Utterance], excluded_marks: Set[str] = frozenset()
) -> tuple[list[Utterance], list[list[Utterance]]]:
    """Return the training utterances, and the utterances of each calibration speaker.

    Up to half of the speakers calibrate. Each has two utterances or more, and none of
    ``excluded_marks``, which are those of a pretrained subsystem's speakers.
    """
    groups = group_utterances(utterances, "speaker").values()
    candidates = [
        utterance
        for group in groups
        if len(group) > 1 and not excluded_marks & compute_speaker_marks(group[:1])
        for utterance in group
    ]
    speakers = sample_speakers(candidates, _MAX_SPEAKERS_PER_CORPUS)[: len(groups) // 2]
    if len(speakers) < _MIN_SPEAKER_COUNT:
        raise SvlibError(
            f"Training needs {2 * _MIN_SPEAKER_COUNT} speakers with two recordings each, of whom "
            f"{_MIN_SPEAKER_COUNT} are new to the shipped encoder; {len(speakers)} can calibrate."
        )
    names = {group[0].speaker for group in speakers}
    return [utterance for utterance in utterances if utterance.speaker not in names], speakers


def build_calibration_trials(
    subsystems: Mapping[str, Subsystem], speakers: Sequence[Sequence[Utterance]]
) -> CalibrationTrials:
    """Score the speakers against one another in every pair of conditions."""
    blocks = np.arange(len(speakers)) // _BLOCK_SIZE
    jobs = zip(speakers, blocks.tolist(), strict=True)
    embeddings = map_parallel(partial(_embed_speaker, subsystems), jobs, "Calibrating")
    corpora = np.array([get_speaker_identity(group[0])[0] for group in speakers])
    # A real second session is rare in the data, and is the usual case in use.
    has_sessions = np.array([len({each.session for each in group}) > 1 for group in speakers])
    owners = np.repeat(np.arange(len(speakers)), _TEST_COUNT)
    is_target = np.equal.outer(owners, np.arange(len(speakers)))
    parts = []
    for condition, (enrolled, tested) in enumerate(CONDITION_PAIRS):
        is_trial = np.equal.outer(corpora[owners], corpora)  # other corpora are too easy to reject
        if enrolled in _SHARED_CONDITIONS:
            is_trial &= np.equal.outer(blocks[owners], blocks)
        impostor_counts = np.maximum(is_trial.sum(axis=1, keepdims=True) - 1, 1)
        weights = np.where(is_target, 1, 1 / impostor_counts) * np.where(has_sessions, 2, 1)
        weights *= CONDITION_PAIRS[enrolled, tested]
        tests = pool_embeddings(
            [[e] for each in embeddings for e in each[tested][_ENROLMENT_COUNT:]]
        )
        for count in (1, _ENROLMENT_COUNT):
            models = pool_embeddings([each[enrolled][:count] for each in embeddings])
            has_speech = np.outer(tests.quality.duration > 0.3, models.quality.duration > 0.3)
            columns = (
                score_subsystems(subsystems, tests, models),
                detect_active_subsystems(subsystems, tests, models),
                compute_quality_terms(tests.quality, models.quality),
                is_target,
                np.full(is_target.shape, condition),
                weights,
            )
            parts.append([column[is_trial & has_speech] for column in columns])
    return CalibrationTrials(*map(np.concatenate, zip(*parts, strict=True)))


def calibrate_trials(trials: CalibrationTrials) -> tuple[Calibration, float]:
    """Return the calibration, and the lowest threshold that meets the false-accept target."""
    scores, is_active, terms, is_target, conditions, weights = trials
    calibration = fit_calibration(
        scores, is_target, terms, is_active=is_active, trial_weights=weights
    )
    ratios = np.sum(calibration.compute_evidence(scores, terms) * is_active, axis=1)
    thresholds = [0.0]  # evidence against a claim never accepts it
    for condition in np.unique(conditions[~is_target]):
        impostors = ratios[~is_target & (conditions == condition)]
        thresholds.append(find_false_accept_threshold(impostors, FALSE_ACCEPT_TARGET))
    return calibration, max(thresholds)


def _embed_speaker(
    subsystems: Mapping[str, Subsystem], job: tuple[Sequence[Utterance], int]
) -> dict[str, list[Embeddings]]:
    """Return, in each condition, the embeddings of the enrolment excerpts and then the tests."""
    utterances, block = job
    rng = np.random.default_rng(zlib.crc32(ascii(utterances[0].speaker).encode()))
    enrolment = max(group_utterances(utterances, "session").values(), key=len)
    tests = [each for each in utterances if each.session != enrolment[0].session]
    if not tests:
        enrolment, tests = enrolment[::2], enrolment[1::2]
    excerpts = _draw_excerpts(enrolment, _ENROLMENT_COUNT, rng) + _draw_excerpts(
        tests, _TEST_COUNT, rng
    )
    versions = [_apply_conditions(excerpt, block, rng) for excerpt in excerpts]
    return {
        name: [embed_signal(each[name], subsystems) for each in versions] for name in versions[0]
    }


def _draw_excerpts(
    utterances: Sequence[Utterance], count: int, rng: np.random.Generator
) -> list[Signal]:
    """Return excerpts of 1.5 to 10 s, which join several utterances if those are shorter."""
    queue = np.resize(rng.permutation(len(utterances)), 20 * count).tolist()
    excerpts = []
    for _ in range(count):
        length = int(np.exp(rng.uniform(np.log(1.5), np.log(10))) * SAMPLE_RATE)
        signals: list[Signal] = []
        while sum(map(len, signals)) < 0.7 * length and len(signals) < min(len(utterances), 20):
            signals.append(Recording(utterances[queue.pop()]).signal())
        excerpts.append(np.concatenate(signals)[:length])
    return excerpts


def _apply_conditions(signal: Signal, block: int, rng: np.random.Generator) -> dict[str, Signal]:
    cutoff = 1400 * 5 ** (block * 0.382 % 1)  # the golden ratio spreads any number of blocks evenly
    gains_db = -90 * np.clip((np.linspace(0, SAMPLE_RATE / 2, 257) / cutoff - 1) * 5, 0, 1)
    return {
        "clean": signal,
        "line": telephone(signal, seed=int(rng.integers(2**32))),
        "augmented": Augmenter().augment_signal(signal, rng),
        "room": simulate_room(signal, seed=block),
        "low-pass": apply_frequency_response(signal, gains_db).astype(np.float32),
    }
