"""Training through ``torch.compile``, however many fits a search makes."""

import torch
from torch import Tensor, nn

# By their older names, which every torch knows.
_NO_LIMITS = {"cache_size_limit": 2**30, "accumulated_cache_size_limit": 2**30}


class Compiled:
    """A module's training pass, compiled for the shape of the first batch.

    torch counts every network of a process against one limit of eight compilations,
    and past it compiles no more. We lift that limit only for the step that needs a new
    graph, so it still stops a module that would recompile on every step.
    """

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        mode = "reduce-overhead" if device.type == "cuda" else "default"
        self._module, self._parameters = module, list(module.parameters())
        self._compiled = torch.compile(module, mode=mode, dynamic=False)
        self._shape: torch.Size | None = None
        self._trained: list[bool] = []

    def __call__(self, items: Tensor) -> Tensor:
        self._shape = self._shape or items.shape
        if items.shape != self._shape:
            return self._module(items)  # an epoch's last batch is not worth a graph
        trained = [parameter.requires_grad for parameter in self._parameters]
        if trained == self._trained:
            return self._compiled(items)
        self._trained = trained
        with torch._dynamo.config.patch(_NO_LIMITS):
            return self._compiled(items)
