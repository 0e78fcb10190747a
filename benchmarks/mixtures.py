"""Gaussian mixtures beside scikit-learn's, and one cell of Table 1 at the paper's size."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.mixture import GaussianMixture as PeerMixture

from benchmarks.timing import Row, Workload, compare_timings, measure_peak_memory, measure_time
from svlib import load_audio, pfs, read_corpus
from svlib.arrays import FloatArray
from svlib.models import GaussianMixture, fit_mixture, run_em_step, score_mixtures
from svlib.systems import make_system

ENROLMENT_FRAME_COUNT, TEST_FRAME_COUNT = 2400, 600  # the paper's 24 and 6 seconds
MAX_EM_ITERATIONS = 500


def generate_speakers(speaker_count: int) -> list[FloatArray]:
    """Draw float32 frames from 40 overlapping clusters, whose means vary a little by speaker."""
    generator, frame_count = np.random.default_rng(0), ENROLMENT_FRAME_COUNT + TEST_FRAME_COUNT
    cluster_means = generator.normal(size=(40, 30))
    speakers = []
    for _ in range(speaker_count):
        means = 0.6 * cluster_means + 0.2 * generator.normal(size=cluster_means.shape)
        frames = generator.choice(means, frame_count) + generator.normal(size=(frame_count, 30))
        speakers.append(frames.astype(np.float32))
    return speakers


def _convert_mixture(mixture: GaussianMixture, dtype: type) -> PeerMixture:
    peer = PeerMixture(32, covariance_type="diag")
    peer.weights_, peer.means_ = mixture.weights.astype(dtype), mixture.means.astype(dtype)
    peer.precisions_cholesky_ = (mixture.variances**-0.5).astype(dtype)
    return peer


def compare_scoring(speakers: Sequence[FloatArray]) -> list[Row]:
    """Score ten tests. scikit-learn is timed as it is usually called, and in its fastest way."""
    mixtures = [fit_mixture(frames[:ENROLMENT_FRAME_COUNT]) for frames in speakers]
    tests = [frames[ENROLMENT_FRAME_COUNT:] for frames in speakers[:10]]
    all_frames = np.concatenate(tests)
    float32_peers = [_convert_mixture(mixture, np.float32) for mixture in mixtures]
    float64_peers = [_convert_mixture(mixture, np.float64) for mixture in mixtures]
    workload = partial(score_mixtures, mixtures, all_frames)
    expected = float32_peers[-1].score_samples(all_frames)
    np.testing.assert_allclose(workload()[:, -1], expected, rtol=1e-4)
    peer_workloads: dict[str, Workload] = {
        "scikit-learn, a call for each trial, float64": lambda: [
            peer.score(test) for peer in float64_peers for test in tests
        ],
        "scikit-learn, all frames at once, float32": lambda: [
            peer.score_samples(all_frames) for peer in float32_peers
        ],
    }
    description = f"scoring {len(all_frames):,} frames against {len(mixtures)} mixtures"
    return [
        compare_timings(description, workload, {name: peer_workload}, "8× faster", 3)
        for name, peer_workload in peer_workloads.items()
    ]


def _count_em_iterations(speakers: Sequence[FloatArray], log_likelihood: float) -> int:
    """Count the EM iterations after which the mean log-likelihood reaches ``log_likelihood``."""
    mixtures = list(map(fit_mixture, speakers))
    for iteration_count in range(MAX_EM_ITERATIONS + 1):
        log_likelihoods = map(GaussianMixture.compute_log_likelihoods, mixtures, speakers)
        if np.mean([values.mean() for values in log_likelihoods]) >= log_likelihood:
            return iteration_count
        mixtures = list(map(run_em_step, mixtures, speakers))
    raise RuntimeError(f"EM did not reach {log_likelihood} in {MAX_EM_ITERATIONS} iterations.")


def compare_fitting(speakers: Sequence[FloatArray], corpus_name: str) -> Row:
    """Fit with as many EM iterations as it takes to match scikit-learn's mean log-likelihood."""
    speakers = [frames[:ENROLMENT_FRAME_COUNT] for frames in speakers]

    def fit_peers() -> list[PeerMixture]:
        build_peer = partial(PeerMixture, 32, covariance_type="diag", random_state=0)
        return [build_peer().fit(frames) for frames in speakers]

    peers = fit_peers()
    peer_log_likelihood = float(np.mean(list(map(PeerMixture.score, peers, speakers))))
    iteration_count = _count_em_iterations(speakers, peer_log_likelihood)
    peer_iteration_count = np.mean([peer.n_iter_ for peer in peers])
    return compare_timings(
        f"fitting {len(speakers)} {corpus_name} speakers to the same likelihood "
        f"({iteration_count} EM steps)",
        lambda: [fit_mixture(frames, em_iterations=iteration_count) for frames in speakers],
        {f"scikit-learn, float32 ({peer_iteration_count:.0f} steps)": fit_peers},
        "3× faster",
        3,
    )


def measure_table_cell(speakers: Sequence[FloatArray]) -> Row:
    """Enrol and identify every speaker once."""
    system = make_system("pfs")

    def compute_cell() -> None:
        models = system.enrol([[frames[:ENROLMENT_FRAME_COUNT]] for frames in speakers])
        system.score(models, [[frames[ENROLMENT_FRAME_COUNT:]] for frames in speakers])

    duration = measure_time(compute_cell, 1)  # memory tracing is slow, so it has a separate run
    input_megabytes = sum(frames.nbytes for frames in speakers) / 1e6
    gigabytes = (measure_peak_memory(compute_cell) + input_megabytes) / 1e3
    return {
        "work": f"one cell of Table 1, {len(speakers)} synthetic speakers ({gigabytes:.2f} GB)",
        "ours": duration,
        "target": "under 15 s and 1 GB",
    }


def run_benchmark() -> list[Row]:
    """Time mixtures of 32 Gaussians in 30 dimensions. Memory includes the input arrays."""
    synthetic_speakers = generate_speakers(630)
    timit_speakers = [
        np.concatenate([pfs(load_audio(utterance.path)) for utterance in utterances])
        for utterances in read_corpus("sample").by_speaker().values()
    ]
    return [
        *compare_scoring(synthetic_speakers[:100]),
        *compare_scoring(synthetic_speakers),
        compare_fitting(timit_speakers, "TIMIT"),
        compare_fitting(synthetic_speakers[:16], "synthetic"),
        measure_table_cell(synthetic_speakers),
    ]
