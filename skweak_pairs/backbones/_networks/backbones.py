"""The network backbones: descriptions that need torch only once they are fitted."""

import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import KW_ONLY
from math import prod
from typing import Any, Self

from ..._utils import check_choice, check_count, require, with_parameters
from .._images import channels_first
from .base import Network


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
    >>> from skweak_pairs import CRCRClassifier
    >>> from skweak_pairs.backbones import MLP
    >>> model = CRCRClassifier(backbone=MLP(hidden_layer_sizes=(100,)))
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

    def _first_width(self) -> int:
        return [*self._widths(), 1][0]

    def _check_params(self) -> None:
        super()._check_params()
        self._widths()
        check_choice(self.batch_norm, "batch_norm", [True, False])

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
    >>> from skweak_pairs import CRCRClassifier
    >>> from skweak_pairs.backbones import ResNet
    >>> CRCRClassifier(backbone=ResNet(depth=34, max_epochs=50)).backbone
    ResNet(depth=34, max_epochs=50)
    """

    depth: int = 18
    _: KW_ONLY
    batch_size: int = 128

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.depth, "depth", [18, 34])

    def _encode(self, items: Any, *, reset: bool) -> Any:
        array = super()._encode(items, reset=reset)
        if reset and array.ndim not in (3, 4):
            raise ValueError(
                f"ResNet takes images, but each item has shape {array.shape[1:]}. "
                "Reshape items to (height, width), with channels first or last if "
                "there are any, or use backbone='mlp'."
            )
        return array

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
    >>> TorchModule(shallow, {"n_features": 16}).module_params
    {'n_features': 16}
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
            from .placement import for_saving

            state["module"] = for_saving(self.module)
            if params := self.module_params:
                state["module_params"] = {k: for_saving(v) for k, v in params.items()}
        return state

    def __copy__(self) -> Self:
        """Share the module, which going through `__getstate__` would download."""
        other = type(self).__new__(type(self))
        other.__dict__.update(self.__dict__)
        return other
