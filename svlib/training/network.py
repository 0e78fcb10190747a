"""The encoder network and its classification loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BAND_COUNT = 80

_LOGIT_SCALE = 30.0
_VARIANCE_FLOOR = 1e-4


class SpeakerNetwork(nn.Module):
    """Maps (batch, frame_count, 80) mean-normalised features to (batch, dimension) embeddings.

    Convolutions over time and frequency feed a time-delay neural network (TDNN), whose frames
    are pooled to a weighted mean and standard deviation.
    """

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        channel_count = 12 * width
        self.stem = nn.Sequential(
            _build_image_layer(1, width, stride=(2, 2)),
            _build_image_layer(width, 2 * width, stride=(2, 2)),
            _build_image_layer(2 * width, 2 * width, stride=(2, 1)),
            nn.Flatten(1, 2),
            _build_frame_layer(2 * width * BAND_COUNT // 8, channel_count),
        )
        self.stem.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.blocks = nn.ModuleList(TdnnBlock(channel_count, dilation) for dilation in (1, 2, 3))
        self.head = nn.Sequential(
            _build_frame_layer(3 * channel_count, 2 * channel_count),
            AttentivePooling(2 * channel_count),
            nn.BatchNorm1d(4 * channel_count),
            nn.Linear(4 * channel_count, dimension),
            nn.BatchNorm1d(dimension),
        )

    def forward(self, features: Tensor) -> Tensor:
        frames = self.stem(features.transpose(1, 2).unsqueeze(1))
        block_outputs = []
        for block in self.blocks:
            frames = block(frames)
            block_outputs.append(frames)
        return self.head(torch.cat(block_outputs, dim=1))


class TdnnBlock(nn.Module):
    """A residual dilated convolution, with squeeze-excitation gates on its channels."""

    def __init__(self, channel_count: int, dilation: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _build_frame_layer(channel_count, channel_count, 3, dilation),
            _build_frame_layer(channel_count, channel_count),
        )
        self.gate = nn.Sequential(_build_bottleneck(channel_count), nn.Sigmoid())

    def forward(self, frames: Tensor) -> Tensor:
        residual = self.layers(frames)
        return frames + residual * self.gate(residual.mean(dim=2, keepdim=True))


class AttentivePooling(nn.Module):
    """Each channel's mean and standard deviation over time, under learnt frame weights."""

    def __init__(self, channel_count: int) -> None:
        super().__init__()
        self.attention = _build_bottleneck(channel_count)

    def forward(self, frames: Tensor) -> Tensor:
        weights = self.attention(frames).float().softmax(dim=2)
        means = (weights * frames).sum(dim=2)
        variances = (weights * frames * frames).sum(dim=2) - means * means
        return torch.cat([means, variances.clamp(min=_VARIANCE_FLOOR).sqrt()], dim=1)


class AdditiveMarginLoss(nn.Module):
    """Cross-entropy of scaled cosines to class centres, less a margin for the true class."""

    def __init__(self, dimension: int, class_count: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.05 * torch.randn(class_count, dimension))

    def forward(self, embeddings: Tensor, classes: Tensor, margin: float) -> Tensor:
        cosines = functional.normalize(embeddings) @ functional.normalize(self.centres).T
        margins = torch.zeros_like(cosines).scatter_(1, classes.unsqueeze(1), margin)
        return functional.cross_entropy(_LOGIT_SCALE * (cosines - margins), classes)


def _build_image_layer(input_count: int, output_count: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(input_count, output_count, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(output_count), nn.ReLU())


def _build_frame_layer(
    input_count: int, output_count: int, kernel_size: int = 1, dilation: int = 1
) -> nn.Module:
    padding = dilation * (kernel_size // 2)
    convolution = nn.Conv1d(
        input_count, output_count, kernel_size, padding=padding, dilation=dilation, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm1d(output_count), nn.ReLU())


def _build_bottleneck(channel_count: int) -> nn.Module:
    hidden_count = channel_count // 6
    return nn.Sequential(
        nn.Conv1d(channel_count, hidden_count, 1),
        nn.Tanh(),
        nn.Conv1d(hidden_count, channel_count, 1),
    )
