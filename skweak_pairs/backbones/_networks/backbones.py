"""The network backbones: descriptions that need torch only once they are fitted."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import KW_ONLY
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
    with_parameters,
)
from .._base import Backbone, ExportSpec
from .._images import channels_first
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
        The trained network, on the CPU. It takes items after `normalize`, with channels
        first if built in. :func:`~skweak_pairs.export.to_torch` gives the whole model.
    history_ : skorch.history.History
        Each epoch's ``train_loss``, ``dur`` and any ``valid_loss``, but not a refit's.
    best_epoch_, n_iter_ : int
        The epoch, counted from 1, whose weights were kept, and the number of epochs.
    validation_loss_ : float or None
        The held-out loss at `best_epoch_`.
    """

    _exporter = "to_torch"
    _trains_in_batches = True

    @abstractmethod
    def _build(self, shape: tuple[int, ...], n_outputs: int) -> Any:
        """Make a module. A built-in one has channels first and a linear last layer."""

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
        from .hardware import find_device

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
        check_callbacks(self)
        find_device(self.device)

    def _encode(self, items: Any, *, reset: bool) -> Any:
        array = super()._encode(items, reset=reset)
        if reset:
            self._check_items(array)
        return array

    def _first_width(self) -> int:
        """Give the number of weights for each feature, if that is known."""
        return 0

    def _check_items(self, items: Any) -> None:
        n_features, width = prod(items.shape[1:]), self._first_width()
        in_batch = min(2 * self.batch_size, items.shape[0])
        n_bytes = n_features * (_WEIGHT_BYTES * width + _VALUE_BYTES * in_batch)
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

    @contextmanager
    def _loader(self, items: Any, *, training: bool) -> Iterator[Any]:
        """Give a loader of items, and say what to do if memory runs out."""
        from torch.cuda import OutOfMemoryError

        from .hardware import find_device
        from .loader import ItemLoader

        device = find_device(self.device, or_any=not training)
        try:
            yield ItemLoader(items, device, reused=training, **self._preparation)
        except OutOfMemoryError as error:
            raise OutOfMemoryError(
                f"The device ran out of memory at batch_size={self.batch_size}. Lower "
                "the backbone's batch_size, or use a smaller network or smaller images."
            ) from error

    def _fit(self, problem: Problem) -> Self:
        from .net import fit_module

        items, mean, factor = problem.items, None, None
        if self.normalize:
            measure = measure_columns if items.ndim == 2 else measure_channels
            mean, factor = measure(items, problem.item_weights)
        steps = {"mean": mean, "factor": factor, "channels_first": self._is_built_in}
        self._preparation, self._outputs = steps, problem.outputs
        with self._loader(items, training=True) as loader:
            fitted = fit_module(self, partial(self._module, problem), loader, problem)
        self.module_, self.history_, self.best_epoch_, self.validation_loss_ = fitted
        self.n_iter_ = len(self.history_)
        return self

    def _module(self, problem: Problem) -> Any:
        """Make a module. A built-in one starts at the odds of a rare class."""
        module = self._build(problem.items.shape[1:], prod(problem.outputs))
        if self._is_built_in and abs(problem.base_score) > _LONG_ODDS:
            module[-1].bias.data.fill_(problem.base_score)
        return module

    def _scores(self, items: Any) -> Floats:
        from .hardware import on_device

        with self._loader(items, training=False) as loader:
            module = on_device(self.module_, loader.device)
            return loader.scores(module, self._outputs, self.batch_size)

    def _embedding(self, items: Any) -> Any:
        """Give the last hidden layer, or the items if the module has none to show."""
        from torch.nn import Linear

        watched, inputs, width = copy(self), [], prod(self._outputs)
        watched.module_ = deepcopy(self.module_)
        layers = watched.module_.modules()
        heads = [m for m in layers if isinstance(m, Linear) and m.out_features == width]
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


