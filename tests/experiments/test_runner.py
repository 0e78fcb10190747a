import io
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import rankdata

from svlib import SvlibError, equal_error_rate, evaluate, load_audio, telephone
from svlib.channel import Line
from svlib.experiments import build_experiment


def test_evaluate_separates_sample_with_default_system(sample):
    evaluation = evaluate(sample, protocol="thesis")
    assert evaluation.trials.scores.argmax(axis=1).tolist() == list(range(16))
    assert evaluation.identification.value == 1
    assert evaluation.rank_eer.value <= 0.01
    assert evaluation.summary().items() >= {"target_trials": 16, "impostor_trials": 240}.items()


@pytest.mark.parametrize(
    ("channel", "expected"),
    [("clean", [False, False]), ("telephone", [True, True]), ("mismatch", [False, True])],
)
def test_build_experiment_applies_line_to_correct_side(sample, channel, expected):
    experiment = build_experiment(sample.only(sample.speakers[:2]), channel=channel)
    recordings = [experiment.recordings[side[0][0]] for side in experiment.folds[0]]
    is_changed = [
        not np.array_equal(recording.signal(), load_audio(recording.utterance.path))
        for recording in recordings
    ]
    assert is_changed == expected
    assert experiment.line == ("simulated" if any(expected) else "")


def test_evaluate_accepts_line_with_band_list(sample):
    corpus = sample.only(sample.speakers[:2])
    expected, evaluation = (
        evaluate(corpus, channel="mismatch", line=line) for line in (None, Line(band=[300, 3400]))
    )
    np.testing.assert_array_equal(evaluation.trials.scores, expected.trials.scores)


@pytest.mark.parametrize(
    "settings",
    [
        {"channel": "radio"},
        {"protocol": "all"},
        {"line": Line()},
        {"line": "narrow", "channel": "telephone"},
        {"enrolment_count": 2.5},
        {"enrolment_count": np.nan},
        {"system": 3},
        {"system": None},
    ],
    ids=str,
)
def test_evaluate_rejects_invalid_setting(sample, settings):
    with pytest.raises(SvlibError, match=next(iter(settings))):
        evaluate(sample.only(sample.speakers[:2]), **settings)


def test_evaluate_needs_no_transcripts_and_writes_nothing_into_corpus(copy_sample):
    directory = copy_sample("person {s}/{n}.flac", beside=())
    for path in directory.glob("*/[6-9].flac"):
        path.unlink()

    def read_modification_times():
        return {path: path.stat().st_mtime_ns for path in [directory, *directory.rglob("*")]}

    modification_times = read_modification_times()
    evaluation = evaluate(directory, enrolment_count=4)
    assert read_modification_times() == modification_times
    assert evaluation.trials.scores.shape == (12, 2)
    assert evaluation.identification.value >= 0.9


def test_evaluation_table_describes_each_trial(sample):
    evaluation = evaluate(sample.only(sample.speakers[:3]), protocol="rotate")
    table, scores = evaluation.table(), evaluation.trials.scores
    assert table["score"].tolist() == scores.ravel().tolist()
    assert table["rank"].tolist() == rankdata(-scores, "max", axis=1).ravel().tolist()
    assert table["model"].tolist() == sample.speakers[:3] * 15
    assert table["fold"].tolist() == np.repeat(["0,1", "2,3", "4,5", "6,7", "8,9"], 9).tolist()
    is_target = [row.test.startswith(row.model) for row in table.itertuples()]
    assert table["label"].tolist() == np.where(is_target, "target", "nontarget").tolist()
    assert sum(is_target) == 15


def test_score_file_is_readable_by_pandas_and_by_splitting(copy_sample):
    directory = copy_sample("{s}/{n}.flac", speakers=4)
    names = ["=1+1", "Zoë 100%", "a,b 'c'"]
    for index, name in enumerate(names):
        (directory / str(index)).rename(directory / name)
    (directory / "3/0.flac").unlink()
    evaluation = evaluate(directory, protocol="rotate")
    assert "Left out:\n  3: rotate needs 10 different recordings" in repr(evaluation)

    text = evaluation.score_file()
    table = pd.read_csv(io.StringIO(text), sep="\t")
    assert list(table) == ["model", "test", "score", "label"]
    assert {len(line.split()) for line in text.splitlines()} == {4}
    assert sorted(set(map(unquote, table.model))) == names
    assert not table.model.str.startswith("=").any()
    np.testing.assert_allclose(table.score, evaluation.trials.scores.ravel())
    true_speakers = table.test.str.split("/").str[0]
    assert list(table.label == "target") == list(true_speakers == table.model)
    score_sets = (table.score[table.label == label] for label in ("target", "nontarget"))
    assert equal_error_rate(*score_sets) == pytest.approx(evaluation.eer.value)


def test_build_experiment_replaces_simulated_line_with_ntimit(copy_sample, monkeypatch):
    pattern = "train/dr1/{speaker}/{sentence}.wav"
    timit_directory = copy_sample(pattern, directory_name="ldc/TIMIT", upper=True, speakers=3)
    ntimit_directory = copy_sample(pattern, directory_name="ldc/ntimit")
    for path in ntimit_directory.rglob("*.wav"):
        soundfile.write(path, telephone(load_audio(path)), 16_000)
    monkeypatch.setenv("SVLIB_CORPUS", str(ntimit_directory.parent))

    experiment = build_experiment(channel="mismatch")
    sides = experiment.folds[0].select_features(experiment.recordings)
    for groups, is_ntimit in zip(sides, (False, True), strict=True):
        for recording in (recording for group in groups for recording in group):
            assert recording.line is None
            assert recording.utterance.path.is_relative_to(ntimit_directory) == is_ntimit
    assert "mismatch (NTIMIT)" in repr(experiment.run())
    assert len(experiment.plan.left_out) == 10  # the third speaker's sentences
    assert build_experiment(timit_directory, channel="telephone").line == "simulated"
