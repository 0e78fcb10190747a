import numpy as np
import pytest

from svbook.tables.baselines import count_parameters
from svbook.tables.improvements import STEPS, TEST_LINES, build_step_system
from svlib.corpora import Recording
from svlib.systems import ENROLMENT_LINES, make_system


def extract_enrolment(system, sample):
    speakers = list(sample.by_speaker().values())[:2]
    return [[system.features(Recording(each)) for each in group[2:4]] for group in speakers]


def test_every_ablation_step_changes_scores(sample, utterance):
    def compute_scores(step):
        system = build_step_system(step)
        test = system.features(Recording(utterance, TEST_LINES["harsh"]))
        return system.score(system.enrol(extract_enrolment(system, sample)), [[test]])

    scores = {name: compute_scores(name) for name in {*STEPS, *(s.parent for s in STEPS.values())}}
    for name, step in STEPS.items():
        assert np.isfinite(scores[name]).all(), name
        assert np.abs(scores[name] - scores[step.parent]).max() > 1e-3, name


def test_held_out_lines_are_not_enrolment_lines():
    assert not {TEST_LINES["gentle"], TEST_LINES["harsh"]} & set(ENROLMENT_LINES)


@pytest.mark.parametrize(("name", "thesis_count"), [("segment", 35_280), ("gmm", 327_936)])
def test_count_parameters_equals_thesis(sample, name, thesis_count):
    system = make_system(name)
    models = system.enrol(extract_enrolment(system, sample))
    assert count_parameters(name, models) / 2 == thesis_count / 168  # per speaker
