"""Resolving a classifier's `backbone` parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._tables.frames import column_values, frame_columns, is_numeric
from .._utils import as_array, check_choice, is_frame, require
from ._base import Backbone, numeric_items
from ._best import LinearOrKernel
from ._images import channels_first
from ._kernel import Kernel
from ._linear import Linear
from ._networks import MLP, ResNet
from ._trees import BoostedTrees

_LONGEST_NAME = 40
SHORTHANDS: dict[str, Callable[[], Backbone]] = {
    "kernel": Kernel,
    "linear": Linear,
    "mlp": MLP,
    "resnet18": partial(ResNet, depth=18),
    "resnet34": partial(ResNet, depth=34),
    "trees": BoostedTrees,
}


def make_backbone(backbone: Any, items: Any) -> Backbone:
    """Give a new, checked backbone for these items."""
    if isinstance(backbone, str):
        check_choice(backbone, "backbone", ["auto", "best", *SHORTHANDS])
        name = backbone if backbone in SHORTHANDS else _suited_to(items)
        is_open = backbone == "best" and name == "linear"
        made = _best_for_table(items) if is_open else SHORTHANDS[name]()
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


def _best_for_table(items: Any) -> Backbone:
    if not _has_categories_or_gaps(items):
        return LinearOrKernel()
    require("lightgbm", "trees", "A table with categories or gaps goes to trees. That")
    return BoostedTrees()


def _has_categories_or_gaps(items: Any) -> bool:
    """Whatever else is amiss, such as a column of free text, is left to be refused."""
    columns = list(frame_columns(items)) if is_frame(items) else []
    if any(column.dtype in (nw.Categorical, nw.Enum) for column in columns):
        return True
    try:
        matrix = numeric_items(items, allow_nan=True)
    except (TypeError, ValueError):
        others = [column for column in columns if not is_numeric(column.dtype)]
        return bool(others) and all(map(_holds_names, others))
    return bool(matrix.size and np.isnan(matrix.min()))


def _holds_names(column: nw.Series) -> bool:
    """Whether its values are short, and recur."""
    values = set(column_values(column))
    is_short = np.median([len(str(value)) for value in values]) <= _LONGEST_NAME
    return bool(is_short and len(values) <= len(column) / 2)
