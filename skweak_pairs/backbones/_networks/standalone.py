"""Wrapping a network in its preparation and calibration, with torch's classes alone."""

from copy import deepcopy
from math import prod
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from ..._pairs import name_columns
from .._base import ExportSpec
from .loader import with_channels_first
from .modules import Dense, ResidualBlock, ScoreHead

# A feature this many deviations from zero has under four digits left in float32.
_FAR_OFFSET = 2000


def standalone_module(
    module: nn.Module,
    preparation: dict[str, Any],
    outputs: tuple[int, ...],
    spec: ExportSpec,
) -> nn.Module:
    """Give a graph from the user's items to log-odds. Its code is saved with it."""
    parts, graph = nn.ModuleDict({"network": _plain(deepcopy(module))}), fx.Graph()
    tracer = fx.proxy.GraphAppendingTracer(graph)

    def constant(name: str, values: Any, dtype: torch.dtype = torch.float32) -> Any:
        parts.register_buffer(name, torch.tensor(values, dtype=dtype))
        return fx.Proxy(graph.get_attr(name), tracer)

    items = fx.Proxy(graph.placeholder("items"), tracer).float()
    mean, factor = preparation["mean"], preparation["factor"]
    if mean is not None:
        _check_digits(mean, factor, spec.columns)
        items = (items - constant("mean", mean)) * constant("factor", factor)
    if preparation["channels_first"]:
        items = with_channels_first(items, spec.item_shape)
    scores: Any = tracer.create_proxy("call_module", "network", (items,), {})
    scores = scores.reshape(-1, *outputs).float()
    if outputs:
        order = np.arange(prod(outputs))[spec.order]
        scores = scores.index_select(1, constant("order", order, torch.long))
    graph.output((scores * float(spec.scale) + float(spec.offset)).node)
    return fx.GraphModule(parts, graph).requires_grad_(False).eval()


def _plain(module: nn.Module) -> nn.Module:
    """Replace this package's layers, which a user's module may hold too."""
    if type(module) in (Dense, ScoreHead):
        module.__class__ = nn.Linear  # they differ from it only in training
    if type(module) is ResidualBlock:
        return fx.symbolic_trace(module)
    for name, child in module.named_children():
        if (plain := _plain(child)) is not child:
            setattr(module, name, plain)
    return module


def _check_digits(mean: Any, factor: Any, names: list[Any]) -> None:
    if len(far := np.flatnonzero(np.abs(mean) * factor > _FAR_OFFSET)):
        raise ValueError(
            f"The values in {name_columns(far, names)} vary so little for their size "
            "that float32 rounds some of it away, so the exported module would differ "
            "from the classifier. Subtract a typical value from them, and fit again."
        )
