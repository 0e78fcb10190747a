from .adaptation import check_map
from .challenge import (
    DevelopmentSet,
    HeldOutResult,
    TrialSet,
    check_challenge,
    evaluate_held_out,
    load_development_set,
    score_baseline,
)
from .checks import Report
from .em import check_em
from .mfcc import check_mfcc
from .plda import check_plda
from .viterbi import check_viterbi

__all__ = [
    "DevelopmentSet",
    "HeldOutResult",
    "Report",
    "TrialSet",
    "check_challenge",
    "check_em",
    "check_map",
    "check_mfcc",
    "check_plda",
    "check_viterbi",
    "evaluate_held_out",
    "load_development_set",
    "score_baseline",
]
