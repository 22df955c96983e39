"""Bringing items to a module a whole batch at a time, and their scores back."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ..._utils import Floats, blocks
from .._images import channel_axis
from .hardware import autocast, free_memory


def with_channels_first(items: Any, shape: tuple[int, ...]) -> Any:
    """Lay out images of this shape as (n_items, channels, height, width)."""
    if len(shape) == 2:
        return items.unsqueeze(1)
    return items.permute(0, 3, 1, 2) if channel_axis(shape) == 2 else items


def item_scores(
    module: Callable[[Tensor], Any], items: Tensor, outputs: tuple[int, ...]
) -> Tensor:
    """Run a module, giving float32 scores of shape (n_items, *outputs)."""
    scores, width = module(items), prod(outputs)
    shapes = dict.fromkeys([(len(items), *outputs), (len(items), width)])
    if getattr(scores, "shape", None) not in list(shapes):
        given = tuple(scores.shape) if torch.is_tensor(scores) else type(scores)
        each = "item and class" if outputs else "item"
        raise ValueError(
            f"The module must return one score for each {each}, a tensor of shape "
            f"{' or '.join(map(str, shapes))}, but it returned {given}. End it with "
            f"nn.Linear(n_features, {width})."
        )
    return scores.reshape(-1, *outputs).float()


class ItemLoader:
    """Gives prepared items by position. They stay in their own type until then."""

    def __init__(
        self, items: Any, device: torch.device, reused: bool, **preparation: Any
    ) -> None:
        self.items, self.device, self.preparation = items, device, preparation
        # Wide types are centred before they lose digits to float32. That is done on
        # the CPU, as Apple's GPUs have no float64.
        self._is_wide = items.dtype.itemsize >= 4 and items.dtype != np.float32
        self._dtype = np.float64 if self._is_wide else np.float32
        scaled_on = "cpu" if self._is_wide else device
        self._scaling = [
            torch.from_numpy(values.astype(self._dtype)).to(scaled_on)
            for values in (preparation["mean"], preparation["factor"])
            if values is not None
        ]
        self._resident = self._upload() if reused else None

    @torch.no_grad()
    def scores(
        self, module: nn.Module, outputs: tuple[int, ...], size: int, index: Any = None
    ) -> Floats:
        """Score all items or some in float32, as many at once as `size` pairs hold."""
        if any(layer.training for layer in module.modules()):  # looking is much quicker
            module.eval()
        index = np.arange(self.items.shape[0]) if index is None else index
        batches = self.positions(index).split(2 * size)
        with autocast(self.device, bfloat16=False):
            pieces = [item_scores(module, self[batch], outputs) for batch in batches]
        return torch.cat(pieces).cpu().numpy().astype(np.float64)

    def positions(self, index: Any) -> Tensor:
        """Put positions where the items are, so that no batch waits for them."""
        where = "cpu" if self._resident is None else self.device
        return torch.tensor(index, device=where)

    def __getitem__(self, positions: Tensor) -> Tensor:
        if self._resident is not None:
            batch = self._resident[positions]
        else:
            batch = self._from_host(positions.numpy())
            # A copy can safely overlap with other work only from pinned memory.
            pins = self.device.type == "cuda"
            batch = batch.pin_memory() if pins else batch
            batch = batch.to(self.device, non_blocking=pins)
        if not self._is_wide:
            batch = self._scaled(batch)
        if self.preparation["channels_first"]:
            return with_channels_first(batch, batch.shape[1:])
        return batch

    def _from_host(self, positions: Any) -> Tensor:
        rows = self.items[positions]
        rows = rows.toarray() if sparse.issparse(rows) else rows
        dtype = np.uint8 if rows.dtype == np.uint8 else self._dtype
        batch = torch.from_numpy(np.ascontiguousarray(rows, dtype=dtype))
        return self._scaled(batch) if self._is_wide else batch

    def _scaled(self, batch: Tensor) -> Tensor:
        if self._scaling:
            mean, factor = self._scaling
            batch = batch.to(mean.dtype).sub_(mean).mul_(factor)
        return batch.float()

    def _upload(self) -> Tensor | None:
        """Put all the items on the device, if they leave most of its memory free."""
        if sparse.issparse(self.items):
            return None
        dtype, everything = self._from_host([0]).dtype, np.arange(len(self.items))
        if self.items.size * dtype.itemsize >= free_memory(self.device) / 4:
            return None
        resident = torch.empty(self.items.shape, dtype=dtype, device=self.device)
        for block in blocks(self.items):
            resident[block] = self._from_host(everything[block])
        return resident
