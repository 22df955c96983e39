"""The network backbones: descriptions that need torch only once they are fitted."""

from collections.abc import Sequence
from copy import deepcopy
from math import prod
from typing import Any, Literal

from ..._utils import check_choice, check_count, require
from .._images import channels_first
from .base import Network
from .settings import Patience


class MLP(Network):
    """A multilayer perceptron with ReLU units, on vectors or flattened images.

    Needs the ``torch`` extra.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(300, 300, 300)
        Width of each hidden layer. With none, this is a linear model trained by Adam.
    batch_norm : bool, default=True
        Whether batch normalisation follows each hidden layer.
    max_epochs : int, default=200
        Most passes over the pairs.
    batch_size : int, default=256
        Pairs in a batch. Risks and their corrections are computed batch by batch.
    learning_rate : float, default=1e-3
        Adam's step size.
    weight_decay : float, default=1e-5
        Adam's coupled L2 penalty, as in the papers.
    early_stopping : bool, default=True
        Hold out pairs that share no item with the rest, judge a running average of the
        weights on them after each epoch, and keep the best. If False, training is
        plain Adam on all the pairs for `max_epochs`.
    validation_fraction : float, default=0.1
        Share of the pairs to hold out (of the items, if most pairs are linked).
    patience : "auto" or int, default="auto"
        Epochs without a clear improvement before stopping. "auto" falls from 30, for up
        to 16 batches an epoch, to 5, for over 50. An improvement is clear if it is 0.5%
        of the held-out loss; with "auto" and 10,000 training pairs, also 0.003 or more.
    refit : "auto" or bool, default="auto"
        After early stopping, train again on all the pairs for `best_epoch_` epochs.
        "auto" does so for confidence matching on fewer than 10,000 pairs, where those
        held out are missed, unless there are `callbacks`. The published risks overfit
        too abruptly to be trained unwatched.
    normalize : bool, default=True
        Standardise each feature of a vector, or each channel of an image.
    device : str or torch.device, default="auto"
        Where to train and predict. "auto" is CUDA if there is one. The fitted weights
        are kept on the CPU, which predicts when CUDA is absent.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        Of the training passes. "auto" is bfloat16 where the hardware has it natively.
        Weights, losses and predictions are always float32.
    compile : bool, default=False
        Train through ``torch.compile``, with CUDA graphs on a GPU. Only a long fit can
        repay its start-up.
    callbacks : list of skorch callbacks, optional
        Such as an ``LRScheduler``. Each fit uses its own copies.

    Attributes
    ----------
    module_ : torch.nn.Module
        The trained network, on the CPU. It takes normalised items, channels first.
    history_ : skorch.history.History
        For each epoch: ``train_loss``, ``dur``, and ``valid_loss`` if pairs were held
        out. A refit is not included.
    best_epoch_ : int
        The epoch, counted from 1, whose weights were kept.
    n_iter_ : int
        Epochs run.
    validation_loss_ : float or None
        The held-out loss at `best_epoch_`.

    Examples
    --------
    >>> from skweak_pairs import CRCRClassifier
    >>> from skweak_pairs.backbones import MLP
    >>> model = CRCRClassifier(backbone=MLP(hidden_layer_sizes=(100,)))
    >>> model.set_params(backbone__max_epochs=20).backbone
    MLP(hidden_layer_sizes=(100,), max_epochs=20)
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (300, 300, 300),
        *,
        batch_norm: bool = True,
        max_epochs: int = 200,
        batch_size: int = 256,
        learning_rate: float = 1e-3,
        weight_decay: float = 1e-5,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        patience: Patience = "auto",
        refit: bool | Literal["auto"] = "auto",
        normalize: bool = True,
        device: Any = "auto",
        precision: str = "auto",
        compile: bool = False,
        callbacks: Sequence[Any] | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.batch_norm = batch_norm
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.refit = refit
        self.normalize = normalize
        self.device = device
        self.precision = precision
        self.compile = compile
        self.callbacks = callbacks

    def _widths(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        listed = sizes if hasattr(sizes, "__iter__") else [sizes]
        return [check_count(size, "hidden_layer_sizes") for size in listed]

    def _check_params(self) -> None:
        super()._check_params()
        self._widths()
        check_choice(self.batch_norm, "batch_norm", [True, False])

    def _build(self, shape: tuple[int, ...]) -> Any:
        from .modules import perceptron

        return perceptron(prod(shape), self._widths(), self.batch_norm)


class ResNet(Network):
    """A residual network (He et al., 2016) for grey or colour images.

    Images may be uint8 or float, with channels first or last. Those of up to 64 pixels
    a side get the small-image stem: one 3 x 3 convolution and no pooling. Needs the
    ``torch`` extra.

    Parameters
    ----------
    depth : {18, 34}, default=18
        Number of layers.
    max_epochs, batch_size, learning_rate, weight_decay : int, int, float, float
        As for :class:`MLP`, but `batch_size` defaults to 128.
    early_stopping, validation_fraction, patience, refit : bool, float, int, bool
        As for :class:`MLP`.
    normalize, device, precision, compile, callbacks : bool, str, str, bool, list
        As for :class:`MLP`.

    Attributes
    ----------
    module_, history_, best_epoch_, n_iter_, validation_loss_ : object
        As for :class:`MLP`.

    Examples
    --------
    >>> from skweak_pairs import CRCRClassifier
    >>> from skweak_pairs.backbones import ResNet
    >>> CRCRClassifier(backbone=ResNet(depth=34, max_epochs=50)).backbone
    ResNet(depth=34, max_epochs=50)
    """

    def __init__(
        self,
        depth: int = 18,
        *,
        max_epochs: int = 200,
        batch_size: int = 128,
        learning_rate: float = 1e-3,
        weight_decay: float = 1e-5,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        patience: Patience = "auto",
        refit: bool | Literal["auto"] = "auto",
        normalize: bool = True,
        device: Any = "auto",
        precision: str = "auto",
        compile: bool = False,
        callbacks: Sequence[Any] | None = None,
    ) -> None:
        self.depth = depth
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.refit = refit
        self.normalize = normalize
        self.device = device
        self.precision = precision
        self.compile = compile
        self.callbacks = callbacks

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

    def _build(self, shape: tuple[int, ...]) -> Any:
        from .modules import residual_network

        return residual_network(channels_first(shape), self.depth)


class TorchModule(Network):
    """Any torch module that gives one score for each item.

    The module receives a float32 tensor of shape (n_items, ...), laid out as the items
    are, and returns shape (n_items,) or (n_items, 1). Needs the ``torch`` extra.

    Parameters
    ----------
    module : torch.nn.Module, or a class or function that makes one
        An instance is copied and trained on from its present weights, which is how to
        fine-tune. Parameters that need no gradient stay frozen.
    module_params : dict, optional
        Keyword arguments for the class or function.
    max_epochs, batch_size, learning_rate, weight_decay : int, int, float, float
        As for :class:`MLP`.
    early_stopping, validation_fraction, patience, refit : bool, float, int, bool
        As for :class:`MLP`.
    normalize, device, precision, compile, callbacks : bool, str, str, bool, list
        As for :class:`MLP`, but `normalize` defaults to False, so uint8 images arrive
        as floats from 0 to 255.

    Attributes
    ----------
    module_, history_, best_epoch_, n_iter_, validation_loss_ : object
        As for :class:`MLP`.

    Examples
    --------
    >>> from skweak_pairs.backbones import TorchModule
    >>> def shallow(n_features):
    ...     from torch import nn
    ...     return nn.Sequential(nn.Linear(n_features, 8), nn.Tanh(), nn.Linear(8, 1))
    >>> TorchModule(shallow, {"n_features": 16}).module_params
    {'n_features': 16}
    """

    _channels_first = False

    def __init__(
        self,
        module: Any,
        module_params: dict[str, Any] | None = None,
        *,
        max_epochs: int = 200,
        batch_size: int = 256,
        learning_rate: float = 1e-3,
        weight_decay: float = 1e-5,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        patience: Patience = "auto",
        refit: bool | Literal["auto"] = "auto",
        normalize: bool = False,
        device: Any = "auto",
        precision: str = "auto",
        compile: bool = False,
        callbacks: Sequence[Any] | None = None,
    ) -> None:
        self.module = module
        self.module_params = module_params
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.refit = refit
        self.normalize = normalize
        self.device = device
        self.precision = precision
        self.compile = compile
        self.callbacks = callbacks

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

    def _build(self, shape: tuple[int, ...]) -> Any:
        if self._is_instance():
            return deepcopy(self.module)
        return self.module(**deepcopy(self.module_params or {}))
