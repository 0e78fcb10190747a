"""Round trips through real speech and audio codecs."""

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from svlib.audio import SAMPLE_RATE, Signal, as_signal, compute_peak, resample
from svlib.errors import check_choice


class _Codec(NamedTuple):
    encoder: str  # FFmpeg's name
    container: str
    sample_rate: int
    bit_rate: int


_CODECS = {
    "aac": _Codec("aac", "mp4", 16_000, 24_000),
    "g711": _Codec("pcm_mulaw", "wav", 8_000, 64_000),
    "g722": _Codec("g722", "wav", 16_000, 64_000),
    "g723_1": _Codec("g723_1", "g723_1", 8_000, 6_300),
    "g726": _Codec("g726", "wav", 8_000, 24_000),
    "mp3": _Codec("libmp3lame", "mp3", 16_000, 24_000),
    "mp3_narrow": _Codec("libmp3lame", "mp3", 8_000, 16_000),
    "opus": _Codec("libopus", "ogg", 16_000, 12_000),
    "opus_narrow": _Codec("libopus", "ogg", 8_000, 8_000),
}
CODEC_NAMES = tuple(_CODECS)

_PEAK_LEVEL = 0.7  # headroom for the overshoot of resampling and coding
_FLUSH_LENGTH = 2048  # trailing zeros, so that a codec's delay cuts off no signal


def apply_codec(signal: ArrayLike, name: str) -> Signal:
    """Encode and decode a signal.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz
    name : one of ``CODEC_NAMES``. At 16 kHz: ``aac`` and ``mp3`` (24 kb/s), ``g722`` (64 kb/s)
        and ``opus`` (12 kb/s). At 8 kHz: ``g711`` (64 kb/s), ``g723_1`` (6.3 kb/s), ``g726``
        (24 kb/s), ``mp3_narrow`` (16 kb/s) and ``opus_narrow`` (8 kb/s).

    Returns
    -------
    The decoded signal at 16 kHz, of the same length and level, delayed by less than 70 ms.
    """
    import av

    check_choice("name", name, CODEC_NAMES)
    codec, samples = _CODECS[name], as_signal(signal)
    gain = _PEAK_LEVEL / (compute_peak(samples) or 1)
    source = resample(np.pad(samples * gain, (0, _FLUSH_LENGTH)), SAMPLE_RATE, codec.sample_rate)
    frame = av.AudioFrame.from_ndarray(source[np.newaxis], format="flt", layout="mono")
    frame.sample_rate, frame.pts = codec.sample_rate, 0

    file = io.BytesIO()
    with av.open(file, "w", format=codec.container) as writer:
        options = {"b": str(codec.bit_rate), "compression_level": "4"}
        stream = writer.add_stream(codec.encoder, codec.sample_rate, options, layout="mono")
        assert isinstance(stream, av.AudioStream)
        writer.mux([*stream.encode(frame), *stream.encode(None)])

    file.seek(0)
    converter = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(file, "r", format=codec.container) as reader:
        frames = [*reader.decode(audio=0), None]
        blocks = [block.to_ndarray()[0] for item in frames for block in converter.resample(item)]
    return np.concatenate(blocks)[: len(samples)] / np.float32(gain)
