"""Diarization: the choice of its threshold, and its errors on real calls (chapter 17)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.audio import SAMPLE_RATE, Signal, normalise_peak
from svlib.channel import simulate_room, telephone
from svlib.corpora import Recording, Utterance, compute_speaker_marks, read_corpus
from svlib.experiments import STOPPING_THRESHOLD, embed_windows, label_windows
from svlib.metrics import DiarizationErrors, Turn, bootstrap_speakers, compute_diarization_errors
from svlib.systems import XVectorSystem

_COLLAR = 0.25  # seconds on each side
_SCORING_RULES = {"collar": (_COLLAR, True), "strict": (0.0, False)}  # collar, skip_overlap
_THRESHOLDS = np.arange(0, 0.61, 0.025).round(3)
_CONVERSATION_COUNT, _TURNS_PER_SPEAKER = 15, 5
_SPEAKER_COUNTS = (2, 3, 4)


def compute_diarization_threshold(corpus: str, channel: str) -> Rows:
    """Errors at each threshold, on conversations of speakers whom the encoder never trained on."""
    training_marks = XVectorSystem().get_pretrained_marks()
    groups = read_corpus(corpus).by_speaker().values()
    speakers = [group for group in groups if not training_marks & compute_speaker_marks(group)]
    conversations = []
    for seed in range(_CONVERSATION_COUNT):
        rng = np.random.default_rng(seed)
        indices = rng.permutation(len(speakers))[: _SPEAKER_COUNTS[seed % len(_SPEAKER_COUNTS)]]
        signal, reference = _build_conversation([speakers[i] for i in indices], channel, rng)
        conversations.append((reference, embed_windows(signal)))
    description = {"corpus": corpus, "protocol": "simulated conversations", "channel": channel}
    description |= {"settings": f"collar={_COLLAR}"}
    rows = []
    for threshold in _THRESHOLDS:
        pairs = [(turns, label_windows(windows, threshold)) for turns, windows in conversations]
        row = description | {"speakers": len(speakers), "threshold": threshold}
        rows.append(row | _summarise_errors(pairs, "collar"))
    return rows


def compute_diarization(corpus: str) -> Rows:
    """Errors on two-sided calls, beside those of giving all the detected speech to one speaker."""
    calls = []
    for utterance in read_corpus(corpus).utterances:
        turns = pd.read_csv(utterance.path.with_name("turns.csv")).itertuples(index=False)
        calls.append(
            ([Turn(*turn) for turn in turns], embed_windows(Recording(utterance).signal()))
        )
    rows = []
    for method, threshold in {"clustering": STOPPING_THRESHOLD, "one speaker": -1.0}.items():
        pairs = [(reference, label_windows(windows, threshold)) for reference, windows in calls]
        for rule in _SCORING_RULES:
            row = {"corpus": corpus, "protocol": "mixed calls", "method": method, "scoring": rule}
            rows.append(
                row | {"settings": f"threshold={threshold}"} | _summarise_errors(pairs, rule)
            )
    return rows


def _build_conversation(
    speakers: Sequence[Sequence[Utterance]], channel: str, rng: np.random.Generator
) -> tuple[Signal, list[Turn]]:
    """Join turns of 1 to 4 s in random order, from one session of each speaker.

    On the channel "telephone" each speaker has a line of their own; on "room" all share a room.
    """
    turns = []
    for utterances in speakers:
        session = utterances[int(rng.integers(len(utterances)))].session
        candidates = [each for each in utterances if each.session == session]
        line_seed = int(rng.integers(2**32))
        for index in rng.permutation(len(candidates))[:_TURNS_PER_SPEAKER]:
            signal = Recording(candidates[index]).signal()[-int(rng.uniform(1, 4) * SAMPLE_RATE) :]
            if channel == "telephone":
                signal = telephone(signal, seed=line_seed)
            turns.append((utterances[0].speaker, normalise_peak(signal, 0.7)))
    signals, reference, start = [], [], 0.0
    for index in rng.permutation(len(turns)):
        speaker, signal = turns[index]
        signals.append(np.pad(signal, (0, int(rng.integers(SAMPLE_RATE)))))
        reference.append(Turn(start, start + len(signal) / SAMPLE_RATE, speaker))
        start += len(signals[-1]) / SAMPLE_RATE
    signal = np.concatenate(signals)
    if channel == "room":
        signal = simulate_room(signal, seed=int(rng.integers(2**32)))
    return signal, reference


def _summarise_errors(
    pairs: Sequence[tuple[list[Turn], list[Turn]]], rule: str
) -> dict[str, float]:
    """Pool the errors of (reference, hypothesis) pairs. The interval resamples the recordings."""
    collar, skip_overlap = _SCORING_RULES[rule]
    durations = np.array(
        [compute_diarization_errors(*p, collar=collar, skip_overlap=skip_overlap) for p in pairs]
    )
    rate = bootstrap_speakers(
        lambda counts: DiarizationErrors(*counts @ durations).rate, len(pairs)
    )
    pooled = DiarizationErrors(*durations.sum(axis=0))
    speaker_counts = np.array([[len({t.speaker for t in turns}) for turns in p] for p in pairs])
    excess_counts = speaker_counts[:, 1] - speaker_counts[:, 0]
    return {
        "recordings": len(pairs),
        "scored_duration": pooled.total,
        **rate.to_columns("der"),
        "missed": pooled.missed / pooled.total,
        "false_alarm": pooled.false_alarm / pooled.total,
        "confusion": pooled.confusion / pooled.total,
        "too_few_speakers": np.mean(excess_counts < 0),
        "too_many_speakers": np.mean(excess_counts > 0),
    }


RECIPES = [
    Recipe(
        "diarization_threshold",
        compute_diarization_threshold,
        build_grid(corpus=["librispeech-chapters-dev"], channel=["clean", "telephone", "room"]),
        check={"corpus": "librispeech-chapters-dev", "channel": "clean"},
        requires_labels=False,
        trial_count=_CONVERSATION_COUNT,
    ),
    Recipe(
        "diarization",
        compute_diarization,
        build_grid(corpus=["harper-valley-calls"]),
        check={"corpus": "harper-valley-calls"},
        requires_labels=False,
        trial_count=40,
    ),
]
