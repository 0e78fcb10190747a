"""The metrics of a score file from any toolkit, and the paired test between two."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.errors import SvlibError, check_range
from svlib.experiments.score_files import read_score_file, read_trial_list, read_utt2spk
from svlib.experiments.trial_lists import TrialList, align_scores, find_speakers
from svlib.files import PathLike
from svlib.metrics import costs, detection
from svlib.metrics.bootstrap import CostEstimate, Estimate, build_estimate
from svlib.metrics.sparse_bootstrap import resample_metrics

METRIC_TITLES = {
    "eer": "EER",
    "min_dcf": "minDCF",
    "actual_dcf": "Actual DCF",
    "cllr": "Cllr",
    "min_cllr": "Minimum Cllr",
}
UNKNOWN_SPEAKERS = "the ids and labels do not identify the speakers. Give them with --utt2spk."


@dataclass(frozen=True, repr=False)
class ScoreReport:
    """The metrics of scored trials. Intervals are NaN where ``speaker_count`` is None.

    ``threshold`` has the least detection cost at ``prior``, or else meets the false-accept rate
    that was asked for. ``false_accept_rate`` and ``false_reject_rate`` are its rates on ``trials``.
    """

    trials: TrialList
    speaker_count: int | None
    prior: float
    eer: Estimate
    min_dcf: Estimate
    actual_dcf: Estimate
    cllr: Estimate
    min_cllr: Estimate
    threshold: float
    false_accept_rate: float
    false_reject_rate: float
    resampled: dict[str, FloatArray] = field(compare=False)  # each metric on each draw

    def summary(self) -> dict[str, Any]:
        """Return one flat row for JSON: counts, metrics with intervals, and the threshold."""
        is_target = self.trials.get_labels()
        row: dict[str, Any] = {
            "speakers": self.speaker_count,
            "target_trials": int(is_target.sum()),
            "impostor_trials": int((~is_target).sum()),
            "prior": self.prior,
        }
        for name in METRIC_TITLES:
            columns = getattr(self, name).to_columns(name)
            row |= {column: None if np.isnan(value) else value for column, value in columns.items()}
        return row | {
            "threshold": self.threshold,
            "false_accept_rate": self.false_accept_rate,
            "false_reject_rate": self.false_reject_rate,
        }

    def __repr__(self) -> str:
        row = self.summary()
        lines = [
            f"Scores        {self.trials.name}",
            f"Trials        {row['target_trials']:,} target, {row['impostor_trials']:,} non-target",
            *(f"{title:14}{getattr(self, name)}" for name, title in METRIC_TITLES.items()),
            f"Threshold     {self.threshold!r} ({self.false_accept_rate:.2%} false accepts, "
            f"{self.false_reject_rate:.2%} false rejects on these trials)",
            f"DCFs are for a target prior of {self.prior:g}. "
            "Actual DCF and Cllr assume log-likelihood ratios.",
            f"Brackets hold 95% intervals from resampling {self.speaker_count:,} speakers."
            if self.speaker_count
            else f"No intervals: {UNKNOWN_SPEAKERS}",
        ]
        if self.eer.low == self.eer.high:
            lines.append("An interval of no width is not certainty: it needs more trials.")
        if self.eer.value > 0.5:
            lines.append("The EER is over 50%. If the scores are distances, negate them.")
        return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class ScoreComparison:
    """A paired test: each metric of ``first`` minus that of ``second``, and two-sided p-values."""

    first: ScoreReport
    second: ScoreReport
    differences: dict[str, Estimate]
    p_values: dict[str, float]

    def summary(self) -> dict[str, Any]:
        """Return the row of ``first`` for JSON, with ``against`` and ``difference`` nested."""
        row: dict[str, float] = {}
        for name, estimate in self.differences.items():
            row |= estimate.to_columns(name) | {f"{name}_p_value": self.p_values[name]}
        return self.first.summary() | {"against": self.second.summary(), "difference": row}

    def __repr__(self) -> str:
        lines = [
            f"{title:14}{self.differences[name]!r:28} p = {self.p_values[name]:.3f}"
            for name, title in METRIC_TITLES.items()
        ]
        heading = "First minus second, on the same draws of speakers (negative favours the first)"
        return "\n".join([f"{self.first}\n\n{self.second}\n", heading, *lines])


def evaluate_scores(
    scores: TrialList | PathLike,
    *,
    key: TrialList | PathLike | None = None,
    prior: float = costs.DEFAULT_PRIOR,
    false_accept_rate: float | None = None,
    utt2spk: PathLike | None = None,
) -> ScoreReport:
    """Compute the EER, detection costs, Cllr and a threshold from scored trials.

    Parameters
    ----------
    scores : scored trials, or a score file of svlib, Kaldi, WeSpeaker or SpeechBrain
    key : a labelled list of exactly the same trials, in any order, for unlabelled scores
    prior : the probability of a target trial, for the detection costs
    false_accept_rate : the threshold's highest false-accept rate; None minimises the cost instead
    utt2spk : a file of ids and their speakers, for intervals where the ids do not name speakers
    """
    _check_settings(prior, false_accept_rate)
    trials = _load_scores(scores, key)
    speakers = find_speakers(trials, read_utt2spk(utt2spk) if utt2spk else None)
    return _build_report(trials, speakers, prior, false_accept_rate)


def compare_scores(
    first: TrialList | PathLike,
    second: TrialList | PathLike,
    *,
    key: TrialList | PathLike | None = None,
    prior: float = costs.DEFAULT_PRIOR,
    false_accept_rate: float | None = None,
    utt2spk: PathLike | None = None,
) -> ScoreComparison:
    """Test whether two systems differ on the same trials, by a paired bootstrap over speakers.

    Parameters
    ----------
    first, second : scores of exactly the same trials, in any order
    key, prior, false_accept_rate, utt2spk : as for :func:`evaluate_scores`
    """
    _check_settings(prior, false_accept_rate)
    first_trials = _load_scores(first, key)
    second_trials = _load_scores(second, first_trials)
    if first_trials.is_target is None:
        first_trials = align_scores(first_trials, second_trials)
    speakers = find_speakers(first_trials, read_utt2spk(utt2spk) if utt2spk else None)
    if speakers is None:
        raise SvlibError(f"{first_trials.name}: no paired test is possible, as {UNKNOWN_SPEAKERS}")
    first_report = _build_report(first_trials, speakers, prior, false_accept_rate)
    second_report = _build_report(second_trials, speakers, prior, false_accept_rate)
    differences, p_values = {}, {}
    for name in METRIC_TITLES:
        value = getattr(first_report, name).value - getattr(second_report, name).value
        resampled = first_report.resampled[name] - second_report.resampled[name]
        differences[name] = _build_metric_estimate(name, value, resampled)
        tail_count = min(np.sum(resampled <= 0), np.sum(resampled >= 0))
        p_values[name] = min(1.0, float(2 * (tail_count + 1) / (len(resampled) + 1)))
    return ScoreComparison(first_report, second_report, differences, p_values)


def _check_settings(prior: float, false_accept_rate: float | None) -> None:
    costs.check_prior(prior)
    if false_accept_rate is not None:
        check_range("false_accept_rate", false_accept_rate, 0, 1)


def _load_scores(scores: TrialList | PathLike, key: TrialList | PathLike | None) -> TrialList:
    trials = scores if isinstance(scores, TrialList) else read_score_file(scores)
    if key is None:
        return trials
    return align_scores(trials, key if isinstance(key, TrialList) else read_trial_list(key))


def _build_metric_estimate(name: str, value: float, resampled: FloatArray | None) -> Estimate:
    numbers = (value, np.nan, np.nan) if resampled is None else build_estimate(value, resampled)
    return Estimate(*numbers) if name == "eer" else CostEstimate(*numbers)


def _build_report(
    trials: TrialList, speakers: IntArray | None, prior: float, false_accept_rate: float | None
) -> ScoreReport:
    targets, nontargets = trials.split_scores()
    values = {
        "eer": detection.equal_error_rate(targets, nontargets),
        "min_dcf": costs.compute_min_dcf(targets, nontargets, prior=prior),
        "actual_dcf": costs.compute_actual_dcf(targets, nontargets, prior=prior),
        "cllr": costs.compute_cllr(targets, nontargets),
        "min_cllr": costs.compute_min_cllr(targets, nontargets),
    }
    if false_accept_rate is None:
        threshold = costs.find_min_dcf_threshold(targets, nontargets, prior=prior)
    else:
        threshold = detection.find_false_accept_threshold(nontargets, false_accept_rate)
    rates = detection.compute_operating_point(targets, nontargets, threshold)
    del targets, nontargets
    resampled = {}
    if speakers is not None:
        speaker_pairs = speakers[trials.get_pairs()]
        resampled = resample_metrics(trials.get_scores(), trials.get_labels(), speaker_pairs, prior)
    return ScoreReport(
        trials=trials,
        speaker_count=None if speakers is None else int(speakers.max()) + 1,
        prior=prior,
        threshold=threshold,
        false_accept_rate=rates[0],
        false_reject_rate=rates[1],
        resampled=resampled,
        **{
            name: _build_metric_estimate(name, values[name], resampled.get(name)) for name in values
        },
    )
