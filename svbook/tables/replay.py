"""Recordings replayed through measured rooms, against the default decision (chapter 18)."""

from itertools import cycle, product, repeat

import numpy as np
from scipy.signal import fftconvolve

from svbook.analysis import estimate_decision_errors
from svbook.tables.experiments import get_experiment
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.audio import Signal, load_audio, normalise_peak
from svlib.channel import add_reverberation
from svlib.corpora import Recording, build_recording, get_data_directory
from svlib.metrics import Estimate, Trials
from svlib.systems import FusionSystem, compute_scores
from svlib.training import list_held_out_files

_ENROLMENT_COUNT = 4
_PLACEMENTS = ("as measured", "close")  # of the loudspeaker
_CLOSE_DIRECT_RATIO_DB = 15


def compute_replay(corpus: str) -> Rows:
    """Acceptance of genuine tests, of impostors, and of the true speaker's replayed recordings.

    A replay is a convolution with a measured response that training never saw: either the whole
    of it, or its first 0.5 s with the direct sound 15 dB above the reflections, as if the
    loudspeaker were close to the microphone. No loudspeaker's distortion is added.
    """
    system = FusionSystem()
    experiment = get_experiment(corpus, "clean").limit_recordings(_ENROLMENT_COUNT, 1)
    (fold,) = experiment.plan.folds
    enrolment = [[Recording(each) for each in group] for group in fold.enrolment]
    models = system.enrol([[system.features(each) for each in group] for group in enrolment])
    paths = list_held_out_files(get_data_directory() / "room-responses")
    responses = [load_audio(path, audio_channel=0) for path in paths]

    def score_recordings(recordings: list[Recording], truth: np.ndarray) -> Trials:
        tests = [[system.features(each)] for each in recordings]
        return Trials(compute_scores(system, models, tests, len(enrolment)), truth)

    tests = [Recording(test[0]) for test in fold.tests]
    enrolled = [each for group in enrolment for each in group]
    owners = np.repeat(np.arange(len(enrolment)), _ENROLMENT_COUNT)
    sources = {"another session": (tests, experiment.truth), "the enrolment": (enrolled, owners)}
    trials_by_attempt = {("genuine", "none"): score_recordings(tests, experiment.truth)}
    for (source, (recordings, truth)), placement in product(sources.items(), _PLACEMENTS):
        replayed = list(map(_replay_recording, recordings, cycle(responses), repeat(placement)))
        trials_by_attempt[f"replay of {source}", placement] = score_recordings(replayed, truth)
    threshold = system.get_threshold()
    description: dict[str, object] = {
        "corpus": experiment.corpus,
        "protocol": experiment.plan.protocol,
    }
    description |= {"settings": repr(system), "rooms": len(paths), "threshold": threshold}
    rows = []
    for (attempt, placement), trials in trials_by_attempt.items():
        errors = estimate_decision_errors(trials, threshold)
        value, low, high = errors["false_rejects"]
        rows.append(
            description
            | {"attempt": attempt, "placement": placement}
            | {"target_trials": len(trials.targets), "impostor_trials": len(trials.impostors)}
            | Estimate(1 - value, 1 - high, 1 - low).to_columns("accepted")
            | errors["false_accepts"].to_columns("false_accepts")
        )
    return rows


def _replay_recording(recording: Recording, response: Signal, placement: str) -> Recording:
    signal, delay = recording.signal(), np.abs(response).argmax()
    if placement == "close":
        replayed = add_reverberation(signal, response, _CLOSE_DIRECT_RATIO_DB)
    else:
        replayed = fftconvolve(signal, response)[delay : delay + len(signal)]
    return build_recording(normalise_peak(replayed, 0.7))


RECIPES = [
    Recipe(
        "replay",
        compute_replay,
        build_grid(corpus=["librispeech"]),
        check={"corpus": "librispeech"},
        downloads=("room-responses",),
        requires_labels=False,
    )
]
