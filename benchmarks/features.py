"""Features and the EER, beside other libraries at the same settings."""

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import python_speech_features
from sklearn.metrics import roc_curve

import svlib
from benchmarks.timing import Row, Workload, build_signal, compare_timings, measure_peak_memory
from svlib.arrays import FloatArray, IntArray
from svlib.audio import SAMPLE_RATE, Signal
from svlib.features import compute_frame_features
from svlib.features.pitch import pysptk
from svlib.segmentation import compute_segment_features


def _compute_librosa_power(signal: Signal) -> FloatArray:
    emphasised = librosa.effects.preemphasis(signal)
    spectrum = librosa.stft(emphasised, n_fft=512, hop_length=80, win_length=328, window="hamming")
    return np.abs(spectrum) ** 2


def _compute_librosa_mfcc(power: FloatArray) -> FloatArray:
    mel = librosa.feature.melspectrogram(S=power, sr=SAMPLE_RATE, n_mels=40, fmin=133, fmax=6855)
    return librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=15)[1:].T


def _compute_librosa_segment_features(signal: Signal, spans: IntArray) -> FloatArray:
    power = _compute_librosa_power(signal)
    f0 = pysptk.rapt(signal * 32768, SAMPLE_RATE, 80, min=60, max=500)
    f0 = np.interp(np.arange(power.shape[1]), np.flatnonzero(f0), f0[f0 > 0])
    energy = librosa.power_to_db(power.sum(axis=0))
    frames = np.column_stack([_compute_librosa_mfcc(power), energy, f0])
    return np.array(
        [[*frames[start:end].mean(axis=0), np.log(end - start)] for start, end in spans]
    )


def _compute_kaldi_mfcc(signal: Signal) -> FloatArray:
    options = kaldi.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.frame_opts.frame_length_ms, options.frame_opts.frame_shift_ms = 20.5, 5
    options.mel_opts.num_bins, options.num_ceps = 40, 15
    extractor = kaldi.OnlineMfcc(options)
    extractor.accept_waveform(SAMPLE_RATE, signal)
    extractor.input_finished()
    return np.array([extractor.get_frame(index) for index in range(extractor.num_frames_ready)])


def compare_features(name: str, signal: Signal, repeat_count: int) -> list[Row]:
    """Time the MFCCs and the 17 segment features of ``signal``, which ``name`` describes."""
    boundaries = np.arange(0, len(signal) // 80, 16)
    spans = np.column_stack([boundaries[:-1], boundaries[1:]])
    mfcc_peers: dict[str, Workload] = {
        "librosa": lambda: _compute_librosa_mfcc(_compute_librosa_power(signal)),
        "kaldi-native-fbank": lambda: _compute_kaldi_mfcc(signal),
        "python_speech_features": lambda: python_speech_features.mfcc(
            signal, winlen=0.0205, winstep=0.005, numcep=15, nfilt=40, winfunc=np.hamming
        ),
    }
    return [
        compare_timings(
            f"MFCCs of {name}", lambda: svlib.mfcc(signal), mfcc_peers, "3× faster", repeat_count
        ),
        compare_timings(
            f"all 17 features of {name}",
            lambda: compute_segment_features(compute_frame_features(signal), spans),
            {"librosa with pysptk": lambda: _compute_librosa_segment_features(signal, spans)},
            "2× faster",
            repeat_count,
        ),
    ]


def compare_eer() -> Row:
    """Time the EER of 10 million trials, of which 1% are targets."""
    is_target = np.arange(10_000_000) < 100_000
    scores = np.random.default_rng(0).normal(3 * is_target)
    targets, nontargets = scores[is_target], scores[~is_target]

    def compute_eer() -> float:
        return svlib.equal_error_rate(targets, nontargets)

    peak_megabytes = measure_peak_memory(compute_eer) + scores.nbytes / 1e6
    return compare_timings(
        f"EER of 10 million trials ({peak_megabytes:.0f} MB with the scores)",
        compute_eer,
        {"scikit-learn's roc_curve": lambda: roc_curve(is_target, scores)},
        "2× faster, under 500 MB",
        2,
    )


def run_benchmark() -> list[Row]:
    """Time short and long speech, and then the EER."""
    return [
        *compare_features("3 s", build_signal(3), 60),
        *compare_features("10 minutes", build_signal(600), 3),
        compare_eer(),
    ]
