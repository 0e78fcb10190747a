"""The result of a run: its scores, its error rates, and a report of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from svlib.cache import cached
from svlib.corpora.corpus import summarise_left_out
from svlib.experiments.protocols import Plan
from svlib.experiments.score_files import format_score_file
from svlib.metrics.bootstrap import RATE_STATISTICS, Estimate, estimate_rate
from svlib.metrics.costs import compute_min_dcf
from svlib.metrics.trials import Trials, compute_ranks
from svlib.systems.base import AnySystem

if TYPE_CHECKING:
    import pandas as pd


@cached
def _estimate_rate(trials: Trials, name: str) -> Estimate:
    return estimate_rate(trials, name)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A system's scores on one experiment. Every rate carries its 95% interval."""

    corpus: str
    channel: str
    line: str  # what stood for the telephone: "", "simulated" or "NTIMIT"
    plan: Plan
    system: AnySystem
    trials: Trials

    @cached_property
    def identification(self) -> Estimate:
        """The fraction of tests in which the true speaker alone scores best."""
        return _estimate_rate(self.trials, "identification")

    @cached_property
    def eer(self) -> Estimate:
        """The equal error rate of one threshold on the score."""
        return _estimate_rate(self.trials, "eer")

    @cached_property
    def rank_eer(self) -> Estimate:
        """The equal error rate of the top-N rule, which is the thesis's figure."""
        return _estimate_rate(self.trials, "rank_eer")

    @cached_property
    def min_dcf(self) -> float:
        """The minimum normalised detection cost, at a target prior of 0.01 and equal costs."""
        return compute_min_dcf(self.trials.targets, self.trials.impostors, prior=0.01)

    def summary(self) -> dict[str, Any]:
        """Return one flat row: what was run, the trial counts, and each rate with its interval."""
        row = {
            "system": self.system.name,
            "corpus": self.corpus,
            "protocol": self.plan.protocol,
            "channel": self.channel,
            "line": self.line,
            "settings": repr(self.system),
            "speakers": len(self.plan.speakers),
            "target_trials": len(self.trials.targets),
            "impostor_trials": len(self.trials.impostors),
        }
        for name in RATE_STATISTICS:
            row |= getattr(self, name).to_columns(name)
        return row | {
            "min_dcf": self.min_dcf,
            "session_relation": self.plan.session_relation,
            "background": self.system.describe_background(),
        }

    def table(self) -> "pd.DataFrame":
        """Return a trial a row: ``model``, ``test``, ``score``, ``label``, ``rank``, ``fold``."""
        import pandas as pd

        speakers = self.plan.speakers
        fold_names = [fold.name for fold in self.plan.folds for _ in fold.tests]
        return pd.DataFrame(
            {
                "model": speakers * len(fold_names),
                "test": [test_id for test_id in self.trials.test_ids or () for _ in speakers],
                "score": self.trials.scores.ravel(),
                "label": np.where(self.trials.is_target.ravel(), "target", "nontarget"),
                "rank": compute_ranks(self.trials.scores).ravel(),
                "fold": [name for name in fold_names for _ in speakers],
            }
        )

    def score_file(self) -> str:
        """Return the trials as tab-separated text under a header: model, test, score and label.

        Names are percent-encoded just enough that scripts may split lines at white space, and
        that no spreadsheet takes one for a formula.
        """
        table = self.table()
        return format_score_file(table["model"], table["test"], table["score"], table["label"])

    def __repr__(self) -> str:
        trial_counts = f"{len(self.trials.targets):,} target and {len(self.trials.impostors):,}"
        fields = {
            "System": self.system.name,
            "Background": self.system.describe_background(),
            "Corpus": f"{self.corpus}, {len(self.plan.speakers)} speakers",
            "Protocol": f"{self.plan.protocol}: {trial_counts} impostor trials",
            "Sessions": self.plan.session_relation,
            "Channel": f"{self.channel} ({self.line})" if self.line else self.channel,
            "Identification": self.identification,
            "Rank EER": self.rank_eer,
            "EER": self.eer,
            "minDCF": f"{self.min_dcf:.3f} (target prior 0.01)",
        }
        lines = [f"{label:16}{value}" for label, value in fields.items() if value]
        lines.append("Brackets hold 95% intervals from resampling the speakers.")
        if any(rate.low == rate.high for rate in (self.identification, self.rank_eer, self.eer)):
            lines.append("An interval of no width is not certainty: it needs more trials.")
        if self.plan.left_out:
            lines.append(f"Left out:{summarise_left_out(self.plan.left_out)}")
        return "\n".join(lines)
