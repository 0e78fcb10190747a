"""Files and arrays to signals: mono, float32, 16 kHz, full scale at 1 (chapter 1)."""

import os
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from svlib.arrays import FloatArray
from svlib.decoding import MAX_DURATION as MAX_DURATION
from svlib.decoding import AudioFile, TimeRange, check_max_duration, decode_audio, encode_audio
from svlib.decoding import Seconds as Seconds
from svlib.errors import SvlibError, check_range

Signal: TypeAlias = NDArray[np.float32]
AudioSource: TypeAlias = str | os.PathLike[str] | BinaryIO | np.ndarray

SAMPLE_RATE = 16_000
MIN_SAMPLE_RATE = 8_000
MIN_DURATION: Seconds = 0.1
_MAX_FLOAT_SAMPLE = 100  # larger values are integer samples that were never scaled
_ENVELOPE_RATE = 50  # frames a second
_MIN_RELATIVE_ACTIVITY = 0.03  # a channel whose envelope varies 30 dB less carries no speech
_MIN_ENVELOPE_CORRELATION = 0.7  # between two channels that carry one source


def load_audio(path: AudioSource, *, audio_channel: int | None = None) -> Signal:
    """Read a recording as a mono float32 array at 16 kHz.

    The content decides the format, not the name: WAV, FLAC, Ogg, Opus, MP3, M4A, AAC, WebM, AMR,
    NIST SPHERE or a video's sound, at 8 kHz or more, from 0.1 s to 30 minutes long.

    Parameters
    ----------
    path
        A path, a binary file object, or an array of 16 kHz samples.
    audio_channel
        The channel to read, counted from 0. By default, channels that carry one source are
        averaged.

    Raises
    ------
    SvlibError
        If the file is missing, undecodable, silent or outside those limits, or if its channels
        carry different speech and ``audio_channel`` is not given.

    Examples
    --------
    >>> import svlib
    >>> svlib.load_audio(svlib.read_corpus("sample").utterances[0].path).dtype
    dtype('float32')
    """
    return read_signal(as_audio_file(path), audio_channel)


def as_audio_file(source: AudioSource) -> AudioFile:
    """Return ``source`` as a file that can be read repeatedly. An array becomes a float WAV."""
    if isinstance(source, str | os.PathLike):
        return AudioFile(Path(source).expanduser())
    if isinstance(source, np.ndarray):
        check_max_duration(source.size / SAMPLE_RATE, "<array>")
        content = encode_audio(as_signal(source, "<array>"), SAMPLE_RATE, "wav")
        return AudioFile(Path("<array>"), content)
    if hasattr(source, "read") and not hasattr(source, "encoding"):
        if hasattr(source, "seekable") and source.seekable():
            source.seek(0)
        return AudioFile(Path(str(getattr(source, "name", "<file object>"))), source.read())
    raise SvlibError(
        "A recording must be a path, a NumPy array or a file object in binary mode, "
        f"got {type(source).__name__}."
    )


def read_signal(
    file: AudioFile, audio_channel: int | None = None, time_range: TimeRange | None = None
) -> Signal:
    """Do :func:`load_audio`'s work on ``file``, or on ``time_range`` of it."""
    name = str(file.path)
    if time_range:
        name += f" from {time_range[0]:g} s to {time_range[1]:g} s"
    samples, sample_rate = decode_audio(file, time_range)
    if sample_rate < MIN_SAMPLE_RATE:
        raise SvlibError(
            f"{name}: sampled at {sample_rate} Hz. Record at {MIN_SAMPLE_RATE} Hz or more."
        )
    if (duration := len(samples) / sample_rate) < MIN_DURATION:
        raise SvlibError(
            f"{name}: empty or too short to judge ({duration:.3f} s). "
            f"Give at least {MIN_DURATION} s of speech."
        )
    channels = [as_signal(channel, name) for channel in samples.T]
    if audio_channel is not None:
        check_range(f"{name}: audio_channel", audio_channel, 0, len(channels) - 1, integer=True)
        channels = [channels[audio_channel]]
    channels = [channel for channel in channels if channel.min() != channel.max()]
    if not channels:
        raise SvlibError(f"{name}: all silent. Check the microphone and record it again.")
    mono = channels[0] if len(channels) == 1 else _mix_channels(channels, sample_rate, name)
    return resample(np.ascontiguousarray(mono), sample_rate, SAMPLE_RATE)


def as_signal(samples: ArrayLike, name: str = "The signal") -> Signal:
    """Validate one channel of samples and return it as float32. int16 is scaled to ±1."""
    array = np.asarray(samples)
    if array.dtype == np.int16:
        array = array / np.float32(32768)
    if array.ndim != 1 or not array.size:
        raise SvlibError(f"{name}: expected one channel of samples, got shape {array.shape}.")
    if array.dtype.kind != "f":
        raise SvlibError(f"{name}: {array.dtype} samples. Divide by full scale to get -1 to 1.")
    peak = compute_peak(array)
    if not np.isfinite(peak):
        raise SvlibError(f"{name}: NaN or infinite samples. Export it again as 16-bit PCM.")
    if peak > _MAX_FLOAT_SAMPLE:
        raise SvlibError(
            f"{name}: samples reach {peak:g}. Scale them to -1 to 1 "
            "(divide 16-bit values by 32768)."
        )
    return array.astype(np.float32, copy=False)


def compute_peak(signal: FloatArray) -> float:
    """Return the largest absolute sample value."""
    return float(np.maximum(signal.max(), -signal.min()))


def normalise_peak(signal: FloatArray, level: float) -> Signal:
    """Return ``signal`` scaled so that its peak is ``level``. An all-zero signal stays zero."""
    return (signal / (compute_peak(signal) or 1) * level).astype(np.float32, copy=False)


def resample(signal: Signal, rate: int, new_rate: int) -> Signal:
    """Convert ``signal`` from ``rate`` to ``new_rate``, both in Hz."""
    return signal if rate == new_rate else soxr.resample(signal, rate, new_rate)


def _mix_channels(channels: list[Signal], sample_rate: int, name: str) -> Signal:
    """Average the channels that carry speech, provided that they carry the same speech.

    Amplitude envelopes are compared, since spaced microphones give uncorrelated waveforms.
    """
    frame_length = sample_rate // _ENVELOPE_RATE
    sample_count = len(channels[0]) // frame_length * frame_length
    envelopes = np.array(
        [channel[:sample_count].reshape(-1, frame_length).std(axis=1) for channel in channels]
    )
    covariance = np.cov(envelopes)
    activity = np.sqrt(covariance.diagonal())
    first, *others = np.flatnonzero(activity >= _MIN_RELATIVE_ACTIVITY * activity.max())
    total = channels[first].copy()
    reference = total - total.mean()
    for index in others:
        if covariance[first, index] < _MIN_ENVELOPE_CORRELATION * activity[first] * activity[index]:
            raise SvlibError(
                f"{name}: channels {first} and {index} carry different speech. Select one with "
                "audio_channel (--audio-channel), counting from 0."
            )
        is_inverted = reference @ channels[index] < 0
        total += -channels[index] if is_inverted else channels[index]
    total /= 1 + len(others)
    return total
