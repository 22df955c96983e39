"""The skorch callbacks of every fit."""

from math import inf
from typing import Any

from skorch.callbacks import Callback

_CLEAR_GAIN = 0.005


def check_callbacks(callbacks: Any) -> None:
    """Check the `callbacks` parameter."""

    def is_callback(entry: Any) -> bool:
        if isinstance(entry, tuple | list) and entry:
            entry = entry[-1]  # skorch's (name, callback)
        return issubclass(entry if isinstance(entry, type) else type(entry), Callback)

    if callbacks is not None and not (
        isinstance(callbacks, tuple | list) and all(map(is_callback, callbacks))
    ):
        raise TypeError(
            "callbacks must be a list of skorch callbacks, such as "
            f"[LRScheduler(...)]; got {callbacks!r}."
        )


class KeepBest(Callback):
    """Remember the best epoch's weights, and say when to stop."""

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
            state = net.module_.state_dict()
            self.weights_ = {name: value.clone() for name, value in state.items()}
        self.misses_ += 1
        if loss < self.to_beat_:
            gain = max(_CLEAR_GAIN * abs(loss), self.least_gain)
            self.to_beat_, self.misses_ = loss - gain, 0
        net.finished = self.misses_ >= self.patience
