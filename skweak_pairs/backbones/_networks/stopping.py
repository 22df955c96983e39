"""Early stopping."""

from copy import deepcopy
from math import ceil, inf
from typing import Any

from skorch.callbacks import Callback

from .batches import Batches, ItemBatches
from .settings import Patience

FEW_PAIRS = 10_000
_CLEAR_GAIN = 0.005
# A loss near zero can creep down for dozens of epochs, to little effect.
_WORTH_LONG_EPOCHS = 0.003


class KeepBest(Callback):
    """Say when to stop, and put the best epoch's weights back."""

    # False if one of the user's callbacks chooses the weights.
    restores = True

    def __init__(self, patience: int, least_gain: float = 0.0) -> None:
        self.patience, self.least_gain = patience, least_gain

    def initialize(self) -> "KeepBest":
        self.loss_, self.epoch_ = inf, 0
        self.weights_: dict[str, Any] = {}
        self.to_beat_, self.misses_ = inf, 0
        return self

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        loss = net.history[-1, "valid_loss"]
        if loss < self.loss_:
            self.loss_, self.epoch_ = loss, len(net.history)
            self.weights_ = deepcopy(net.module_.state_dict())
        self.misses_ += 1
        if loss < self.to_beat_:
            gain = max(_CLEAR_GAIN * abs(loss), self.least_gain)
            self.to_beat_, self.misses_ = loss - gain, 0
        net.finished = self.misses_ >= self.patience

    def on_train_end(self, net: Any, **kwargs: Any) -> None:
        if self.restores:
            net.module_.load_state_dict(self.weights_)


def stopping_rule(patience: Patience, n_rows: int, batches: Batches) -> KeepBest:
    """Resolve the `patience` parameter."""
    if patience != "auto":
        return KeepBest(patience)
    # Wait longer on little data: its epochs are short, and its judgements noisy.
    n_sweeps = batches.n_shuffles if isinstance(batches, ItemBatches) else 1
    n_epochs = min(max(round(2000 / (len(batches) / n_sweeps) ** 1.5), 5), 30)
    if n_sweeps > 1:  # such an epoch is long, and its judgement steadier
        n_epochs = max(ceil(n_epochs / n_sweeps / 1.5), 3)
    return KeepBest(n_epochs, _WORTH_LONG_EPOCHS if n_rows >= FEW_PAIRS else 0.0)
