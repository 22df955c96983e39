"""A moving average of a module's weights."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


class MovingAverage:
    """A copy of a module that trails it, BatchNorm statistics included.

    torch's `AveragedModel` averages either no buffer, or the integer counters too.
    """

    def __init__(self, source: nn.Module, decay: float) -> None:
        self.module = deepcopy(source).eval()
        self._source, self._decay, self.n_steps = source, decay, 0
        self._averages: list[Tensor] = []
        self._live: list[Tensor] = []

    @torch.no_grad()
    def follow(self) -> None:
        """From now on average what is being trained, and match what is frozen."""
        self._averages, self._live = [], []
        tensors = zip(_floats(self.module), _floats(self._source), strict=True)
        for average, live in tensors:
            if live.requires_grad or not isinstance(live, nn.Parameter):
                self._averages.append(average)
                self._live.append(live)
            else:
                average.copy_(live)

    def update(self) -> None:
        """Take in the latest step, forgetting the untrained start quickly."""
        self.n_steps += 1
        decay = min(self._decay, self.n_steps / (self.n_steps + 9))
        get_ema_multi_avg_fn(decay)(self._averages, self._live, None)

    @torch.no_grad()
    def swap(self) -> None:
        """Exchange the average and the live weights."""
        for average, live in zip(self._averages, self._live, strict=True):
            held = average.clone()
            average.copy_(live)
            live.copy_(held)


def _floats(module: nn.Module) -> list[Tensor]:
    tensors = [*module.parameters(), *module.buffers()]
    return [tensor for tensor in tensors if tensor.is_floating_point()]
