"""The copies of the weights that a training keeps: moving averages, and the best."""

from copy import deepcopy
from math import ceil, inf

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from .batches import Batches
from .hardware import weights_of

FEW_PAIRS = 10_000
_CLEAR_GAIN = 0.005
# A loss near zero can creep down for dozens of epochs, to little effect.
_WORTH_LONG_EPOCHS = 0.003


class MovingAverage:
    """A copy of a module that trails it, BatchNorm statistics included.

    torch's `AveragedModel` averages either no buffer, or the integer counters too.
    """

    def __init__(self, source: nn.Module, decay: float) -> None:
        self.module = deepcopy(source).eval()
        self._source, self._decay, self.n_steps = source, decay, 0

    @torch.no_grad()
    def follow(self) -> None:
        """From now on average what is being trained, and match what is frozen."""
        self._averages: list[Tensor] = []
        self._live: list[Tensor] = []
        tensors = zip(weights_of(self.module), weights_of(self._source), strict=True)
        for average, live in tensors:
            if isinstance(live, nn.Parameter) and not live.requires_grad:
                average.copy_(live)
            elif live.is_floating_point():
                self._averages.append(average)
                self._live.append(live)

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


class BestEpoch:
    """Keeps the weights of the lowest held-out loss, and says when to stop."""

    def __init__(self, patience: int | str, n_rows: int, batches: Batches) -> None:
        self.epoch, self.weights, self.is_past, self._misses = 0, None, False, 0
        self._loss = self._to_beat = inf
        is_long = patience == "auto" and n_rows >= FEW_PAIRS
        self._least_gain = _WORTH_LONG_EPOCHS if is_long else 0.0
        self._patience = _patience(batches) if patience == "auto" else int(patience)

    def update(self, epoch: int, loss: float, module: nn.Module) -> None:
        if loss < self._loss:
            self._loss, self.epoch = loss, epoch
            self.weights = deepcopy(module.state_dict())
        self._misses += 1
        if loss < self._to_beat:
            gain = max(_CLEAR_GAIN * abs(loss), self._least_gain)
            self._to_beat, self._misses = loss - gain, 0
        self.is_past = self._misses >= self._patience


def _patience(batches: Batches) -> int:
    """Wait longer on little data: its epochs are short, and its judgements noisy."""
    n_shuffles = getattr(batches, "n_shuffles", 1)
    n_epochs = min(max(round(2000 / (len(batches) / n_shuffles) ** 1.5), 5), 30)
    # An epoch of several shuffles is long, and its judgement steadier.
    return max(ceil(n_epochs / n_shuffles / 1.5), 3) if n_shuffles > 1 else n_epochs
