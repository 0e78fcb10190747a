import io
import re
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from svlib.audio import as_signal, load_audio, normalise_peak, read_signal
from svlib.decoding import AudioFile, encode_audio
from svlib.errors import SvlibError

LOSSLESS_FORMATS = [
    *(("WAV", f"PCM_{bits}") for bits in ("U8", 16, 24, 32)),
    *(("WAV", subtype) for subtype in ("FLOAT", "DOUBLE", "ULAW", "ALAW")),
    *((container, "PCM_24") for container in ("WAVEX", "FLAC")),
    *((container, "PCM_16") for container in ("RF64", "FLAC", "NIST", "AIFF", "CAF", "AU", "W64")),
    ("NIST", "ULAW"),
]
LOSSY_FORMATS = [
    ("mp3", "libmp3lame"),
    ("ogg", "libopus"),
    ("webm", "libopus"),
    ("ipod", "aac"),
    ("adts", "aac"),
]


@pytest.fixture
def speech(signal):
    return normalise_peak(signal, 0.9)


@pytest.fixture
def write_audio(tmp_path):
    def write(samples, rate=16_000, container="WAV", subtype="FLOAT", **options):
        soundfile.write(tmp_path / "SA1.WAV", samples, rate, subtype, format=container, **options)
        return tmp_path / "SA1.WAV"

    return write


def encode_lossy(signal, container_format, codec, *, has_video=False):
    buffer = io.BytesIO()
    with av.open(buffer, "w", container_format) as container:
        video = container.add_stream("mpeg4", 25, width=16, height=16) if has_video else None
        stream = container.add_stream(codec, 16_000, layout="mono", bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(signal[np.newaxis], "flt", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
        if video:
            container.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode(None)])
    return buffer.getvalue()


def encode_shorten_sphere(samples, coding="pcm"):
    """Return int16 ``samples``, a multiple of 256 long, as SPHERE with first-difference shorten."""

    def encode_rice(value, bit_count):
        low_bits = format(value % (1 << bit_count), f"0{bit_count}b") if bit_count else ""
        return "0" * (value >> bit_count) + "1" + low_bits

    bits = [  # sample type, channels, block size, LPC order, mean count, skipped bytes
        encode_rice(value.bit_length(), 2) + encode_rice(value, value.bit_length())
        for value in (5, 1, 256, 0, 0, 0)
    ]
    for block in np.diff(samples.astype(int), prepend=0).reshape(-1, 256).tolist():
        bits += [encode_rice(1, 2), encode_rice(9, 3)]
        bits += [encode_rice(2 * value if value >= 0 else -2 * value - 1, 10) for value in block]
    stream = "".join(bits) + encode_rice(4, 2)
    stream += "0" * (-len(stream) % 32)
    coding += ",embedded-shorten-v2.00"
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_rate -i 16000\n"
        "channel_count -i 1\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        f"sample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\x02" + int(stream, 2).to_bytes(len(stream) // 8)


def compute_snr(expected, actual):
    count = min(len(expected), len(actual))
    error = np.sum((expected[:count] - actual[:count]) ** 2)
    return 10 * np.log10(np.sum(expected**2) / (error + 1e-20))


def assert_refused(path, cause, **options):
    with pytest.raises(SvlibError, match=f"(?s){re.escape(path.name)}.*{cause}"):
        load_audio(path, **options)


@pytest.mark.parametrize(("container", "subtype"), LOSSLESS_FORMATS)
def test_load_audio_equals_libsndfile(write_audio, speech, container, subtype):
    path = write_audio(speech, container=container, subtype=subtype)
    expected = soundfile.read(path, dtype="float32")[0]
    np.testing.assert_array_equal(load_audio(path), expected, strict=True)


@pytest.mark.parametrize(
    ("container", "codec", "has_video"),
    [*((*pair, False) for pair in LOSSY_FORMATS), ("mp4", "aac", True)],
)
def test_load_audio_lossy_format_with_wrong_suffix(tmp_path, speech, container, codec, has_video):
    path = tmp_path / "memo.wav"
    path.write_bytes(encode_lossy(speech, container, codec, has_video=has_video))
    decoded = load_audio(path)
    assert 0 <= len(decoded) - len(speech) <= 2048
    assert max(compute_snr(speech, decoded[delay:]) for delay in (0, 529, 1024)) > 12


def test_load_audio_amr():
    generator = np.random.default_rng(0)
    frames = (b"\x3c" + generator.bytes(31) for _ in range(50))  # 20 ms each at 12.2 kbit/s
    assert len(load_audio(io.BytesIO(b"#!AMR\n" + b"".join(frames)))) == 16_000


