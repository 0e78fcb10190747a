import numpy as np
import pytest
from scipy.stats import norm

from svlib.systems import Segment


def test_segment_score_is_ratio_to_speaker_independent_model(extract_groups):
    system = Segment(boundaries="labels")
    enrolment, tests = extract_groups(system)
    models = system.enrol(enrolment)

    def compute_mean_score(gaussians, model):
        scores = []
        for (sentence,) in tests[0]:
            features = models.pca(system.measure_segments(sentence, sentence.spans))
            index = sentence.classes, model
            deviations = np.sqrt(gaussians.variances[index])
            log_densities = norm.logpdf(features, gaussians.means[index], deviations).sum(axis=1)
            scores.extend(log_densities + np.log(gaussians.priors[index]))
        return np.mean(scores)

    speakers, independent = models.classes
    expected = [
        compute_mean_score(speakers, speaker) - compute_mean_score(independent, 0)
        for speaker in range(4)
    ]
    assert system.score(models, tests[:1])[0] == pytest.approx(expected)
