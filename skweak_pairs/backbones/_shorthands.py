"""Resolving a classifier's `backbone` parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .._utils import as_array, check_choice
from ._base import Backbone
from ._images import channels_first
from ._linear import Linear
from ._networks import MLP, ResNet
from ._trees import BoostedTrees

SHORTHANDS: dict[str, Callable[[], Backbone]] = {
    "linear": Linear,
    "mlp": MLP,
    "resnet18": partial(ResNet, depth=18),
    "resnet34": partial(ResNet, depth=34),
    "trees": BoostedTrees,
}


def make_backbone(backbone: Any, items: Any) -> Backbone:
    """Give a new, checked backbone for these items."""
    if isinstance(backbone, str):
        check_choice(backbone, "backbone", ["auto", *SHORTHANDS])
        made = SHORTHANDS[_suited_to(items) if backbone == "auto" else backbone]()
    elif isinstance(backbone, Backbone):
        # Unlike `clone`, this does not copy a pretrained module. No fit changes one.
        made = type(backbone)(**backbone.get_params(deep=False))
    else:
        raise TypeError(
            "backbone must be a name such as 'linear', or an instance of a class in "
            f"skweak_pairs.backbones; got {backbone!r}. Wrap a torch module in "
            "TorchModule."
        )
    made._check_params()
    return made


def _suited_to(items: Any) -> str:
    if hasattr(items, "shape"):
        shape = tuple(items.shape[1:])
    else:
        sample = items[:1] if isinstance(items, list | tuple) else items
        shape = as_array(sample).shape[1:]
    if len(shape) < 2:
        return "linear"
    return "resnet18" if len(shape) == 3 and channels_first(shape)[0] > 1 else "mlp"
