"""Voice activity detection by a small time-delay network (chapter 12).

No feature depends on the absolute level, and the network sees 0.8 s on each side of a frame, so a
loud or long sound elsewhere in the recording does not matter. ``svlib.training.vad`` trains it.
"""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.audio import as_signal, normalise_peak
from svlib.errors import SvlibError
from svlib.features.frames import STANDARD_FRAMING, frame_signal, to_decibels

PARAMETER_PATH = Path(__file__).parents[1] / "data" / "background" / "vad.npz"
FORMAT_VERSION = 1
STRIDE = 2  # frames for each decision of the network
DILATIONS = (1, 2, 4, 8, 16)  # of the residual layers, in strides

# FFT bins 2 to 63 resolve the harmonics below 2 kHz. Each band above is four bins, or 125 Hz.
_BAND_EDGES = np.r_[2:64, 64:257:4]
BAND_FREQUENCIES = (_BAND_EDGES[:-1] + _BAND_EDGES[1:] - 1) / 2 * 31.25  # Hz
HARMONIC_BAND_COUNT = 62
SILENCE_POWER = 1e-15  # the power given to digital silence, at a peak amplitude of 1

_ENVELOPE_EDGES = np.r_[0:14:2, 14:62:4, 62:78:2, 78:111:4]  # band indices
_ENVELOPE_REGION_EDGES = np.array([0, 7, 13, 19, 27, 35])
_RIPPLE_REGION_EDGES = np.array([0, 10, 20, 32, 46, HARMONIC_BAND_COUNT])
_DYNAMIC_RANGE = 1e-6  # of one frame's spectrum: what lies 60 dB below its total is ignored
_ENVELOPE_LAGS = (2, 5, 10)  # frames
_RIPPLE_LAGS = (0, 1, 2, 3, 5, 8, 12)
_LEVEL_LAGS = (-12, -6, -2, -1, 1, 2, 6, 12)
_BLOCK_SIZE, _CONTEXT = 2000, 80  # frames; the context covers the features and the network
_SPEECH_LOGIT, _CONFIDENT_LOGIT = 0.0, 2.0


def detect_speech(signal: ArrayLike) -> BoolArray:
    """Mark the frames that hold speech, and not silence, noise, tones or music.

    Parameters
    ----------
    signal : shape (sample_count,), at 16 kHz and any level

    Returns
    -------
    Shape (1 + sample_count // 160,): one value for each frame of ``STANDARD_FRAMING``.

    Examples
    --------
    >>> bool(detect_speech(np.sin(0.3 * np.arange(16_000))).any())
    False
    """
    return classify_frames(compute_band_powers(signal))


def compute_band_powers(signal: ArrayLike) -> FloatArray:
    """Return the pre-emphasised spectra of a 16 kHz signal, scaled to a peak sample of 1.

    The window is Hann's, since Hamming's leaks the low band into an empty high band.

    Returns
    -------
    Shape (frame_count, band_count): the mean power of the bins at each of ``BAND_FREQUENCIES``.
    """
    samples = as_signal(signal)
    frames = frame_signal(normalise_peak(samples - samples.mean(), 1), STANDARD_FRAMING)
    window = np.hanning(STANDARD_FRAMING.length).astype(np.float32)
    averaging = _build_averaging_matrix(_BAND_EDGES)
    powers = np.empty((len(frames), len(BAND_FREQUENCIES)), np.float32)
    for start in range(0, len(frames), 256):
        block = frames[start : start + 256]
        windowed = (block - block.mean(axis=1, keepdims=True)) * window
        spectra = np.abs(fft.rfft(windowed, STANDARD_FRAMING.fft_size)) ** 2
        powers[start : start + 256] = spectra[:, :-1] @ averaging + SILENCE_POWER
    return powers


def find_digital_silence(band_powers: FloatArray) -> BoolArray:
    """Mark the frames whose samples are constant."""
    return band_powers.max(axis=1) < 10 * SILENCE_POWER


def classify_frames(band_powers: FloatArray) -> BoolArray:
    """Do the work of :func:`detect_speech` on the output of :func:`compute_band_powers`."""
    padded = np.pad(band_powers, ((_CONTEXT, _CONTEXT), (0, 0)), constant_values=SILENCE_POWER)
    parameters = load_parameters(PARAMETER_PATH)
    blocks = []
    for start in range(0, len(band_powers), _BLOCK_SIZE):
        features = compute_vad_features(padded[start : start + _BLOCK_SIZE + 2 * _CONTEXT])
        block_logits = np.repeat(compute_logits(features, parameters), STRIDE)
        blocks.append(block_logits[_CONTEXT : _CONTEXT + _BLOCK_SIZE])
    logits = np.concatenate(blocks)[: len(band_powers)]

    # Hysteresis: a run of likely frames counts only if the network is confident somewhere in it.
    is_likely = (logits > _SPEECH_LOGIT) & ~find_digital_silence(band_powers)
    run_indices = np.cumsum(~is_likely)
    return is_likely & np.isin(run_indices, run_indices[is_likely & (logits > _CONFIDENT_LOGIT)])