def test_load_audio_shorten_sphere(signal, tmp_path):
    expected, path = signal[: 200 * 256], tmp_path / "a.wv1"
    path.write_bytes(encode_shorten_sphere(expected * 32768))
    np.testing.assert_array_equal(load_audio(path), expected)
    segment = read_signal(AudioFile(path), time_range=(2.0, 3.0))
    np.testing.assert_array_equal(segment, expected[32_000:48_000])
    path.write_bytes(encode_shorten_sphere(expected * 32768, "ulaw"))
    assert_refused(path, "sph2pipe")


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_load_audio_streamed_wav(write_audio, signal, size):
    content = bytearray(write_audio(signal, subtype="PCM_16").read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", size)
    np.testing.assert_array_equal(load_audio(io.BytesIO(content)), signal)


def test_load_audio_flac_without_length(utterance, signal):
    content = bytearray(utterance.path.read_bytes())
    content[22:26] = bytes(4)
    np.testing.assert_array_equal(load_audio(io.BytesIO(content)), signal)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_load_audio_chained_or_unterminated_ogg(write_audio, speech, subtype):
    first, second = (write_audio(speech, 16_000, "OGG", subtype).read_bytes() for _ in range(2))
    assert len(load_audio(io.BytesIO(first + second))) == pytest.approx(2 * len(speech), abs=512)
    unterminated = load_audio(io.BytesIO(first[: first.rindex(b"OggS")]))
    assert len(speech) / 2 < len(unterminated) < len(speech)
    np.testing.assert_allclose(unterminated[:8000], load_audio(io.BytesIO(first))[:8000], atol=1e-6)


def test_load_audio_joined_mp3_is_never_partial(write_audio, speech, tmp_path):
    untagged = write_audio(speech, 16_000, "MP3", None).read_bytes()
    assert len(load_audio(io.BytesIO(2 * untagged))) >= 2 * len(speech)
    (tmp_path / "my call.mp3").write_bytes(2 * encode_lossy(speech, "mp3", "libmp3lame"))
    assert_refused(tmp_path / "my call.mp3", "ffmpeg -i '.*my call.mp3' 'my call-converted.wav'")


def test_load_audio_truncated_wav_gives_remaining_samples(write_audio, signal):
    content = write_audio(signal, subtype="PCM_16").read_bytes()
    np.testing.assert_array_equal(load_audio(io.BytesIO(content[: 44 + 40_000])), signal[:20_000])


def test_load_audio_big_endian_wav_names_conversion(write_audio, speech):
    assert_refused(
        write_audio(speech, subtype="PCM_16", endian="BIG"), "big-endian WAV, use sndfile-convert"
    )


def test_load_audio_opens_only_the_given_file(write_audio, speech, tmp_path, monkeypatch):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    monkeypatch.chdir(write_audio(speech).parent)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.wav"
        playlists = {
            "a.ffconcat": "ffconcat version 1.0\nfile SA1.WAV\n",
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{url}\n#EXT-X-ENDLIST\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            assert_refused(tmp_path / name, "cannot be decoded")
        for name in (url, "concat:SA1.WAV"):
            with pytest.raises(SvlibError, match="No such file"):
                load_audio(name)
        server.shutdown()
    assert requests == []


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 48_000, 96_000])
def test_load_audio_resamples(write_audio, rate):
    def build_tone(rate):
        return 0.5 * np.sin(2 * np.pi * 1234 * np.arange(rate) / rate) * np.hanning(rate + 1)[:-1]

    decoded = load_audio(write_audio(build_tone(rate), rate))
    assert len(decoded) == 16_000
    assert compute_snr(build_tone(16_000), decoded) > 60


def test_load_audio_does_not_alias(write_audio, speech):
    upsampled = resample_poly(speech, 3, 1) / 2
    tone = 0.3 * np.sin(2 * np.pi * 12_000 * np.arange(len(upsampled)) / 48_000)
    expected = load_audio(write_audio(upsampled, 48_000))
    assert compute_snr(expected, load_audio(write_audio(upsampled + tone, 48_000))) > 40


@pytest.mark.parametrize(
    ("gains", "expected_gain"),
    [([1, 0.5], 0.75), ([1, 0], 1), ([0, 1], 1), ([1, -1], 1), ([1, -0.5], 0.75), ([1] * 8, 1)],
)
def test_load_audio_mixes_one_source(write_audio, speech, gains, expected_gain):
    decoded = load_audio(write_audio(np.outer(speech, gains)))
    np.testing.assert_allclose(decoded, expected_gain * speech, atol=1e-6)


def test_load_audio_drops_noise_channel(write_audio, speech):
    noise = np.random.default_rng(0).normal(0, 0.003, len(speech))
    np.testing.assert_array_equal(load_audio(write_audio(np.c_[noise, speech])), speech)


def test_load_audio_mixes_spaced_microphones(write_audio, speech):
    delayed = np.roll(speech, 40)
    energy = np.sum(load_audio(write_audio(np.c_[speech, delayed])) ** 2)
    assert 0.5 <= energy / np.sum(speech**2) <= 1


