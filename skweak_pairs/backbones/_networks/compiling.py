"""Training through ``torch.compile``, however many fits a search makes."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn


class Compiled:
    """A module's training pass, compiled for the shape of the first batch."""

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self._module, self._device, self._layers = module, device, repr(module)
        self._parameters = list(module.parameters())
        self._shape: torch.Size | None = None

    def __call__(self, items: Tensor) -> Tensor:
        self._shape = self._shape or items.shape
        if items.shape != self._shape:
            return self._module(items)  # an epoch's last batch is not worth a graph
        weights = tuple((each.shape, each.requires_grad) for each in self._parameters)
        forward = _compiled(self._device, self._layers, weights, self._shape)
        return forward(self._module, items)


@cache
def _compiled(device: torch.device, *design: object) -> Callable:
    """Give each design its own code, as torch compiles one piece only eight times."""

    def forward(module: nn.Module, items: Tensor) -> Tensor:
        return module(items)

    forward.__code__ = forward.__code__.replace()
    mode = "reduce-overhead" if device.type == "cuda" else "default"
    return torch.compile(forward, mode=mode, dynamic=False)
