from .audio import load_audio
from .channel.line import telephone
from .corpora.catalogue import read_corpus
from .errors import SvlibError
from .experiments.embeddings import embed
from .experiments.runner import evaluate
from .experiments.score_reports import compare_scores, evaluate_scores
from .experiments.scoring import score_trials
from .features.cepstra import mfcc
from .features.parameterized import pfs
from .metrics.detection import equal_error_rate
from .voices import compare, identify, verify

__all__ = [
    "SvlibError",
    "compare",
    "compare_scores",
    "embed",
    "equal_error_rate",
    "evaluate",
    "evaluate_scores",
    "identify",
    "load_audio",
    "mfcc",
    "pfs",
    "read_corpus",
    "score_trials",
    "telephone",
    "verify",
]
