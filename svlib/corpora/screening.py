"""Excluding the utterances that an experiment cannot use, each with its reason."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from svlib.audio import SAMPLE_RATE, Seconds
from svlib.cache import cached
from svlib.corpora.corpus import Corpus, Utterance
from svlib.corpora.recording import Recording
from svlib.corpora.text import read_labels
from svlib.errors import SvlibError
from svlib.files import hash_bytes
from svlib.parallel import map_parallel

# An utterance below both limits is a stray word. A corpus of single words keeps all of its own.
MIN_SENTENCE_DURATION: Seconds = 0.8
MIN_FRACTION_OF_MEDIAN = 1 / 3
_BATCH_SIZE = 250  # utterances per cache entry
_MIN_PARALLEL_BATCHES = 8


class _Scan(NamedTuple):
    sample_hash: str = ""
    duration: Seconds = 0.0
    audio_error: str = ""
    label_error: str = ""


def screen_corpus(corpus: Corpus, *, requires_labels: bool = True) -> tuple[Corpus, dict[str, str]]:
    """Move unreadable, duplicated and stray one-word utterances to ``corpus.left_out``.

    Parameters
    ----------
    requires_labels
        Whether a bad transcript or label file excludes its utterance too.

    Returns
    -------
    corpus
    sample_hashes : a digest of the decoded samples, by utterance id
    """
    scans = _scan_utterances(corpus.utterances)
    telephone_copies = [item.over_ntimit for item in corpus.utterances if item.over_ntimit]
    telephone_scans = _scan_utterances(telephone_copies)
    median_duration = median([scan.duration for scan in scans.values() if scan.duration] or [0])
    min_duration = min(MIN_SENTENCE_DURATION, MIN_FRACTION_OF_MEDIAN * median_duration)

    left_out: dict[str, str] = {}
    unused_labels: dict[str, str] = {}
    copies_by_hash: dict[str, list[Utterance]] = {}
    for utterance in corpus.utterances:
        scan, telephone_scan = scans[utterance.id], telephone_scans.get(utterance.id, _Scan())
        label_error = scan.label_error or telephone_scan.label_error
        if audio_error := scan.audio_error or telephone_scan.audio_error:
            left_out[utterance.id] = audio_error
        elif scan.duration < min_duration:
            left_out[utterance.id] = (
                f"only {scan.duration:.2f} s long, against a median of {median_duration:.1f} s"
            )
        elif label_error and requires_labels:
            left_out[utterance.id] = label_error
        else:
            copies_by_hash.setdefault(scan.sample_hash, []).append(utterance)
            if label_error:
                unused_labels[f"labels of {utterance.id}"] = label_error

    for copies in copies_by_hash.values():
        if len({copy.speaker for copy in copies}) > 1:
            paths = " and ".join(str(copy.path) for copy in copies)
            reason = f"{paths} are one recording under two speakers. Remove the wrong one."
            left_out |= {copy.id: reason for copy in copies}
        else:
            left_out |= {copy.id: f"copy of {copies[0].id}" for copy in copies[1:]}

    utterances = tuple(item for item in corpus.utterances if item.id not in left_out)
    sample_hashes = {item.id: scans[item.id].sample_hash for item in utterances}
    left_out = left_out | corpus.left_out | unused_labels
    return replace(corpus, utterances=utterances, left_out=left_out), sample_hashes


def _scan_utterances(utterances: Sequence[Utterance]) -> dict[str, _Scan]:
    starts = range(0, len(utterances), _BATCH_SIZE)
    batches = [utterances[start : start + _BATCH_SIZE] for start in starts]
    results = map_parallel(_scan_batch, batches, "Reading", min_item_count=_MIN_PARALLEL_BATCHES)
    return {name: scan for result in results for name, scan in result.items()}


def _scan_batch(utterances: Sequence[Utterance]) -> dict[str, _Scan]:
    scans: dict[str, _Scan] = {}
    readable: dict[str, Recording] = {}
    for utterance in utterances:
        recording = Recording(utterance)
        try:
            _ = recording.content_hash
            readable[utterance.id] = recording
        except SvlibError as error:
            scans[utterance.id] = _Scan(audio_error=str(error))
    return scans | _scan_recordings(readable, [str(item.path) for item in utterances])


@cached
def _scan_recordings(recordings: dict[str, Recording], paths: list[str]) -> dict[str, _Scan]:
    """Scan each recording. ``paths`` belongs to the cache key, since error messages quote them."""
    return {name: _scan_recording(recording) for name, recording in recordings.items()}


def _scan_recording(recording: Recording) -> _Scan:
    try:
        signal = recording.signal()
    except SvlibError as error:
        return _Scan(audio_error=str(error))
    scan = _Scan(hash_bytes(signal.tobytes()), len(signal) / SAMPLE_RATE)
    label_path = recording.utterance.label_path
    if label_path is None:
        return scan._replace(label_error=recording.utterance.text_error)
    try:
        read_labels(label_path, scan.duration, recording.sample_rate)
    except SvlibError as error:
        return scan._replace(label_error=str(error))
    return scan