def compute_vad_features(band_powers: FloatArray) -> FloatArray:
    """Describe every ``STRIDE``-th frame by its envelope, its harmonics and its change in level.

    The harmonics of a voice glide, whereas those of a note stay in place and noise has none.
    Products of the spectral ripple before and after a frame tell the three apart.

    Parameters
    ----------
    band_powers : shape (frame_count, band_count)

    Returns
    -------
    Shape (ceil(frame_count / STRIDE), feature_count), of order 1.
    """
    totals = band_powers.sum(axis=1, keepdims=True)
    shapes = band_powers / totals + _DYNAMIC_RANGE
    envelopes = to_decibels(shapes @ _build_averaging_matrix(_ENVELOPE_EDGES))
    envelopes = (envelopes + np.roll(envelopes, -1, axis=0) + 60) / 30  # over a whole stride
    columns = [_shift_rows(envelopes, 0)]
    for lag in _ENVELOPE_LAGS:  # a voice changes its envelope, and not only its level
        movements = np.abs(_shift_rows(envelopes, lag) - _shift_rows(envelopes, -lag))
        columns.append(3 * movements @ _build_averaging_matrix(_ENVELOPE_REGION_EDGES))

    harmonics = to_decibels(shapes[:, :HARMONIC_BAND_COUNT])
    indices = np.arange(HARMONIC_BAND_COUNT, dtype=np.float32)
    smoothing = np.exp(-((np.subtract.outer(indices, indices) / 5) ** 2))
    ripples = (harmonics - harmonics @ (smoothing / smoothing.sum(axis=0))) / 5
    products = [_shift_rows(ripples, -lag) * _shift_rows(ripples, lag) for lag in _RIPPLE_LAGS]
    slopes = np.gradient(_shift_rows(ripples, 0), axis=1)
    products.append(slopes * (_shift_rows(ripples, 1) - _shift_rows(ripples, -1)))  # the glide
    regions = _build_averaging_matrix(_RIPPLE_REGION_EDGES)
    columns += [np.arcsinh(product @ regions) for product in products]

    low_totals = band_powers[:, : HARMONIC_BAND_COUNT // 2].sum(axis=1, keepdims=True)
    levels = to_decibels(np.hstack([totals, low_totals]))
    changes = [_shift_rows(levels, lag) - _shift_rows(levels, 0) for lag in _LEVEL_LAGS]
    return np.hstack([*columns, 2 * np.tanh(np.hstack(changes) / 12)])


def compute_logits(features: FloatArray, parameters: Mapping[str, FloatArray]) -> FloatArray:
    """Run the network: the log odds of speech for each row of ``features``."""

    def convolve(inputs: FloatArray, layer: int, dilation: int) -> FloatArray:
        padded = np.pad(inputs, ((dilation, dilation), (0, 0)))
        taps = np.hstack([padded[: len(inputs)], inputs, padded[2 * dilation :]])
        return np.maximum(taps @ parameters[f"weights_{layer}"] + parameters[f"biases_{layer}"], 0)

    hidden = convolve(features, 0, 1)
    for layer, dilation in enumerate(DILATIONS, start=1):
        hidden = hidden + convolve(hidden, layer, dilation)
    return hidden @ parameters["output_weights"] + parameters["output_bias"]


@functools.cache
def load_parameters(path: Path) -> dict[str, FloatArray]:
    """Read the weights and biases of the network, once for each ``path``."""
    with np.load(path) as archive:
        if archive["format_version"] != FORMAT_VERSION:
            raise SvlibError(
                f"{path}: format_version is {archive['format_version']}, expected "
                f"{FORMAT_VERSION}. Reinstall svlib."
            )
        return {name: archive[name].astype(np.float32) for name in archive.files}


def _shift_rows(rows: FloatArray, lag: int) -> FloatArray:
    """Return the row ``lag`` frames after every ``STRIDE``-th frame, repeating the end rows."""
    return rows.take(np.arange(0, len(rows), STRIDE) + lag, axis=0, mode="clip")


def _build_averaging_matrix(edges: IntArray) -> FloatArray:
    """Return the (edges[-1], len(edges) - 1) matrix that averages between successive edges."""
    indices = np.arange(edges[-1])[:, np.newaxis]
    is_member = (edges[:-1] <= indices) & (indices < edges[1:])
    return (is_member / np.diff(edges)).astype(np.float32)