@pytest.mark.parametrize("crosstalk", [0, 0.1])
@pytest.mark.parametrize("offset", [8000, 50_000], ids=["overlapping", "in turn"])
def test_load_audio_two_speakers_need_audio_channel(write_audio, sample, speech, offset, crosstalk):
    stereo = np.zeros((120_000, 2), np.float32)
    other = normalise_peak(load_audio(sample.utterances[-1].path), 0.5)
    stereo[: len(speech), 0], stereo[offset : offset + len(other), 1] = speech, other
    stereo += crosstalk * stereo[:, ::-1]
    path = write_audio(stereo)
    assert_refused(path, "different speech.*audio_channel")
    for index in (0, 1):
        np.testing.assert_array_equal(load_audio(path, audio_channel=index), stereo[:, index])
    assert_refused(path, r"audio_channel must be an integer in \[0, 1\], got 2", audio_channel=2)


def test_load_audio_sources(utterance, signal, monkeypatch):
    monkeypatch.setenv("HOME", str(utterance.path.parent))
    with utterance.path.open("rb") as file:
        arrays = signal, signal.astype(float), (signal * 32768).astype(np.int16)
        for source in (f"~/{utterance.path.name}", file, file, *arrays):
            np.testing.assert_array_equal(load_audio(source), signal, strict=True)
    for source in (io.StringIO("text"), None):
        with pytest.raises(SvlibError, match="binary mode"):
            load_audio(source)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(0), "empty"),
        (np.zeros(16_000), "silent"),
        (np.full(16_000, 0.25), "silent"),
        (np.r_[np.sin(np.arange(16_000)), np.nan], "NaN"),
        (np.r_[np.sin(np.arange(16_000)), np.inf], "infinite"),
        (np.sin(np.arange(800)), "too short"),
    ],
)
def test_load_audio_unusable_samples(write_audio, samples, cause):
    assert_refused(write_audio(samples), cause)
    with pytest.raises(SvlibError, match=f"<array>.*({cause}|shape)"):
        load_audio(samples)


def test_load_audio_unusable_files(tmp_path, write_audio, speech):
    assert_refused(tmp_path / "missing.wav", "No such file")
    (tmp_path / "empty.wav").touch()
    assert_refused(tmp_path / "empty.wav", "empty")
    (tmp_path / "text.wav").write_text("not audio\n" * 100)
    assert_refused(tmp_path / "text.wav", "cannot be decoded")
    assert_refused(write_audio(speech, 4000), "4000 Hz")


def test_load_audio_max_duration(write_audio, monkeypatch):
    samples = np.zeros(31 * 60 * 8000, np.int16)
    samples[-4000] = 1000
    path = write_audio(samples, 8000, "FLAC", "PCM_16")
    assert len(read_signal(AudioFile(path), time_range=(31 * 60 - 2, np.inf))) == 32_000
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    with pytest.raises(SvlibError, match="30 minutes"):
        load_audio(io.BytesIO(content))
    monkeypatch.delattr(av, "AudioResampler")  # a stated length is refused before decoding
    assert_refused(path, "30 minutes")


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("WAV", "PCM_16"), ("FLAC", "PCM_16"), ("NIST", "ULAW"), ("MP3", None), ("OGG", "VORBIS")],
)
def test_read_signal_time_range_equals_slice(write_audio, speech, container, subtype, monkeypatch):
    path = write_audio(np.tile(speech, 10), 16_000, container, subtype)
    whole = load_audio(path)
    frame_lengths = []

    class CountingResampler:
        def __init__(self, **options):
            self.resampler = resampler_class(**options)

        def resample(self, frame):
            frame_lengths.append(frame.samples)
            return self.resampler.resample(frame)

    resampler_class = av.AudioResampler
    monkeypatch.setattr(av, "AudioResampler", CountingResampler)
    for start, end in [(0.25, 1.5), (20.125, 21.0)]:
        segment = read_signal(AudioFile(path), time_range=(start, end))
        expected = whole[round(start * 16_000) : round(end * 16_000)]
        np.testing.assert_allclose(segment, expected, atol=1e-6)
    assert sum(frame_lengths) < len(whole) / 4
    with pytest.raises(SvlibError, match="SA1.WAV"):
        read_signal(AudioFile(path), time_range=(100, 101))


@pytest.mark.parametrize("container", ["wav", "flac"])
def test_encode_audio_equals_libsndfile(signal, container):
    samples, rate = soundfile.read(io.BytesIO(encode_audio(signal, 8000, container)))
    assert rate == 8000
    np.testing.assert_array_equal(samples, signal)


@pytest.mark.parametrize(
    ("transform", "remedy"),
    [
        (lambda samples: samples * 32768, "divide 16-bit values by 32768"),
        (lambda samples: (samples * 2**31).astype(np.int32), "Divide by full scale"),
        (lambda samples: np.c_[samples, samples], "one channel"),
    ],
)
def test_as_signal_invalid_array(signal, transform, remedy):
    with pytest.raises(SvlibError, match=remedy):
        as_signal(transform(signal))
