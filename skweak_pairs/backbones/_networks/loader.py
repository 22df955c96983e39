"""Bringing items to a module, a whole batch at a time."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ..._utils import blocks
from .._images import channel_axis
from .hardware import free_memory


def with_channels_first(items: Any, shape: tuple[int, ...]) -> Any:
    """Lay out images of this shape as (n_items, channels, height, width)."""
    if len(shape) == 2:
        return items.unsqueeze(1)
    return items.permute(0, 3, 1, 2) if channel_axis(shape) == 2 else items


class ItemLoader:
    """Gives prepared items by position. They stay in their own type until then."""

    def __init__(
        self, items: Any, device: torch.device, reused: bool, **preparation: Any
    ) -> None:
        self._items, self.device, self._preparation = items, device, preparation
        self.item_rank = items.ndim - 1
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
        self._resident = self._upload() if reused and self._fits_on_device() else None

    def of(self, items: Any) -> "ItemLoader":
        """Give a loader that prepares other items in the same way."""
        return ItemLoader(items, self.device, reused=False, **self._preparation)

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
        if self._preparation["channels_first"]:
            return with_channels_first(batch, batch.shape[1:])
        return batch

    def _from_host(self, positions: Any) -> Tensor:
        rows = self._items[positions]
        rows = rows.toarray() if sparse.issparse(rows) else rows
        dtype = np.uint8 if rows.dtype == np.uint8 else self._dtype
        batch = torch.from_numpy(np.ascontiguousarray(rows, dtype=dtype))
        return self._scaled(batch) if self._is_wide else batch

    def _scaled(self, batch: Tensor) -> Tensor:
        if self._scaling:
            mean, factor = self._scaling
            batch = batch.to(mean.dtype).sub_(mean).mul_(factor)
        return batch.float()

    def _fits_on_device(self) -> bool:
        if sparse.issparse(self._items):
            return False
        size = self._items.size * self._from_host([0]).element_size()
        return size < free_memory(self.device) / 4

    def _upload(self) -> Tensor:
        dtype = self._from_host([0]).dtype
        resident = torch.empty(self._items.shape, dtype=dtype, device=self.device)
        everything = np.arange(len(self._items))
        for block in blocks(self._items):
            resident[block] = self._from_host(everything[block])
        return resident
