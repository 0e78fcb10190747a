from .loop import train_encoder
from .recipe import list_held_out_files, read_training_corpora, train_shipped_encoder
from .settings import TrainingSettings

__all__ = [
    "TrainingSettings",
    "list_held_out_files",
    "read_training_corpora",
    "train_encoder",
    "train_shipped_encoder",
]
