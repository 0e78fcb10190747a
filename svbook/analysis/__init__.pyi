from .cohorts import time_claims
from .decisions import estimate_decision_errors, estimate_open_set_rates
from .segmentation import BOUNDARY_TOLERANCE, match_boundaries, measure_network_quality
from .severity import IMPAIRMENTS, build_impaired_line
from .subsets import analyse_subset, build_subset_statistics
from .telephone import ABLATED_LINES, compute_fricative_distances
from .warps import find_nearest_beta

__all__ = [
    "ABLATED_LINES",
    "BOUNDARY_TOLERANCE",
    "IMPAIRMENTS",
    "analyse_subset",
    "build_impaired_line",
    "build_subset_statistics",
    "compute_fricative_distances",
    "estimate_decision_errors",
    "estimate_open_set_rates",
    "find_nearest_beta",
    "match_boundaries",
    "measure_network_quality",
    "time_claims",
]
