"""What every built-in system and any plug-in must do."""

import pickle
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import NamedTuple

import numpy as np
import pytest
import soundfile
import soxr

from svlib import SvlibError, evaluate, load_audio, mfcc
from svlib.channel import STANDARD_LINE
from svlib.corpora import Recording, Utterance
from svlib.errors import check_range
from svlib.features import NARROW_BAND, FrontEnd, build_mel_cepstrum
from svlib.systems import SYSTEMS, System, make_system

TOLERANCE = 2e-3  # of scores computed in single precision
SAMPLE_RATES = (8_000, 11_025, 13_000, 22_050, 48_000)
ALTERNATIVE_SETTINGS = {
    "subset": ("MFCC1", "F0"),
    "boundaries": "labels",
    "covariance": "shared",
    "normalise": "mean",
    "part": (0.3, 0.7),
    "lines": (),
    "front_end": FrontEnd(cepstrum=build_mel_cepstrum(12, 24, NARROW_BAND)),
    "wide_front_end": None,
    "rank": 120,  # not below the dimension
    "epochs": 151,  # above the minimum that little speech gets
}
IMPLEMENTATION_SETTINGS = {"compiled_kmeans"}  # select faster code for the same result


@dataclass(frozen=True, kw_only=True, repr=False)
class MeanCepstrumSystem(System):
    """A plug-in: the negated distance between mean MFCCs."""

    has_fixed_band = True
    coefficients: int = 30

    def __post_init__(self):
        check_range("coefficients", self.coefficients, 1, 39, integer=True)

    def features(self, recording):
        return mfcc(recording.signal(), coefficients=self.coefficients)[:, 3:].mean(axis=0)

    def enrol(self, speakers):
        return np.array([np.mean(group, axis=0) for group in speakers])

    def score(self, models, tests):
        return -np.linalg.norm(self.enrol(tests)[:, np.newaxis] - models, axis=-1)


class Run(NamedTuple):
    system: System
    enrolment: list
    tests: list  # a clean test for each speaker, then one telephone test
    models: object
    scores: np.ndarray


@pytest.fixture(scope="module", params=[*SYSTEMS, "plug-in"])
def name(request):
    return request.param if request.param in SYSTEMS else f"{__name__}:MeanCepstrumSystem"


@pytest.fixture(scope="module")
def run(name, extract_groups, recording):
    system = make_system(name)
    enrolment, tests = extract_groups(system)
    tests.append([system.features(replace(recording, line=STANDARD_LINE))])
    models = system.enrol(enrolment)
    return Run(system, enrolment, tests, models, system.score(models, tests))


@pytest.fixture(scope="module")
def multirate_corpus(small_corpus, tmp_path_factory):
    """Six enrolment sentences at 16 kHz, and a test sentence stored at each of SAMPLE_RATES."""
    directory, utterances = tmp_path_factory.mktemp("rates"), []
    for speaker, (source, _, *others) in small_corpus.by_speaker().items():
        utterances += [replace(utterance, session="enrolment") for utterance in others[:6]]
        label_rows = [line.split() for line in source.label_path.read_text().splitlines()]
        for rate in SAMPLE_RATES:
            path = directory / f"{speaker}-{rate}.wav"
            soundfile.write(path, soxr.resample(load_audio(source.path), 16_000, rate), rate)
            label_path = path.with_suffix(".phn")
            label_path.write_text(
                "".join(
                    f"{int(start) * rate // 16_000} {int(end) * rate // 16_000} {phone}\n"
                    for start, end, phone in label_rows
                )
            )
            utterances.append(Utterance(path.stem, speaker, path, str(rate), "", label_path))
    return replace(small_corpus, utterances=tuple(utterances))


