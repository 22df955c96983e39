"""What the network backbones share."""

from abc import abstractmethod
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np

from ..._utils import Floats, check_choice, check_count, check_number, require
from .._base import Backbone
from .._problem import Problem
from .._scaling import measure_channels, measure_columns
from .settings import Settings


class Network(Settings, Backbone):
    """What all networks share: Adam on shuffled batches, through skorch.

    Attributes
    ----------
    module_ : torch.nn.Module
        The trained network, on the CPU. It takes items after `normalize`, and a
        built-in one takes images with channels first.
    history_ : skorch.history.History
        For each epoch: ``train_loss``, ``dur``, and ``valid_loss`` if pairs were held
        out. A refit is not included.
    best_epoch_ : int
        The epoch, counted from 1, whose weights were kept.
    n_iter_ : int
        Epochs run.
    validation_loss_ : float or None
        The held-out loss at `best_epoch_`.
    """

    # Whether the module takes images as (channels, height, width), however they came.
    _channels_first = True

    @abstractmethod
    def _build(self, shape: tuple[int, ...]) -> Any:
        """Make a new module for items of this shape."""

    def _check_params(self) -> None:
        require("torch", "torch")
        require("skorch", "torch")
        from .callbacks import check_callbacks
        from .hardware import training_device

        check_count(self.max_epochs, "max_epochs")
        check_count(self.batch_size, "batch_size")
        check_number(self.learning_rate, "learning_rate", closed="neither")
        check_number(self.weight_decay, "weight_decay")
        check_number(
            self.validation_fraction, "validation_fraction", 0, 1, closed="neither"
        )
        if self.patience != "auto":
            check_count(self.patience, "patience")
        check_choice(self.refit, "refit", ["auto", True, False])
        check_choice(self.precision, "precision", ["auto", "float32", "bfloat16"])
        for name in ("early_stopping", "normalize", "compile"):
            check_choice(getattr(self, name), name, [True, False])
        check_callbacks(self.callbacks)
        training_device(self.device)

    def _fit(self, problem: Problem, start: Any = None) -> Self:
        from .fitting import Trainer
        from .hardware import explaining_memory, training_device
        from .loader import ItemLoader

        items, device = problem.items, training_device(self.device)
        build = partial(self._build, items.shape[1:])
        if start:
            build = partial(deepcopy, start.module_)
        self._preparation = start._preparation if start else self._measure(problem)
        with explaining_memory(self.batch_size):
            loader = ItemLoader(items, device, reused=True, **self._preparation)
            fitted = Trainer(self, build, loader).fit(problem)
        self.module_, self.history_, self.best_epoch_, self.validation_loss_ = fitted
        self.n_iter_ = len(self.history_)
        return self

    def _measure(self, problem: Problem) -> dict[str, Any]:
        """Find what to do to items before the module sees them."""
        items, mean, factor = problem.items, None, None
        if self.normalize:
            measure = measure_columns if items.ndim == 2 else measure_channels
            mean, factor = measure(items, problem.item_weights)
        return {"mean": mean, "factor": factor, "channels_first": self._channels_first}

    def _scores(self, items: Any) -> Floats:
        from .fitting import score_positions
        from .hardware import explaining_memory, prediction_device
        from .loader import ItemLoader

        module, device = self.module_, prediction_device(self.device)
        with explaining_memory(self.batch_size):
            if device.type != "cpu":
                module = deepcopy(module).to(device)
            loader = ItemLoader(items, device, reused=False, **self._preparation)
            everything = np.arange(items.shape[0])
            return score_positions(module, loader, everything, self.batch_size)