@with_parameters
class MLP(Network):
    """A multilayer perceptron with ReLU units, on vectors or flattened images.

    Needs the ``torch`` extra.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(300, 300, 300)
        Width of each hidden layer. With none, this is a linear model trained by Adam.
    batch_norm : bool, default=True
        Whether batch normalisation follows each hidden layer.

    Examples
    --------
    >>> from skweak_pairs import CRCRClassifier, backbones
    >>> model = CRCRClassifier(backbone=backbones.MLP(hidden_layer_sizes=(100,)))
    >>> model.set_params(backbone__max_epochs=20).backbone
    MLP(hidden_layer_sizes=(100,), max_epochs=20)
    """

    hidden_layer_sizes: Sequence[int] = (300, 300, 300)
    _: KW_ONLY
    batch_norm: bool = True

    def _widths(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        listed = sizes if hasattr(sizes, "__iter__") else [sizes]
        return [check_count(size, "hidden_layer_sizes") for size in listed]

    def _check_params(self) -> None:
        super()._check_params()
        self._widths()
        check_choice(self.batch_norm, "batch_norm", [True, False])

    def _first_width(self) -> int:
        return [*self._widths(), 1][0]

    def _build(self, shape: tuple[int, ...], n_outputs: int) -> Any:
        from .modules import perceptron

        return perceptron(prod(shape), self._widths(), self.batch_norm, n_outputs)


@with_parameters
class ResNet(Network):
    """A residual network (He et al., 2016) for grey or colour images.

    Images may be uint8 or float, with channels first or last. Those of up to 64 pixels
    a side get the small-image stem: one 3 x 3 convolution and no pooling. Needs the
    ``torch`` extra.

    Parameters
    ----------
    depth : {18, 34}, default=18
        Number of layers.
    batch_size : int, default=128
        Pairs in a batch, or items if they recur, as for :class:`MLP`.

    Examples
    --------
    >>> from skweak_pairs import CRCRClassifier, backbones
    >>> model = CRCRClassifier(backbone=backbones.ResNet(depth=34, max_epochs=50))
    """

    depth: int = 18
    _: KW_ONLY
    batch_size: int = 128

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.depth, "depth", [18, 34])

    def _check_items(self, items: Any) -> None:
        super()._check_items(items)
        if items.ndim not in (3, 4):
            raise ValueError(
                f"ResNet takes images, but each item has shape {items.shape[1:]}. "
                "Reshape items to (height, width), with channels first or last if "
                "there are any, or use backbone='mlp'."
            )

    def _build(self, shape: tuple[int, ...], n_outputs: int) -> Any:
        from .modules import residual_network

        return residual_network(channels_first(shape), self.depth, n_outputs)


@with_parameters
class TorchModule(Network):
    """Any torch module that scores items.

    The module receives a float32 tensor of shape (n_items, ...), laid out as the items
    are. It returns shape (n_items,) or (n_items, 1) for two classes, and (n_items,
    n_classes) for more. Needs the ``torch`` extra.

    Parameters
    ----------
    module : torch.nn.Module, or a class or function that makes one
        An instance is copied and trained on from its present weights, which is how to
        fine-tune. Parameters that need no gradient stay frozen.
    module_params : dict, optional
        Keyword arguments for the class or function.
    normalize : bool, default=False
        Standardise each feature of a vector, or each channel of an image. Without it,
        uint8 images arrive as floats from 0 to 255.

    Examples
    --------
    >>> from skweak_pairs.backbones import TorchModule
    >>> def shallow(n_features):
    ...     from torch import nn
    ...     return nn.Sequential(nn.Linear(n_features, 8), nn.Tanh(), nn.Linear(8, 1))
    >>> backbone = TorchModule(shallow, {"n_features": 16})
    """

    _is_built_in = False

    module: Any
    module_params: dict[str, Any] | None = None
    _: KW_ONLY
    normalize: bool = False

    def _is_instance(self) -> bool:
        return isinstance(self.module, require("torch", "torch").nn.Module)

    def _check_params(self) -> None:
        super()._check_params()
        if not callable(self.module):
            raise TypeError(
                "module must be a torch.nn.Module, or a class or function that makes "
                f"one; got {type(self.module).__name__}."
            )
        if self.module_params and self._is_instance():
            raise ValueError(
                "module_params needs module to be a class, but it is an instance. "
                "Pass the class, or drop module_params."
            )

    def _build(self, shape: tuple[int, ...], n_outputs: int) -> Any:
        if self._is_instance():
            return deepcopy(self.module)
        return self.module(**deepcopy(self.module_params or {}))

    def __getstate__(self) -> dict[str, Any]:
        """Save what the user gave on the CPU, so that it loads with no GPU."""
        state = dict(super().__getstate__())
        if "torch" in sys.modules:  # or else nothing here is on a device
            from .hardware import for_saving

            state["module"] = for_saving(self.module)
            if params := self.module_params:
                state["module_params"] = {k: for_saving(v) for k, v in params.items()}
        return state

    def __copy__(self) -> Self:
        """Share the module, which going through `__getstate__` would download."""
        other = type(self).__new__(type(self))
        other.__dict__.update(self.__dict__)
        return other
