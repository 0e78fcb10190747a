"""Features back to sound, so that a reader can hear what they keep."""

import numpy as np
from scipy import fft
from scipy.signal import istft, lfilter, stft

from svlib.arrays import FloatArray
from svlib.audio import SAMPLE_RATE, Signal, normalise_peak
from svlib.features import (
    NYQUIST_BIN,
    PAPER_FRAMING,
    PFS_COEFFICIENT_COUNT,
    THESIS_FRAMING,
    WARP_SAMPLE_COUNT,
    Framing,
    MelCepstrum,
    Warp,
    build_dct_matrix,
    frame_signal,
)

_SYNTHESIS_FRAMING = Framing(length=THESIS_FRAMING.fft_size, pre_emphasis=0)


def compute_mfcc_envelopes(cepstra: FloatArray) -> FloatArray:
    """Return the spectral shape that the thesis's MFCCs describe: (frame_count, 257), in dB."""
    filterbank = MelCepstrum().build_filterbank()
    levels = cepstra @ build_dct_matrix(filterbank.shape[1], cepstra.shape[1]).T
    frequencies = THESIS_FRAMING.frequencies
    return np.array([np.interp(frequencies, frequencies @ filterbank, row) for row in levels])


def synthesise_from_mfccs(
    cepstra: FloatArray, energy: FloatArray, f0: FloatArray | float = 0
) -> Signal:
    """Return a signal with these MFCCs, energy in dB and F0 in Hz. Where F0 is 0, it whispers."""
    hop, length = _SYNTHESIS_FRAMING.hop, _SYNTHESIS_FRAMING.length
    sample_f0 = np.repeat(np.broadcast_to(f0, len(energy)), hop)
    pulses = np.diff(np.floor(np.cumsum(sample_f0 / SAMPLE_RATE, dtype=float)), prepend=0)
    noise = np.random.default_rng(0).normal(0, 0.1, len(sample_f0))
    excitation = np.where(sample_f0 > 0, pulses, noise)
    window = np.hanning(length)
    spectra = fft.rfft(frame_signal(excitation, _SYNTHESIS_FRAMING)[:-1] * window)
    spectra *= 10 ** (compute_mfcc_envelopes(cepstra) / 20)
    spectra *= (10 ** (energy / 20) / (np.linalg.norm(spectra, axis=1) + 1e-12))[:, np.newaxis]
    signal = np.zeros(len(excitation) + length)
    for index, frame in enumerate(fft.irfft(spectra) * window):
        signal[index * hop : index * hop + length] += frame
    # De-emphasis would turn the pulses' mean into a large offset, so a DC blocker follows it.
    signal = lfilter([1, -1], np.poly([THESIS_FRAMING.pre_emphasis, 0.95]), signal)
    return normalise_peak(signal[length // 2 : -length // 2], 0.7)


def compute_pfs_envelopes(features: FloatArray, warp: Warp) -> FloatArray:
    """Return the spectra in dB that (frame_count, 30) features describe: (frame_count, 129)."""
    samples = features @ build_dct_matrix(WARP_SAMPLE_COUNT, PFS_COEFFICIENT_COUNT).T
    bins, positions = np.arange(NYQUIST_BIN + 1), warp.positions
    return np.array([np.interp(bins, positions, row) for row in samples])


def synthesise_from_pfs(features: FloatArray, energy: FloatArray, warp: Warp) -> Signal:
    """Return noise shaped by parameterized features, with each frame's ``energy`` in dB."""
    power = 10 ** (compute_pfs_envelopes(features, warp) / 10)
    power *= (10 ** (energy / 10) / power.sum(axis=1))[:, np.newaxis]
    length, hop = PAPER_FRAMING.length, PAPER_FRAMING.hop
    options = {"nperseg": length, "noverlap": length - hop, "window": "hamming"}
    noise = np.random.default_rng(0).normal(size=len(features) * hop)
    spectra = stft(noise, **options)[2][:, : len(features)] * np.sqrt(power.T)
    signal = lfilter([1], [1, -PAPER_FRAMING.pre_emphasis], istft(spectra, **options)[1])
    return normalise_peak(signal, 0.7)
