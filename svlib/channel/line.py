"""A simulated telephone line (chapter 8). It stands in for NTIMIT; it is not NTIMIT."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, Signal, as_signal, normalise_peak, resample
from svlib.channel.codecs import CODEC_NAMES, apply_codec
from svlib.channel.filters import apply_frequency_response
from svlib.errors import SvlibError, check_choice, check_range

LINE_SAMPLE_RATE = 8_000
_MU = 255


@dataclass(frozen=True, kw_only=True, repr=False)
class Line:
    """The stages of the line, in order. ``False`` or ``None`` switches one off.

    Parameters
    ----------
    narrow : whether the line samples at 8 kHz
    distortion : whether the microphone saturates
    overdrive_db : upper limit of a random gain ahead of that saturation, uniform in dB from 0
    response_db : standard deviation of a random, smooth frequency response, in dB
    band : lower and upper edge of the pass band, in Hz
    snr_db : ratio of the signal to white noise, in dB
    mu_law : whether samples are companded to 8 bits
    codec : a real codec that the signal then passes through, one of ``CODEC_NAMES``
    """

    narrow: bool = True
    distortion: bool = True
    overdrive_db: float | None = field(default=None, repr=False)
    response_db: float | None = 2.0
    band: tuple[float, float] | None = (300, 3400)
    snr_db: float | None = 25.0
    mu_law: bool = True
    codec: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in ("narrow", "distortion", "mu_law"):
            check_choice(name, getattr(self, name), (True, False, None))
        for name in ("overdrive_db", "response_db", "band", "snr_db", "codec"):
            if getattr(self, name) is False:
                object.__setattr__(self, name, None)
        if self.band is not None:
            if np.shape(self.band) != (2,):
                raise SvlibError(f"band must be two frequencies in Hz, got {self.band!r}.")
            object.__setattr__(self, "band", tuple(self.band))  # a list is not hashable
            check_range("band[1]", self.band[1], 2, self.rate / 2 - 1)
            check_range("band[0]", self.band[0], 1, self.band[1] - 1)
        if self.snr_db is not None:
            check_range("snr_db", self.snr_db, -50, 200)
        if self.response_db is not None:
            check_range("response_db", self.response_db, 0, 40)
        if self.overdrive_db is not None:
            check_range("overdrive_db", self.overdrive_db, 0, 80)
            if not self.distortion:
                raise SvlibError("overdrive_db needs distortion=True, got distortion=False.")
        if self.codec is not None:
            check_choice("codec", self.codec, CODEC_NAMES)

    def __repr__(self) -> str:
        """List the standard line's stages, and the optional ones that are in use."""
        names = [item.name for item in fields(self) if item.repr or getattr(self, item.name)]
        return f"Line({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def rate(self) -> int:
        """The sample rate on the line, in Hz."""
        return LINE_SAMPLE_RATE if self.narrow else SAMPLE_RATE


STANDARD_LINE = Line()


def telephone(signal: ArrayLike, *, seed: int = 0, line: Line = STANDARD_LINE) -> Signal:
    """Pass speech through the simulated line.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz
    seed : selects the overdrive, the frequency response and the noise
    line : the stages to apply

    Returns
    -------
    The received signal at 16 kHz, of the same length.

    Examples
    --------
    >>> telephone(np.sin(0.4 * np.arange(1601)), seed=1).shape
    (1601,)
    """
    signal = as_signal(signal)
    for _, stage_output in _apply_stages(signal, seed, line):
        received = stage_output
    return _restore_sample_rate(received, line, len(signal))


def simulate_line_stages(
    signal: ArrayLike, *, seed: int = 0, line: Line = STANDARD_LINE
) -> dict[str, Signal]:
    """Return the 16 kHz signal after each active stage of :func:`telephone`, by stage name."""
    signal = as_signal(signal)
    stages = _apply_stages(signal, seed, line)
    return {name: _restore_sample_rate(output, line, len(signal)) for name, output in stages}


def _apply_stages(signal: Signal, seed: int, line: Line) -> Iterator[tuple[str, FloatArray]]:
    from scipy.signal import sosfilt  # slow to import, and clean speech never needs it

    check_range("seed", seed, 0, 2**63, integer=True)
    # Separate generators, so that switching one stage off leaves the others' draws unchanged.
    response_rng, noise_rng, overdrive_rng = np.random.default_rng(seed).spawn(3)
    samples: FloatArray = resample(signal, SAMPLE_RATE, line.rate)
    yield f"{line.rate // 1000} kHz sampling", samples
    if line.distortion:
        gain_db = overdrive_rng.uniform(0, line.overdrive_db or 0)
        samples = normalise_peak(samples, 0.7 * 10 ** (gain_db / 20))
        samples = np.tanh(2 * samples + 0.3 * samples**2) / 2
        yield "distortion", samples
    if line.response_db:
        samples = apply_frequency_response(samples, response_rng.normal(0, line.response_db, 9))
        yield "uneven response", samples
    if line.band:
        samples = sosfilt(_design_band_pass(line.band, line.rate), samples)
        yield "band-pass", samples
    if line.snr_db is not None:
        noise_power = np.mean(samples**2) / 10 ** (line.snr_db / 10)
        samples = samples + noise_rng.normal(0, np.sqrt(noise_power), len(samples))
        yield "noise", samples
    if line.mu_law:
        samples = normalise_peak(samples, 0.8)
        codes = np.round(127 * np.log1p(_MU * np.abs(samples)) / np.log1p(_MU))
        samples = np.sign(samples) * np.expm1(codes / 127 * np.log1p(_MU)) / _MU
        yield "μ-law", samples
    if line.codec:
        decoded = apply_codec(_restore_sample_rate(samples, line, len(signal)), line.codec)
        yield line.codec, resample(decoded, SAMPLE_RATE, line.rate)


@functools.lru_cache(maxsize=32)
def _design_band_pass(band: tuple[float, float], sample_rate: int) -> FloatArray:
    from scipy.signal import butter

    return butter(4, band, "bandpass", fs=sample_rate, output="sos")


def _restore_sample_rate(samples: FloatArray, line: Line, sample_count: int) -> Signal:
    restored = resample(samples.astype(np.float32), line.rate, SAMPLE_RATE)[:sample_count]
    return np.pad(restored, (0, sample_count - len(restored)))
