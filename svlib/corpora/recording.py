"""An utterance as a system receives it: clean, or over a simulated line."""

import contextlib
import functools
import zlib
from dataclasses import dataclass
from pathlib import Path

from svlib.audio import SAMPLE_RATE, AudioSource, Signal, as_audio_file, read_signal
from svlib.channel.line import Line, telephone
from svlib.corpora.aligner import label_phones
from svlib.corpora.corpus import Utterance
from svlib.corpora.phones import Labels
from svlib.corpora.text import read_labels
from svlib.decoding import AudioFile, read_header
from svlib.errors import SvlibError
from svlib.files import hash_bytes, hash_file


@dataclass(frozen=True)
class Recording:
    """An utterance, and the simulated line that it passes through, if any."""

    utterance: Utterance
    line: Line | None = None

    def signal(self) -> Signal:
        """Return the 16 kHz samples. Each recording draws its own line, seeded by its samples."""
        utterance = self.utterance
        signal = read_signal(self._file, utterance.audio_channel, utterance.time_range)
        if self.line is None:
            return signal
        return telephone(signal, seed=zlib.crc32(signal.tobytes()), line=self.line)

    def labels(self) -> Labels:
        """Return the corpus's phone labels, or else a model's.

        They describe the recording before the line, as NTIMIT's labels are carried from TIMIT.
        """
        utterance = self.utterance
        signal = Recording(utterance).signal()
        if utterance.label_path:
            return read_labels(utterance.label_path, len(signal) / SAMPLE_RATE, self.sample_rate)
        if utterance.text_error:
            raise SvlibError(utterance.text_error)
        return label_phones(signal, utterance.text)

    @functools.cached_property
    def sample_rate(self) -> int:
        """The rate at which the audio is stored, in Hz."""
        return read_header(self._file).sample_rate

    @functools.cached_property
    def content_hash(self) -> str:
        """A digest of the audio file, and of the channel and time range if they are set."""
        utterance = self.utterance
        if utterance.content is not None:
            digest = hash_bytes(utterance.content)
        elif utterance.time_range and utterance.path.is_file():
            status = utterance.path.stat()
            digest = _hash_segmented_file(utterance.path, status.st_size, status.st_mtime_ns)
        else:
            digest = hash_file(utterance.path)
        if utterance.audio_channel is None and utterance.time_range is None:
            return digest
        return hash_bytes(f"{digest} {utterance.audio_channel} {utterance.time_range}".encode())

    @functools.cached_property
    def cache_key(self) -> tuple[object, ...]:
        """Everything that the signal and the labels depend on."""
        utterance = self.utterance
        label_hash = str(utterance.label_path or "")
        if utterance.label_path:
            with contextlib.suppress(SvlibError):  # only labels() needs a readable label file
                label_hash = hash_file(utterance.label_path)
        return self.content_hash, label_hash, utterance.text, utterance.text_error, self.line

    @property
    def _file(self) -> AudioFile:
        return AudioFile(self.utterance.path, self.utterance.content)


def build_recording(source: AudioSource, *, audio_channel: int | None = None) -> Recording:
    """Return a recording with no speaker or transcript. Nothing is decoded yet.

    The arguments are those of :func:`svlib.load_audio`. For an array or a file object,
    ``utterance.content`` holds the bytes of an audio file, and ``utterance.path`` is only a name.
    """
    path, content = as_audio_file(source)
    return Recording(Utterance(path.name, "", path, audio_channel=audio_channel, content=content))


@functools.lru_cache(maxsize=4096)
def _hash_segmented_file(path: Path, size: int, modification_time: int) -> str:
    """Hash a file once for all its segments. The last two arguments only key the memo."""
    return hash_file(path)
