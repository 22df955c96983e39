"""The built-in networks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3)}
_SMALL_IMAGE = 64
_WORTH_CONVERTING = 10**7  # multiplications


class Dense(nn.Linear):
    """A linear layer that trains through oneDNN in float32 on the CPU.

    torch's default BLAS leaves the widest instructions of AMD processors unused.
    """

    def forward(self, input: Tensor) -> Tensor:
        if (
            self.training
            and input.is_cpu
            and input.dtype == torch.float32
            and len(input) * self.weight.numel() > _WORTH_CONVERTING
            and torch.backends.mkldnn.is_available()
            and not torch.is_autocast_enabled("cpu")
            and not torch.compiler.is_compiling()
        ):
            return super().forward(input.to_mkldnn()).to_dense()
        return super().forward(input)


class ScoreHead(nn.Linear):
    """The last layer, in float32: bfloat16 has too few digits for a score."""

    def __init__(self, n_features: int, n_outputs: int = 1) -> None:
        super().__init__(n_features, n_outputs)

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class ResidualBlock(nn.Module):
    """Two 3 x 3 convolutions around a shortcut."""

    def __init__(self, n_in: int, n_out: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            *_convolution(n_in, n_out, 3, stride),
            nn.ReLU(inplace=True),
            *_convolution(n_out, n_out, 3, 1),
        )
        reshapes = stride != 1 or n_in != n_out
        self.shortcut = nn.Sequential(
            *(_convolution(n_in, n_out, 1, stride) if reshapes else [])
        )

    def forward(self, images: Tensor) -> Tensor:
        return torch.relu_(self.residual(images) + self.shortcut(images))


def _convolution(n_in: int, n_out: int, size: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(n_in, n_out, size, stride, size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(n_out)]


def perceptron(
    n_features: int, widths: Sequence[int], batch_norm: bool, n_outputs: int
) -> nn.Module:
    """Build a multilayer perceptron."""
    layers: list[nn.Module] = [nn.Flatten()]
    for width in widths:
        layers.append(Dense(n_features, width, bias=not batch_norm))
        if batch_norm:
            layers.append(nn.BatchNorm1d(width))
        layers.append(nn.ReLU(inplace=True))
        n_features = width
    return nn.Sequential(*layers, ScoreHead(n_features, n_outputs))


def residual_network(shape: tuple[int, ...], depth: int, n_outputs: int) -> nn.Module:
    """Build a ResNet for images of shape (channels, height, width)."""
    is_large, n_in = max(shape[1:]) > _SMALL_IMAGE, 64
    size, stride = (7, 2) if is_large else (3, 1)
    layers = [*_convolution(shape[0], n_in, size, stride), nn.ReLU(inplace=True)]
    if is_large:
        layers.append(nn.MaxPool2d(3, 2, 1))
    for stage, n_blocks in enumerate(_BLOCKS[depth]):
        for block in range(n_blocks):
            stride = 2 if stage and not block else 1
            layers.append(ResidualBlock(n_in, 64 * 2**stage, stride))
            n_in = 64 * 2**stage
    network = nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), ScoreHead(n_in, n_outputs)
    )
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            # Faster on tensor cores and with oneDNN; activations follow the weights.
            layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
    return network
