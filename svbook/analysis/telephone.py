"""What each stage of the line costs, and what it does to the classes (chapter 8)."""

from dataclasses import replace

import numpy as np

from svlib.arrays import FloatArray
from svlib.channel import STANDARD_LINE
from svlib.corpora import PHONE_CLASSES
from svlib.experiments import SubsetScorer

ABLATED_LINES = {  # the standard line without one stage
    "nothing": STANDARD_LINE,
    "8 kHz sampling": replace(STANDARD_LINE, narrow=False),
    "distortion": replace(STANDARD_LINE, distortion=False),
    "uneven response": replace(STANDARD_LINE, response_db=None),
    "band-pass": replace(STANDARD_LINE, band=None),
    "noise": replace(STANDARD_LINE, snr_db=None),
    "μ-law": replace(STANDARD_LINE, mu_law=False),
    "both band limits": replace(STANDARD_LINE, narrow=False, band=None),  # each cuts the top
}


def compute_fricative_distances(scorer: SubsetScorer, subset: tuple[str, ...]) -> FloatArray:
    """Return each speaker's distance between strong and weak fricatives, averaged over folds.

    The unit is the two classes' pooled standard deviation.
    """
    pair = [PHONE_CLASSES.index("strong fricative"), PHONE_CLASSES.index("weak fricative")]
    distances = []
    for gaussians, _ in scorer.fit_models(subset):
        strong, weak = gaussians.means[pair]
        counts = np.maximum(gaussians.counts[pair, :, np.newaxis], 1)
        pooled_variances = np.sum(counts * gaussians.variances[pair], axis=0) / counts.sum(axis=0)
        distances.append(np.sqrt(np.sum((strong - weak) ** 2 / pooled_variances, axis=1)))
    return np.mean(distances, axis=0)
