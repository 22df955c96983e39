"""What the network backbones share."""

from abc import abstractmethod
from copy import copy, deepcopy
from functools import partial
from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._utils import (
    Floats,
    check_choice,
    check_count,
    check_fits_in_memory,
    check_number,
    require,
)
from .._base import Backbone, ExportSpec
from .._problem import Problem
from .._scaling import measure_channels, measure_columns
from .settings import Settings

_LONG_ODDS = 3  # a prior below 0.05
# A weight has a gradient, Adam's two moments, an average, a best value and a copy.
_WEIGHT_BYTES = 7 * 4
_VALUE_BYTES = 8 + 4
_MOST_FOR_SPARSE = 2**33


class Network(Settings, Backbone):
    """What all networks share: Adam on shuffled batches, through skorch.

    Attributes
    ----------
    module_ : torch.nn.Module
        The trained network, on the CPU. It takes items after `normalize`, and a
        built-in one takes images with channels first.
        :func:`~skweak_pairs.export.to_torch` gives the whole model.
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

    _exporter = "to_torch"
    _trains_in_batches = True

    @abstractmethod
    def _build(self, shape: tuple[int, ...], n_outputs: int) -> Any:
        """Make a new module for items of this shape.

        A built-in one takes images as (channels, height, width), however they came, and
        ends in a linear layer.
        """

    @property
    def _standardises(self) -> bool:
        return self.normalize

    @property
    def _capacity(self) -> float | None:
        # A callback of the user's own may not expect to see a training twice.
        return None if self.callbacks else self.best_epoch_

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
        check_callbacks(self.callbacks, self.refit)
        training_device(self.device)

    def _first_width(self) -> int:
        """Give the number of weights for each feature, if that is known."""
        return 0

    def _encode(self, items: Any, *, reset: bool) -> Any:
        array = super()._encode(items, reset=reset)
        if reset:
            self._check_size(array)
        return array

    def _check_size(self, items: Any) -> None:
        n_features = prod(items.shape[1:])
        in_batch = min(2 * self.batch_size, items.shape[0])
        n_bytes = n_features * (
            _WEIGHT_BYTES * self._first_width() + _VALUE_BYTES * in_batch
        )
        what = f"Training a network on {n_features:,} features"
        advice = (
            "Use backbone='linear', keep fewer features, as with Pairwise("
            "TruncatedSVD(300)), or lower batch_size and the first layer's width."
        )
        if sparse.issparse(items) and n_bytes > _MOST_FOR_SPARSE:
            raise ValueError(
                f"{what} would take about {n_bytes / 2**30:,.0f} GiB, and the limit "
                f"for sparse items, which it makes dense, is {_MOST_FOR_SPARSE >> 30} "
                f"GiB. {advice}"
            )
        check_fits_in_memory(n_bytes, what, advice)

    def _fit(self, problem: Problem) -> Self:
        from .fitting import Trainer
        from .hardware import explaining_memory, training_device
        from .loader import ItemLoader

        items, device = problem.items, training_device(self.device)
        build = partial(self._build_for, problem)
        self._preparation, self._outputs = self._measure(problem), problem.outputs
        with explaining_memory(self.batch_size):
            loader = ItemLoader(items, device, reused=True, **self._preparation)
            fitted = Trainer(self, build, loader).fit(problem)
        self.module_, self.history_, self.best_epoch_, self.validation_loss_ = fitted
        self.n_iter_ = len(self.history_)
        return self

    def _build_for(self, problem: Problem) -> Any:
        """Make a module. A built-in one starts at the odds of a rare class."""
        module = self._build(problem.items.shape[1:], prod(problem.outputs))
        if self._is_built_in and abs(problem.base_score) > _LONG_ODDS:
            module[-1].bias.data.fill_(problem.base_score)
        return module

    def _measure(self, problem: Problem) -> dict[str, Any]:
        """Find what to do to items before the module sees them."""
        items, mean, factor = problem.items, None, None
        if self.normalize:
            measure = measure_columns if items.ndim == 2 else measure_channels
            mean, factor = measure(items, problem.item_weights)
        return {"mean": mean, "factor": factor, "channels_first": self._is_built_in}

    def _embedding(self, items: Any) -> Any:
        """Give the last hidden layer, or the items if the module has none to show."""
        from torch import nn

        watched, inputs = copy(self), []
        watched.module_ = deepcopy(self.module_)
        heads = [
            m
            for m in watched.module_.modules()
            if isinstance(m, nn.Linear) and m.out_features == prod(self._outputs)
        ]
        if heads:
            heads[-1].register_forward_pre_hook(
                lambda _, given: inputs.append(given[0].cpu().numpy())
            )
            watched._scores(items)
        if sum(len(batch) for batch in inputs if batch.ndim == 2) != items.shape[0]:
            return super()._embedding(items)
        return np.concatenate(inputs)

    def _standalone(self, spec: ExportSpec) -> Any:
        from .standalone import standalone_module

        return standalone_module(self.module_, self._preparation, self._outputs, spec)

    def _scores(self, items: Any) -> Floats:
        from .hardware import explaining_memory, prediction_device
        from .loader import ItemLoader
        from .placement import on_device
        from .scoring import score_positions

        device = prediction_device(self.device)
        with explaining_memory(self.batch_size):
            module = on_device(self.module_, device)
            loader = ItemLoader(items, device, reused=False, **self._preparation)
            everything = np.arange(items.shape[0])
            return score_positions(
                module, loader, everything, self.batch_size, self._outputs
            )
