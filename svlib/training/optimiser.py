"""Muon: momentum whose update to each weight matrix is orthogonalised.

PyTorch's version accepts no convolution kernels and computes in bfloat16, which is slow on most
processors.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_UPDATE_RMS = 0.2  # that of a typical AdamW update, so that both share a learning rate
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_ITERATIONS = 5


class Muon(torch.optim.Optimizer):
    """Optimises weights of two or more dimensions, each flattened to (output_count, the rest)."""

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            state = self.state[weight]
            if not state:
                state["momentum"] = torch.zeros_like(weight)
            state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            direction = weight.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)  # Nesterov
            step_size = group["lr"] * _UPDATE_RMS * max(direction.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(orthogonalise_matrix(direction).reshape(weight.shape), alpha=step_size)


def orthogonalise_matrix(matrix: Tensor) -> Tensor:
    """Keep the singular vectors of ``matrix``, and bring its singular values close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise_matrix(matrix.T).T  # the Gram matrix of the shorter side is cheaper
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_ITERATIONS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
