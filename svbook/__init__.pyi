from .diagram import SYSTEM_STAGES, show_block_diagram
from .display import format_rates, show_audio, show_figure, show_source, show_table
from .enrolment.widget import build_enrolment_widget
from .plots.style import create_figure
from .scorecard import show_scorecard
from .sliders import Control, slider
from .tables import get_estimate, read_estimate, results

__all__ = [
    "SYSTEM_STAGES",
    "Control",
    "build_enrolment_widget",
    "create_figure",
    "format_rates",
    "get_estimate",
    "read_estimate",
    "results",
    "show_audio",
    "show_block_diagram",
    "show_figure",
    "show_scorecard",
    "show_source",
    "show_table",
    "slider",
]
