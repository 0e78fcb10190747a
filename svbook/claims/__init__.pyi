from .evaluator import TOPICS, Claim, load_claims
from .measures import count_scaled_parameters, select_column
from .verdicts import (
    HELD,
    INCONSISTENT,
    LICENSED,
    NOT_HELD,
    REMARK,
    UNDECIDED,
    format_number,
    format_points,
    judge_range,
    judge_size,
)

__all__ = [
    "HELD",
    "INCONSISTENT",
    "LICENSED",
    "NOT_HELD",
    "REMARK",
    "TOPICS",
    "UNDECIDED",
    "Claim",
    "count_scaled_parameters",
    "format_number",
    "format_points",
    "judge_range",
    "judge_size",
    "load_claims",
    "select_column",
]
