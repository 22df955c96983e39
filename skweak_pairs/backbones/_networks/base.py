"""What the network backbones share."""

from abc import abstractmethod
from copy import deepcopy
from functools import partial
from typing import Any, Self

from ..._utils import Floats, check_choice, check_count, check_number, require
from .._base import Backbone
from .._problem import Problem
from .settings import Settings


class Network(Settings, Backbone):
    """What all networks share: Adam on shuffled batches, through skorch."""

    # Whether the module takes images as (channels, height, width), however they came.
    _takes_channels_first = True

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
        from .fitting import fit_network
        from .loader import Preparation

        if start:
            self._preparation, build = (
                start._preparation,
                partial(deepcopy, start.module_),
            )
        else:
            self._preparation = Preparation.measure(
                problem, self.normalize, self._takes_channels_first
            )
            build = partial(self._build, problem.items.shape[1:])
        self.module_, self.history_, self.best_epoch_, self.validation_loss_ = (
            fit_network(self, build, self._preparation, problem)
        )
        self.n_iter_ = len(self.history_)
        return self

    def _scores(self, items: Any) -> Floats:
        from .fitting import score_items

        return score_items(self, self.module_, self._preparation, items)
