"""Audio files to samples and back, through PyAV's FFmpeg libraries."""

import contextlib
import io
import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svlib.errors import SvlibError

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import InputContainer

Seconds: TypeAlias = float
TimeRange: TypeAlias = tuple[Seconds, Seconds]  # start and end; the end may be infinite

MAX_DURATION: Seconds = 30 * 60
_SEEK_MARGIN: Seconds = 1.0  # a lossy decoder needs the frames before a seek target to converge
# Containers that hold their own audio. A playlist would make FFmpeg open other files or URLs.
_CONTAINER_OPTIONS = {
    "max_probe_packets": "1",  # probing a WAV file's samples takes longer than decoding them
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,ircam,matroska,mov,mp3,"
    "mpeg,mpegts,nistsphere,ogg,shn,voc,w64,wav,wv",
}


class AudioFile(NamedTuple):
    """A file on disk, or a file's ``content`` in memory with ``path`` as its name in messages."""

    path: Path
    content: bytes | None = None


class AudioHeader(NamedTuple):
    """What a file states about itself. ``duration`` is 0 for a stream that states no length."""

    sample_rate: int
    duration: Seconds


def read_header(file: AudioFile) -> AudioHeader:
    """Return the stored sample rate in Hz and the stated duration, without decoding the file."""
    with _open_audio(file) as (container, stream):
        return AudioHeader(stream.codec_context.sample_rate, _get_duration(container))


def decode_audio(
    file: AudioFile, time_range: TimeRange | None = None
) -> tuple[NDArray[np.float32], int]:
    """Decode the first audio stream of ``file``, or only ``time_range`` of it.

    Returns
    -------
    samples : shape (sample_count, channel_count), full scale at 1
    sample_rate : the stored rate, in Hz
    """
    import av

    start, end = time_range or (0.0, math.inf)
    with _open_audio(file) as (container, stream):
        check_max_duration(min(end, _get_duration(container)) - start, str(file.path))
        time_base = stream.time_base or 1
        origin = float((stream.start_time or 0) * time_base)
        # Shorten has no points at which decoding can start.
        is_seeking = start > _SEEK_MARGIN and stream.codec_context.name != "shorten"
        if is_seeking:
            container.seek(int((origin + start - _SEEK_MARGIN) / time_base), stream=stream)

        converter = av.AudioResampler(format="flt")  # interleaved float32, at the stored rate
        blocks: list[np.ndarray] = [np.zeros((0, stream.codec_context.channels), np.float32)]
        sample_rate, next_index = stream.codec_context.sample_rate, None
        for frame in container.decode(stream):
            if next_index is None:
                sample_rate, blocks = frame.sample_rate, []
                start_time = (frame.time or 0) - origin if is_seeking else 0
                next_index = round(start_time * sample_rate)
            (converted,) = converter.resample(frame)
            block = converted.to_ndarray().reshape(frame.samples, -1)
            first_index, next_index = next_index, next_index + frame.samples
            stop_index = round(min(end * sample_rate, next_index))
            skipped_count = max(round(start * sample_rate) - first_index, 0)
            blocks.append(block[skipped_count : max(stop_index - first_index, 0)].copy())
            check_max_duration(stop_index / sample_rate - start, str(file.path))
            if stop_index < next_index:
                break
    return np.concatenate(blocks), sample_rate


def encode_audio(signal: NDArray[np.float32], sample_rate: int, container_format: str) -> bytes:
    """Return a mono ``signal`` as a file: float32 for ``"wav"``, or 16-bit for ``"flac"``."""
    import av

    codec, sample_format = {"wav": ("pcm_f32le", "flt"), "flac": ("flac", "s16")}[container_format]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(signal)[np.newaxis], "flt", "mono")
    frame.sample_rate = sample_rate
    buffer = io.BytesIO()
    with av.open(buffer, "w", container_format) as container:
        stream = container.add_stream(codec, sample_rate, layout="mono", format=sample_format)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def check_max_duration(duration: Seconds, name: str) -> None:
    """Raise :class:`SvlibError` if ``duration`` exceeds ``MAX_DURATION``."""
    if duration > MAX_DURATION:
        raise SvlibError(
            f"{name}: longer than {MAX_DURATION // 60} minutes. Split it into shorter files."
        )


@contextlib.contextmanager
def _open_audio(file: AudioFile) -> Iterator[tuple["InputContainer", "AudioStream"]]:
    """Open the first audio stream, and turn every failure in the block into an SvlibError."""
    import av

    path = file.path
    try:
        # FFmpeg gets a file object, so that it never interprets the path as a URL.
        with path.open("rb") if file.content is None else io.BytesIO(file.content) as reader:
            signature = reader.read(4)
            if not signature:
                raise SvlibError(f"{path}: the file is empty. Copy or record it again.")
            if signature == b"RIFX":  # FFmpeg would swap its bytes into noise, without an error
                raise ValueError("big-endian WAV")
            reader.seek(0)
            with av.open(reader, "r", container_options=_CONTAINER_OPTIONS) as container:
                if not container.streams.audio:
                    raise SvlibError(f"{path}: no audio stream. Give a file that has sound.")
                if container.streams.audio[0].codec_context is None:
                    raise ValueError("unsupported codec")
                yield container, container.streams.audio[0]
    except (av.FFmpegError, ValueError) as error:
        paths = shlex.join([str(path), f"{path.stem}-converted.wav"])
        raise SvlibError(
            f"{path}: cannot be decoded; it is damaged, or not in a supported audio format. "
            f"Convert it with: ffmpeg -i {paths} (for mu-law shorten SPHERE, use sph2pipe -p -f "
            "wav in place of ffmpeg -i; for big-endian WAV, use sndfile-convert -pcm16)."
        ) from error
    except OSError as error:
        raise SvlibError(f"{path}: {error.strerror}. Give the path of an audio file.") from error


def _get_duration(container: "InputContainer") -> Seconds:
    return (container.duration or 0) / 1e6  # FFmpeg counts microseconds
