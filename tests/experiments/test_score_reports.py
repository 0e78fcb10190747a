import numpy as np
import pytest

from svlib import SvlibError, metrics
from svlib.experiments.score_reports import compare_scores, evaluate_scores

TRUTH = np.repeat(np.arange(8), 3)
IS_TARGET = TRUTH[:, np.newaxis] == np.arange(8)
FIRST, SECOND = (
    metrics.Trials(np.random.default_rng(mean).normal(mean * IS_TARGET), TRUTH) for mean in (1, 4)
)
WESPEAKER = "s{model}/e.wav s{speaker}/{test}.wav {score} {label}"
ANONYMOUS = "m{model} t{test} {score} {label}"


@pytest.fixture
def write_trials(tmp_path):
    def write(name, template, trials=FIRST, rows=slice(None)):
        lines = [
            template.format(
                model=model,
                test=test,
                speaker=TRUTH[test],
                score=score,
                label="target" if IS_TARGET[test, model] else "nontarget",
                digit=int(IS_TARGET[test, model]),
            )
            for (test, model), score in np.ndenumerate(trials.scores)
        ]
        (tmp_path / name).write_text("\n".join(np.array(lines)[rows]))
        return tmp_path / name

    return write


@pytest.mark.parametrize("template", [WESPEAKER, ANONYMOUS])
def test_evaluate_scores_matches_matrix_metrics(write_trials, template):
    report = evaluate_scores(
        write_trials("scores", template, rows=slice(None, None, -1)), prior=0.3
    )
    scores = FIRST.targets, FIRST.impostors
    assert report.speaker_count == 8
    assert report.eer == pytest.approx(metrics.estimate_rate(FIRST, "eer"))
    assert report.cllr == pytest.approx(metrics.estimate_cllr(FIRST))
    assert report.min_dcf.value == metrics.compute_min_dcf(*scores, prior=0.3)
    assert report.actual_dcf.value == metrics.compute_actual_dcf(*scores, prior=0.3)
    assert report.min_cllr.value == metrics.compute_min_cllr(*scores)
    rates = metrics.compute_error_rates(FIRST, report.threshold)
    assert (report.false_accept_rate, report.false_reject_rate) == rates
    assert metrics.compute_dcf(*rates, prior=0.3) == pytest.approx(report.min_dcf.value)


def test_evaluate_scores_threshold_meets_false_accept_rate(write_trials):
    report = evaluate_scores(write_trials("scores", "{score} {label}"), false_accept_rate=0.1)
    assert np.sum(FIRST.impostors >= report.threshold) == 16  # of 168


@pytest.mark.parametrize("ids", ["s{model}-e s{speaker}-{test}", "s{model}/e s{speaker}/{test}"])
def test_evaluate_scores_matches_key_by_id(write_trials, ids):
    key = write_trials("key", "{digit} s{model}/e.wav s{speaker}/{test}.wav")
    order = np.random.default_rng(0).permutation(192)
    report = evaluate_scores(write_trials("scores", ids + " {score}", rows=order), key=key)
    np.testing.assert_array_equal(report.trials.scores, FIRST.scores.ravel())
    np.testing.assert_array_equal(report.trials.is_target, IS_TARGET.ravel())


@pytest.mark.parametrize(
    ("score_rows", "key_rows", "message"),
    [
        (np.r_[1:192], np.r_[:192], "'m0 t0' occurs 0 times in the first and 1"),
        (np.r_[:192], np.r_[:191], "'m7 t23' occurs 1 times in the first and 0"),
        (np.r_[:192, 79], np.r_[:192], "'m7 t9' occurs 2 times in the first and 1"),
    ],
)
def test_evaluate_scores_names_unmatched_trial(write_trials, score_rows, key_rows, message):
    key = write_trials("key", "m{model} t{test} {label}", rows=key_rows)
    with pytest.raises(SvlibError, match=message):
        evaluate_scores(write_trials("scores", ANONYMOUS, rows=score_rows), key=key)


def test_evaluate_scores_rejects_unusable_labels(write_trials):
    with pytest.raises(SvlibError, match="no labels.*--key"):
        evaluate_scores(write_trials("scores", "m{model} t{test} {score}"))
    with pytest.raises(SvlibError, match="24 target and 0 non-target"):
        evaluate_scores(write_trials("scores", ANONYMOUS, rows=IS_TARGET.ravel()))
    key = write_trials("key", "m{model} t{test} nontarget")
    with pytest.raises(SvlibError, match="label 24 trials differently"):
        evaluate_scores(write_trials("scores", ANONYMOUS), key=key)


def test_evaluate_scores_needs_utt2spk_for_sparse_anonymous_trials(write_trials, tmp_path):
    scores = write_trials("scores", ANONYMOUS, rows=slice(None, None, 5))
    report = evaluate_scores(scores)
    assert report.summary()["eer_low"] is None
    assert "No intervals" in repr(report)
    with pytest.raises(SvlibError, match="no paired test.*--utt2spk"):
        compare_scores(scores, scores)

    utt2spk = tmp_path / "utt2spk"
    utt2spk.write_text("".join(f"t{test} m{speaker}\n" for test, speaker in enumerate(TRUTH)))
    expected = evaluate_scores(write_trials("named", WESPEAKER, rows=slice(None, None, 5)))
    assert evaluate_scores(scores, utt2spk=utt2spk).summary() == expected.summary()

    utt2spk.write_text(utt2spk.read_text().replace("t0 m0", "t0 m1"))
    with pytest.raises(SvlibError, match="contradicts the label of 'm0 t0'"):
        evaluate_scores(scores, utt2spk=utt2spk)
    utt2spk.write_text("t0 m0")
    with pytest.raises(SvlibError, match="utt2spk lacks"):
        evaluate_scores(scores, utt2spk=utt2spk)


def test_compare_scores_matches_difference(write_trials):
    first = write_trials("first", "s{model}-e s{speaker}-{test} {score}")
    second = write_trials("second", WESPEAKER, SECOND, slice(None, None, -1))
    comparison = compare_scores(first, second)
    assert comparison.differences["eer"] == pytest.approx(metrics.difference(FIRST, SECOND, "eer"))
    assert comparison.p_values["eer"] == 2 / 1001
    assert compare_scores(second, second).p_values["eer"] == 1


def test_compare_scores_rejects_different_trials(write_trials):
    second = write_trials("second", WESPEAKER, SECOND, slice(1, None))
    with pytest.raises(SvlibError, match="same trials"):
        compare_scores(write_trials("first", WESPEAKER), second)
