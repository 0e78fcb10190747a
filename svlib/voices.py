"""Who is speaking? Decisions about recordings, and a directory with a subdirectory a speaker.

A replayed or cloned voice can pass these checks, so they must guard nothing (chapter 18).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from svlib.audio import AudioSource, Seconds
from svlib.corpora.corpus import Utterance, summarise_left_out
from svlib.corpora.layouts import AUDIO_SUFFIXES, normalise_name
from svlib.corpora.recording import Recording, build_recording
from svlib.corpora.trees import read_voices
from svlib.errors import SvlibError, check_range
from svlib.files import PathLike, write_atomically
from svlib.parallel import MIN_PARALLEL_RECORDINGS, map_parallel
from svlib.systems.base import AnySystem, Explanation
from svlib.systems.registry import make_system

AudioSources: TypeAlias = AudioSource | Sequence[AudioSource]

MIN_SPEECH_DURATION: Seconds = 0.8  # in a test, and in an enrolment
MIN_RECORDING_SPEECH: Seconds = 0.2  # in each of their recordings


@dataclass(frozen=True)
class Verification:
    """The answer to "is this NAME?". The default system scores natural log-likelihood ratios.

    Attributes
    ----------
    evidence : what each subsystem adds to the score
    limitations : why the recordings support only a weaker score, if they do
    left_out : enrolment recordings that could not be used, with the reason
    """

    name: str
    accepted: bool
    score: float
    threshold: float
    evidence: dict[str, float]
    limitations: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        verdict = "Accepted as" if self.accepted else "Rejected: not"
        figures = f"(score {self.score:z.1f}, threshold {self.threshold:z.1f})"
        return f"{verdict} {self.name} {figures}{_format_notes(self.limitations, self.left_out)}"


@dataclass(frozen=True)
class Identification:
    """The answer to "who is this?". ``speaker`` is ``None`` if it is nobody known.

    ``scores`` has the best first, and ``limitations`` describes that one's trial.
    """

    speaker: str | None
    scores: dict[str, float]
    threshold: float
    limitations: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        verdict = "Nobody known" if self.speaker is None else self.speaker
        rows = "".join(f"\n{score:z8.1f}  {name}" for name, score in self.scores.items())
        notes = _format_notes(self.limitations, self.left_out)
        return f"{verdict} (threshold {self.threshold:z.1f}){rows}{notes}"


def verify(
    voices: PathLike,
    name: str,
    *files: AudioSources,
    threshold: float | None = None,
    system: str | AnySystem = "fusion",
    audio_channel: int | None = None,
) -> Verification:
    """Decide whether ``files``, taken together, are the speaker ``name``.

    The answer depends on that speaker's recordings alone.

    Parameters
    ----------
    voices : a directory with a subdirectory of recordings for each speaker
    files : paths, arrays at 16 kHz or file objects, or lists of them
    threshold : the lowest accepted score; the default is the system's
    system : a system, or anything that ``make_system`` takes
    audio_channel : the channel of ``files`` to read, counted from 0

    Raises
    ------
    SvlibError
        If nobody has that name, or a test recording is unreadable or has too little speech.

    Examples
    --------
    >>> from svlib.corpora.catalogue import SAMPLE
    >>> verify(SAMPLE, "mcpm0", SAMPLE / "dr1-fvmh0" / "sa1.flac").accepted
    False
    """
    system, threshold = _resolve_system(system, threshold)
    speakers, name = read_voices(Path(voices).expanduser()), normalise_name(name)
    if name not in speakers:
        raise SvlibError(f"{voices} has no speaker {name!r}. Choose from: {', '.join(speakers)}.")
    test = _load_group(system, files, audio_channel)
    enrolment, left_out = _load_enrolment(system, {name: speakers[name]})
    score, evidence, limitations = system.explain_scores(system.enrol([enrolment[name]]), test, 1)[
        0
    ]
    return Verification(name, score >= threshold, score, threshold, evidence, limitations, left_out)


def identify(
    voices: PathLike,
    *files: AudioSources,
    threshold: float | None = None,
    system: str | AnySystem = "fusion",
    audio_channel: int | None = None,
) -> Identification:
    """Find which speaker in ``voices`` speaks in ``files``, if any does.

    The parameters are those of :func:`verify`. A non-target speaker is compared with everyone
    enrolled, so the default ``threshold`` is higher by half the logarithm of their number.

    Examples
    --------
    >>> from svlib.corpora.catalogue import SAMPLE
    >>> identify(SAMPLE, SAMPLE / "dr1-fvmh0" / "sa1.flac").speaker
    'fvmh0'
    """
    system, min_score = _resolve_system(system, threshold)
    speakers = read_voices(Path(voices).expanduser())
    if not speakers:
        raise SvlibError(f"{voices}: nobody is enrolled. Add a subdirectory for each speaker.")
    test = _load_group(system, files, audio_channel)
    enrolment, left_out = _load_enrolment(system, speakers)
    if threshold is None and system.is_calibrated:
        min_score = compute_identification_threshold(min_score, len(enrolment))
    models = system.enrol(list(enrolment.values()))
    explanations = system.explain_scores(models, test, len(enrolment))
    ranking = sorted(zip(enrolment, explanations, strict=True), key=lambda pair: -pair[1].score)
    best_name, best = ranking[0]
    speaker = best_name if best.score >= min_score else None
    scores = {name: explanation.score for name, explanation in ranking}
    return Identification(speaker, scores, min_score, best.limitations, left_out)


def compare(
    a: AudioSources,
    b: AudioSources,
    *,
    threshold: float | None = None,
    system: str | AnySystem = "fusion",
    audio_channel: int | None = None,
) -> Verification:
    """Decide whether ``a`` and ``b`` are one speaker. The parameters are those of :func:`verify`.

    Examples
    --------
    >>> from svlib.corpora.catalogue import SAMPLE
    >>> compare(SAMPLE / "dr1-fvmh0" / "sa1.flac", SAMPLE / "dr1-fvmh0" / "si836.flac").accepted
    True
    """
    system, threshold = _resolve_system(system, threshold)
    enrolment, test = (_load_group(system, [side], audio_channel) for side in (a, b))
    explanation: Explanation = system.explain_scores(system.enrol([enrolment]), test, 1)[0]
    name = f"the speaker of {a}" if isinstance(a, str | Path) else "the first speaker"
    score, evidence, limitations = explanation
    return Verification(name, score >= threshold, score, threshold, evidence, limitations)


def compute_identification_threshold(verification_threshold: float, speaker_count: int) -> float:
    """Return the default threshold of :func:`identify` when ``speaker_count`` are enrolled.

    Adding log(speaker_count) would bound the rate of naming an unknown speaker, but the bound is
    loose. Half of it keeps that rate at 1% on the calibration speakers.
    """
    return verification_threshold + math.log(speaker_count) / 2


def add_recordings(voices: PathLike, name: str, *files: AudioSources) -> None:
    """Copy ``files`` into the speaker's subdirectory of ``voices``, if they all hold speech.

    Each copy is named after its content, so none replaces another recording. Nothing is copied
    if the speaker would still have too little speech to be verified.
    """
    name = normalise_name(name.strip())
    if not name or name.startswith(".") or any(character in name for character in "/\\\0"):
        raise SvlibError(f"name must not be empty, start with a dot or hold a slash, got {name!r}.")
    system, root = make_system("fusion"), Path(voices).expanduser()
    recordings = _build_recordings(files, None)
    speech = _keep_distinct([_extract_speech(system, recording) for recording in recordings])
    enrolled = read_voices(root).get(name, []) if root.is_dir() else []
    earlier = (_try_extract_speech(system, utterance) for utterance in enrolled)
    _check_duration(speech + [each for each in earlier if isinstance(each, _Speech)], name)
    for recording in recordings:
        path, content = recording.utterance.path, recording.utterance.content
        suffix = path.suffix.lower() if path.suffix.lower() in AUDIO_SUFFIXES else ".wav"
        with write_atomically(root / name / f"{recording.content_hash[:12]}{suffix}") as copy:
            copy.write_bytes(content or path.read_bytes())


class _Speech(NamedTuple):
    features: Any
    duration: Seconds
    content_hash: str


def _resolve_system(system: str | AnySystem, threshold: float | None) -> tuple[AnySystem, float]:
    system = make_system(system) if isinstance(system, str) else system
    if not system.has_independent_scores:
        raise SvlibError(
            f"The system {system.name} only ranks a closed set of speakers, so it cannot decide "
            "about one. Use fusion, or `svlib evaluate`."
        )
    threshold = system.get_threshold() if threshold is None else threshold
    if threshold is None:
        raise SvlibError(
            f"The system {system.name} has no calibrated threshold. Give one with --threshold; "
            "`svlib metrics` derives it from your own trials."
        )
    check_range("threshold", threshold, -1e9, 1e9)
    return system, float(threshold)


def _build_recordings(files: Sequence[AudioSources], audio_channel: int | None) -> list[Recording]:
    sources: list[Any] = [
        source for item in files for source in (item if isinstance(item, list | tuple) else [item])
    ]
    if not sources:
        raise SvlibError("files must hold at least one recording.")
    return [build_recording(source, audio_channel=audio_channel) for source in sources]


def _extract_speech(system: AnySystem, recording: Recording) -> _Speech:
    features = system.features(recording)
    duration = system.measure_speech_duration(recording, features)
    if duration < MIN_RECORDING_SPEECH:
        raise SvlibError(
            f"{recording.utterance.path}: too little speech, or only noise, music or a tone. "
            "Record a whole sentence."
        )
    return _Speech(features, duration, recording.content_hash)


def _try_extract_speech(system: AnySystem, utterance: Utterance) -> _Speech | str:
    """Return the speech, or the reason why there is none."""
    try:
        return _extract_speech(system, Recording(utterance))
    except SvlibError as error:
        return str(error)


def _load_group(
    system: AnySystem, files: Sequence[AudioSources], audio_channel: int | None
) -> list[Any]:
    """Return the features of recordings that must all be usable."""
    recordings = _build_recordings(files, audio_channel)
    speech = _keep_distinct([_extract_speech(system, recording) for recording in recordings])
    _check_duration(speech, ", ".join(str(recording.utterance.path) for recording in recordings))
    return [each.features for each in speech]


def _load_enrolment(
    system: AnySystem, speakers: dict[str, list[Utterance]]
) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """Return the features of each speaker who has enough speech, and what was left out."""
    utterances = [utterance for group in speakers.values() for utterance in group]
    extract = partial(_try_extract_speech, system)
    results = map_parallel(extract, utterances, "Enrolling", min_item_count=MIN_PARALLEL_RECORDINGS)
    speech_by_speaker: dict[str, list[_Speech]] = {name: [] for name in speakers}
    enrolment, left_out = {}, {}
    for utterance, result in zip(utterances, results, strict=True):
        if isinstance(result, str):
            left_out[utterance.id] = result
        else:
            speech_by_speaker[utterance.speaker].append(result)
    for name, speech in speech_by_speaker.items():
        try:
            _check_duration(_keep_distinct(speech), f"The recordings of {name}")
            enrolment[name] = [each.features for each in _keep_distinct(speech)]
        except SvlibError as error:
            left_out[name] = str(error)
    if not enrolment:
        raise SvlibError(f"No speaker can be enrolled:{summarise_left_out(left_out)}")
    return enrolment, left_out


def _keep_distinct(speech: list[_Speech]) -> list[_Speech]:
    return list({each.content_hash: each for each in speech}.values())


def _check_duration(speech: list[_Speech], description: str) -> None:
    if (duration := sum(each.duration for each in speech)) < MIN_SPEECH_DURATION:
        raise SvlibError(
            f"{description}: only {duration:.1f} s of speech, and at least "
            f"{MIN_SPEECH_DURATION} s is needed. Record a few whole sentences."
        )


def _format_notes(limitations: list[str], left_out: dict[str, str]) -> str:
    notes = "".join(f"\n{limitation}" for limitation in limitations)
    return f"{notes}\nLeft out:{summarise_left_out(left_out)}" if left_out else notes
