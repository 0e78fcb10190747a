from .errors import plot_cohort_errors, plot_det_curves, plot_roc_and_det, plot_score_histograms
from .evidence import plot_evidence, plot_speaker_ranking
from .gaussians import (
    plot_class_gaussians,
    plot_clusters,
    plot_covariance_ellipse,
    plot_cumulative_scores,
    plot_mixture,
)
from .history import plot_system_history
from .intervals import format_ablation, plot_grouped_rates, plot_interval_band, plot_interval_bars
from .parameterized import build_warp_explorer, find_vowel_spectrum, plot_pfs_steps, plot_warps
from .search import plot_search_stage, plot_subset_sizes
from .severity import build_severity_explorer
from .speech import (
    add_class_legend,
    plot_phone_labels,
    plot_segment_network,
    plot_spectrogram,
    plot_waveform,
)
from .style import (
    BLACK,
    BLUE,
    CHANNEL_COLOURS,
    CLASS_COLOURS,
    GREEN,
    GREY,
    NONTARGET_COLOUR,
    ORANGE,
    PALETTE,
    PURPLE,
    SKY,
    TARGET_COLOUR,
    VERMILION,
    create_figure,
)
from .sweeps import plot_alpha_beta_surfaces, plot_beta_sweeps, tabulate_beta_sweep
from .turns import plot_turns

__all__ = [
    "plot_turns",
    "plot_system_history",
    "BLACK",
    "BLUE",
    "CHANNEL_COLOURS",
    "CLASS_COLOURS",
    "GREEN",
    "GREY",
    "NONTARGET_COLOUR",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "SKY",
    "TARGET_COLOUR",
    "VERMILION",
    "add_class_legend",
    "build_severity_explorer",
    "build_warp_explorer",
    "create_figure",
    "find_vowel_spectrum",
    "format_ablation",
    "plot_alpha_beta_surfaces",
    "plot_beta_sweeps",
    "plot_class_gaussians",
    "plot_clusters",
    "plot_cohort_errors",
    "plot_covariance_ellipse",
    "plot_cumulative_scores",
    "plot_det_curves",
    "plot_evidence",
    "plot_grouped_rates",
    "plot_interval_band",
    "plot_interval_bars",
    "plot_mixture",
    "plot_pfs_steps",
    "plot_phone_labels",
    "plot_roc_and_det",
    "plot_score_histograms",
    "plot_search_stage",
    "plot_segment_network",
    "plot_speaker_ranking",
    "plot_spectrogram",
    "plot_subset_sizes",
    "plot_warps",
    "plot_waveform",
    "tabulate_beta_sweep",
]
