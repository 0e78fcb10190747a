"""One path through the network for all speakers, scored frame by frame (chapter 12)."""

from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.models.classes import ClassGaussians, Tokens, fit_class_models
from svlib.models.gaussian import compute_log_densities
from svlib.models.pca import LinearTransform, fit_pca
from svlib.models.viterbi import find_forced_path

_FRAME_WEIGHT = 0.25  # relative to the duration's score: frames 5 ms apart are strongly correlated


@dataclass(frozen=True)
class PhoneAligner:
    """For each phone, a speaker-independent Gaussian of its frames and one of its log duration."""

    pca: LinearTransform
    frame_gaussians: ClassGaussians
    duration_gaussians: ClassGaussians

    def align_phones(
        self,
        frames: FloatArray,
        spans: IntArray,
        starts: IntArray,
        ends: IntArray,
        phones: IntArray,
    ) -> IntArray:
        """Return the (phone_count, 2) spans of the best path, in which every frame counts once.

        ``spans``, ``starts`` and ``ends`` describe the network's segments.
        """
        distinct_phones, sequence = np.unique(phones, return_inverse=True)

        def score_phones(gaussians: ClassGaussians, features: FloatArray) -> FloatArray:
            means, variances = gaussians.means[:, 0], gaussians.variances[:, 0]
            return compute_log_densities(
                features, means[distinct_phones], variances[distinct_phones]
            )

        frame_scores = _FRAME_WEIGHT * score_phones(self.frame_gaussians, self.pca(frames))
        sums = np.zeros((len(frames) + 1, len(distinct_phones)))
        np.cumsum(frame_scores, axis=0, out=sums[1:])
        scores = sums[spans[:, 1]] - sums[spans[:, 0]]
        scores += score_phones(self.duration_gaussians, _compute_log_lengths(spans))
        return spans[find_forced_path(scores, starts, ends, sequence)]


def fit_phone_aligner(
    frames: FloatArray, spans: IntArray, phones: IntArray, phone_count: int
) -> PhoneAligner:
    """Fit the aligner to labelled tokens.

    Parameters
    ----------
    frames : a few of each token's frames, of shape (token_count, sample_count, dimension)
    spans : shape (token_count, 2), in frames
    phones : shape (token_count,), below ``phone_count``
    """

    def fit_gaussians(features: FloatArray, labels: IntArray) -> ClassGaussians:
        tokens = Tokens(features, labels, np.zeros_like(labels))
        return fit_class_models(tokens, phone_count).speaker_independent

    all_frames = np.concatenate(frames, dtype=float)
    pca = fit_pca(all_frames)
    return PhoneAligner(
        pca,
        fit_gaussians(pca(all_frames), phones.repeat(frames.shape[1])),
        fit_gaussians(_compute_log_lengths(spans), phones),
    )


def _compute_log_lengths(spans: IntArray) -> FloatArray:
    return np.log(np.maximum(np.diff(spans), 1))
