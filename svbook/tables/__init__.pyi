from . import paper
from .baselines import COMPARED_SYSTEMS, count_parameters
from .files import BOOK_RESULTS_DIRECTORY, get_estimate, get_row, read_estimate, results
from .history import read_system_history
from .improvements import (
    COMPENSATION_STEPS,
    FINAL_STEP,
    MODEL_STEPS,
    STEPS,
    TEST_LINES,
    THESIS_STEP,
    build_step_system,
    list_step_path,
)
from .parameterized import get_chosen_point
from .runner import check_tables, write_tables
from .telephone import PUBLISHED_EERS, THESIS_SUBSETS

__all__ = [
    "read_system_history",
    "BOOK_RESULTS_DIRECTORY",
    "COMPARED_SYSTEMS",
    "COMPENSATION_STEPS",
    "FINAL_STEP",
    "MODEL_STEPS",
    "PUBLISHED_EERS",
    "STEPS",
    "TEST_LINES",
    "THESIS_STEP",
    "THESIS_SUBSETS",
    "build_step_system",
    "check_tables",
    "count_parameters",
    "get_chosen_point",
    "get_estimate",
    "get_row",
    "list_step_path",
    "paper",
    "read_estimate",
    "results",
    "write_tables",
]
