from .augmentation import (
    TRAINING_CODECS,
    Augmenter,
    add_noise,
    add_reverberation,
    change_speed,
    synthesise_music,
    synthesise_tones,
)
from .codecs import CODEC_NAMES, apply_codec
from .filters import apply_frequency_response
from .line import LINE_SAMPLE_RATE, STANDARD_LINE, Line, simulate_line_stages, telephone
from .rooms import shift_pitch, simulate_room

__all__ = [
    "Augmenter",
    "CODEC_NAMES",
    "LINE_SAMPLE_RATE",
    "Line",
    "STANDARD_LINE",
    "TRAINING_CODECS",
    "add_noise",
    "add_reverberation",
    "apply_codec",
    "apply_frequency_response",
    "change_speed",
    "shift_pitch",
    "simulate_line_stages",
    "simulate_room",
    "synthesise_music",
    "synthesise_tones",
    "telephone",
]
