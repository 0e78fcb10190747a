"""Resemblyzer, a pretrained neural encoder, beside our systems on the same trials.

``make bench-encoder`` installs it in an environment of its own.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from resemblyzer import VoiceEncoder, preprocess_wav

from benchmarks.timing import Row, compare_timings, extract_uncached_features
from svbook.paths import BOOK_DIRECTORY
from svlib.arrays import FloatArray
from svlib.corpora import Recording
from svlib.experiments import CHANNELS, build_experiment
from svlib.systems import AnySystem, Groups, System, make_system

_ENCODER = VoiceEncoder("cpu", verbose=False)


def _extract_embedding(recording: Recording) -> FloatArray:
    return _ENCODER.embed_utterance(preprocess_wav(recording.signal()))


_get_embedding = cache(_extract_embedding)


@dataclass(frozen=True, kw_only=True, repr=False)
class ResemblyzerSystem(System[FloatArray, FloatArray]):
    """The cosine between mean embeddings. Like ``fusion``, it uses no other enrolled speaker."""

    name = "Resemblyzer"

    def features(self, recording: Recording) -> FloatArray:
        """Return the recording's embedding."""
        return _get_embedding(recording)

    def enrol(self, speakers: Groups[FloatArray]) -> FloatArray:
        """Return each speaker's mean embedding, at unit length."""
        means = np.array([np.mean(embeddings, axis=0) for embeddings in speakers])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def score(self, models: FloatArray, tests: Groups[FloatArray]) -> FloatArray:
        """Return cosine similarities."""
        return self.enrol(tests) @ models.T


def _score_features(system: AnySystem, features: list[Any]) -> FloatArray:
    groups = [features[start : start + 10] for start in range(0, len(features), 10)]
    models = system.enrol([group[2:] for group in groups])
    return system.score(models, [group[:2] for group in groups])


def run_benchmark() -> list[Row]:
    """Write Resemblyzer's error rates to ``book/encoder.csv``, and time it beside ours."""
    peer = ResemblyzerSystem()
    experiments = [
        build_experiment(corpus, channel=channel)
        for corpus in ("test", "librispeech", "librispeech-chapters")
        for channel in CHANNELS
    ]
    experiments.append(build_experiment("harper-valley"))
    rates = pd.DataFrame([experiment.run(peer).summary() for experiment in experiments])
    rates = rates.loc[:, :"rank_eer_high"]
    rates.to_csv(BOOK_DIRECTORY / "encoder.csv", index=False, float_format="%.6g")
    return [_time_system(name, experiments[0].recordings[:100]) for name in ("fusion", "xvector")]


def _time_system(name: str, recordings: list[Recording]) -> Row:
    system, peer = make_system(name), ResemblyzerSystem()
    return compare_timings(
        f"{name}, from {len(recordings)} recordings to scores",
        lambda: _score_features(system, extract_uncached_features(system, recordings)),
        {"Resemblyzer": lambda: _score_features(peer, list(map(_extract_embedding, recordings)))},
        "2× faster",
        3,
    )
