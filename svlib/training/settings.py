"""The recipe of an encoder. Importing it does not import PyTorch."""

import math
from dataclasses import dataclass

from svlib.errors import check_range

_WARM_UP_END = 0.05  # fractions of step_count
_MARGIN_RAMP_END = 0.3
_FINAL_PHASE_START = 0.9


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """Everything besides the data that determines a trained encoder.

    Parameters
    ----------
    step_count : number of optimiser steps
    batch_size : crops in each step
    reuse_count : steps that use each batch, which divides the cost of augmentation
    speed_count : speeds at which each speaker is a separate class, 10% apart and centred on 1
    width : scales the number of channels in every layer
    dimension : length of an embedding
    frame_count : 10 ms frames in a crop; the last tenth of the steps uses twice as many
    learning_rate : peak learning rate
    weight_decay : decoupled weight decay
    margin : additive margin on the cosine to the true class
    seed : selects the initial weights and every batch
    """

    step_count: int = 2900
    batch_size: int = 128
    reuse_count: int = 2
    speed_count: int = 3
    width: int = 16
    dimension: int = 192
    frame_count: int = 100
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    margin: float = 0.2
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("step_count", self.step_count, 1, 10**8, integer=True)
        check_range("batch_size", self.batch_size, 2, 4096, integer=True)
        check_range("reuse_count", self.reuse_count, 1, 16, integer=True)
        check_range("speed_count", self.speed_count, 1, 7, integer=True)
        check_range("width", self.width, 1, 128, integer=True)
        check_range("dimension", self.dimension, 2, 1024, integer=True)
        check_range("frame_count", self.frame_count, 50, 1000, integer=True)
        check_range("learning_rate", self.learning_rate, 1e-6, 1)
        check_range("weight_decay", self.weight_decay, 0, 1)
        check_range("margin", self.margin, 0, 1)
        check_range("seed", self.seed, 0, 2**32 - 1, integer=True)

    def compute_learning_rate(self, step: int) -> float:
        """Return the learning rate at ``step``: a linear warm-up times a cosine decay."""
        warm_up = min(1, (step + 1) / (_WARM_UP_END * self.step_count))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.step_count)) / 2

    def compute_margin(self, step: int) -> float:
        """Return the margin at ``step``, which rises linearly from 0 and is then constant."""
        return self.margin * min(1, step / (_MARGIN_RAMP_END * self.step_count))

    def compute_frame_count(self, step: int) -> int:
        """Return the number of frames in each crop at ``step``."""
        is_final_phase = step >= _FINAL_PHASE_START * self.step_count
        return 2 * self.frame_count if is_final_phase else self.frame_count