def serialise(value):
    """Return a comparable copy of everything that ``value`` holds."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, dict):
        return {key: serialise(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [serialise(item) for item in value]
    if is_dataclass(value):
        return [serialise(getattr(value, field.name)) for field in fields(value)]
    return pickle.dumps(value)


def list_settings(system):
    return [field.name for field in fields(system) if field.name != "custom_background"]


def select_alternative(setting, value):
    if setting in ALTERNATIVE_SETTINGS:
        return ALTERNATIVE_SETTINGS[setting]
    if isinstance(value, FrontEnd):
        return replace(value, pitch=not value.pitch)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value // 2 or value + 1
    assert isinstance(value, float), f"Add a value for {setting} to ALTERNATIVE_SETTINGS."
    return 2 * value or 0.5


def test_score_is_finite_matrix(run):
    assert run.scores.shape == (5, 4)
    assert np.isfinite(run.scores).all()


def test_score_identifies_clean_speakers(run):
    assert run.scores[:4].argmax(axis=0).tolist() == [0, 1, 2, 3]  # each speaker's best test
    assert np.sum(run.scores[:4].argmax(axis=1) == range(4)) >= 3


def test_system_is_deterministic_and_picklable(run, small_corpus):
    system, enrolment, tests, models, _ = pickle.loads(pickle.dumps(run))
    assert repr(system) == repr(run.system)
    tests[0] = [system.features(Recording(each)) for each in small_corpus.utterances[:2]]
    np.testing.assert_array_equal(system.score(models, tests), run.scores)
    np.testing.assert_array_equal(system.score(system.enrol(enrolment), tests), run.scores)


def test_enrol_and_score_change_neither_system_nor_arguments(name, extract_groups, run):
    system = make_system(name)
    enrolment, tests = extract_groups(system)
    tests.append(run.tests[-1])
    initial_state = serialise((system, enrolment, tests))
    models = system.enrol(enrolment)
    initial_models = serialise(models)
    system.score(models, tests)
    assert serialise(models) == initial_models
    assert serialise((system, enrolment, tests)) == initial_state
    system.score(system.enrol(enrolment[2:]), tests[2:])
    np.testing.assert_array_equal(system.score(models, tests), run.scores)


def test_score_is_independent_of_other_tests_and_their_order(run):
    for order in ([4, 2, 0, 3, 1], [2], [4]):
        scores = run.system.score(run.models, [run.tests[index] for index in order])
        np.testing.assert_allclose(scores, run.scores[order], atol=TOLERANCE)


def test_score_is_equivariant_to_speaker_order(run):
    order = [2, 0, 3, 1]
    models = run.system.enrol([run.enrolment[index] for index in order])
    scores = run.system.score(models, run.tests)
    assert scores[:4].argmax(axis=0).tolist() == order
    if run.system.name != "network":  # its minibatches depend on the order of the frames
        np.testing.assert_allclose(scores, run.scores[:, order], atol=TOLERANCE)


def test_has_independent_scores_is_true_to_scores(run):
    indices = [1] if run.system.has_independent_scores else [1, 3]
    models = run.system.enrol([run.enrolment[index] for index in indices])
    deviation = np.abs(run.system.score(models, run.tests) - run.scores[:, indices]).max()
    assert (deviation < TOLERANCE) == run.system.has_independent_scores


def test_evaluate_identifies_tests_at_any_sample_rate(name, multirate_corpus):
    trials = evaluate(multirate_corpus, system=name, protocol="sessions", enrolment_count=6).trials
    is_correct = (trials.scores.argmax(axis=1) == trials.truth).reshape(4, len(SAMPLE_RATES))
    correct_counts = dict(zip(SAMPLE_RATES, is_correct.sum(axis=0).tolist(), strict=True))
    assert min(correct_counts.values()) >= 3, correct_counts


def test_every_setting_changes_scores_or_is_refused(name, sample):
    speakers = list(sample.by_speaker().values())[:5]  # more than the groups of network
    lines = None, STANDARD_LINE

    def compute_scores(system):
        enrolment = [[system.features(Recording(group[2]))] for group in speakers]
        tests = [[system.features(Recording(speakers[0][0], line))] for line in lines]
        return system.score(system.enrol(enrolment), tests)

    default_system = make_system(name)
    default_scores = compute_scores(default_system)
    for setting in sorted(set(list_settings(default_system)) - IMPLEMENTATION_SETTINGS):
        value = select_alternative(setting, getattr(default_system, setting))
        try:
            system = make_system(name, **{setting: value})
            scores = compute_scores(system)
        except SvlibError as error:
            assert setting in str(error)
        else:
            assert f"{setting}={value!r}" in repr(system)
            assert np.isfinite(scores).all()
            assert not np.array_equal(scores, default_scores), f"{setting} is ignored"


@pytest.mark.parametrize("value", [np.nan, "text", [np.nan, "text"]], ids=["nan", "str", "list"])
def test_make_system_rejects_invalid_setting(name, value):
    for setting in list_settings(make_system(name)):
        with pytest.raises(SvlibError, match=setting.removesuffix("s")):
            make_system(name, **{setting: value})
            pytest.fail(f"{setting}={value!r} was accepted")
