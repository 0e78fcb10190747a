from .background import BACKGROUND_DIRECTORY, BackgroundSystem, check_speaker_overlap
from .band_matching import BandMatchedSystem, BandModels, HasBand, detect_wide_groups, select_widest
from .base import AnySystem, Explanation, Groups, System, compute_scores
from .baseline_features import (
    BANDS,
    BASELINE_WIDE_BAND,
    TELEPHONE_BAND,
    BandCepstra,
    extract_band_cepstra,
    extract_training_cepstra,
)
from .calibration_trials import (
    CONDITION_PAIRS,
    FALSE_ACCEPT_TARGET,
    CalibrationTrials,
    build_calibration_trials,
    calibrate_trials,
    split_speakers,
)
from .embedding import CalibratedSystem, EmbeddingSystem
from .fusion import FusionSystem
from .gmm import GmmSystem
from .hmm import HMM_PHONES, DecodedFrames, HmmSystem, StateMixtures
from .improved import ENROLMENT_LINES, AdaptedModels, ImprovedSegment
from .improved_features import (
    NARROW_CEPSTRUM,
    PHONE_INDICES,
    WIDE_CEPSTRUM,
    BandSentences,
    MeasuredSentence,
    detect_wide_band,
    extract_frames,
    measure_segments,
)
from .ivector import NARROW_FRONT_END, WIDE_FRONT_END, IVectorSubsystem, IVectorSystem
from .model_files import FORMAT_VERSION, Background, read_background, write_background
from .network import ExpertNetworks, ExpertNetworkSystem
from .pfs import (
    DROPPED_FRACTION,
    SILENCE_DB,
    MfccBaselineSystem,
    ParameterizedSystem,
    SpeakerMixtureSystem,
    extract_paper_spectra,
    select_paper_frames,
)
from .registry import SYSTEMS, make_system, read_model_system
from .segment import Segment, SegmentMeasure, SegmentModels
from .subsystems import (
    Embeddings,
    Subsystem,
    detect_active_subsystems,
    embed_signal,
    pool_embeddings,
    score_subsystems,
)
from .supervector import (
    SUPERVECTOR_FRONT_ENDS,
    SupervectorSubsystem,
    learn_supervector_subsystems,
    load_supervector_subsystems,
)
from .training_data import (
    TrainingSet,
    draw_training_signals,
    extract_training_sets,
    fit_training_ubm,
)
from .ubm import UBM_FRONT_ENDS, BandFrames, UbmSystem
from .xvector import (
    EncoderSubsystem,
    OnnxSystem,
    XVectorSystem,
    load_onnx_system,
    load_shipped_encoder,
)

__all__ = [
    "AdaptedModels",
    "AnySystem",
    "BACKGROUND_DIRECTORY",
    "BANDS",
    "BASELINE_WIDE_BAND",
    "Background",
    "BackgroundSystem",
    "BandCepstra",
    "BandFrames",
    "BandMatchedSystem",
    "BandModels",
    "BandSentences",
    "CONDITION_PAIRS",
    "CalibratedSystem",
    "CalibrationTrials",
    "DROPPED_FRACTION",
    "DecodedFrames",
    "ENROLMENT_LINES",
    "EmbeddingSystem",
    "Embeddings",
    "EncoderSubsystem",
    "ExpertNetworkSystem",
    "ExpertNetworks",
    "Explanation",
    "FALSE_ACCEPT_TARGET",
    "FORMAT_VERSION",
    "FusionSystem",
    "GmmSystem",
    "Groups",
    "HMM_PHONES",
    "HasBand",
    "HmmSystem",
    "IVectorSubsystem",
    "IVectorSystem",
    "ImprovedSegment",
    "MeasuredSentence",
    "MfccBaselineSystem",
    "NARROW_CEPSTRUM",
    "NARROW_FRONT_END",
    "OnnxSystem",
    "PHONE_INDICES",
    "ParameterizedSystem",
    "SILENCE_DB",
    "SUPERVECTOR_FRONT_ENDS",
    "SYSTEMS",
    "Segment",
    "SegmentMeasure",
    "SegmentModels",
    "SpeakerMixtureSystem",
    "StateMixtures",
    "Subsystem",
    "SupervectorSubsystem",
    "System",
    "TELEPHONE_BAND",
    "TrainingSet",
    "UBM_FRONT_ENDS",
    "UbmSystem",
    "WIDE_CEPSTRUM",
    "WIDE_FRONT_END",
    "XVectorSystem",
    "build_calibration_trials",
    "calibrate_trials",
    "check_speaker_overlap",
    "compute_scores",
    "detect_active_subsystems",
    "detect_wide_band",
    "detect_wide_groups",
    "draw_training_signals",
    "embed_signal",
    "extract_band_cepstra",
    "extract_frames",
    "extract_paper_spectra",
    "extract_training_cepstra",
    "extract_training_sets",
    "fit_training_ubm",
    "learn_supervector_subsystems",
    "load_onnx_system",
    "load_shipped_encoder",
    "load_supervector_subsystems",
    "make_system",
    "measure_segments",
    "pool_embeddings",
    "read_background",
    "read_model_system",
    "score_subsystems",
    "select_paper_frames",
    "select_widest",
    "split_speakers",
    "write_background",
]
