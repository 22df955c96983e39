"""Bringing items to a module, a whole batch at a time."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ..._pairs import blocks
from .._images import channel_axis


class ItemLoader:
    """Gives prepared items by position. They stay in their own type until then."""

    def __init__(
        self, items: Any, device: torch.device, reused: bool, **preparation: Any
    ) -> None:
        self._items, self.device = items, device
        self._channels_first = preparation["channels_first"]
        # Wide types are centred before they lose digits to float32.
        is_wide = items.dtype.itemsize >= 4 and items.dtype != np.float32
        self._dtype = np.float64 if is_wide else np.float32
        self._scaling = [
            torch.from_numpy(values.astype(self._dtype)).to(device)
            for values in (preparation["mean"], preparation["factor"])
            if values is not None
        ]
        self._resident = self._upload() if reused and self._fits_on_device() else None

    def positions(self, index: Any) -> Tensor:
        """Put positions where the items are, so that no batch waits for them."""
        where = "cpu" if self._resident is None else self.device
        return torch.tensor(index, device=where)

    def __getitem__(self, positions: Tensor) -> Tensor:
        if self._resident is not None:
            batch = self._resident[positions]
        else:
            batch = self._from_host(positions.numpy())
            if self.device.type == "cuda":
                batch = batch.pin_memory()
            batch = batch.to(self.device, non_blocking=True)
        if self._scaling:
            mean, factor = self._scaling
            batch = batch.to(mean.dtype).sub_(mean).mul_(factor)
        batch = batch.float()
        if self._channels_first and batch.ndim == 3:
            return batch[:, None]
        if self._channels_first and channel_axis(batch.shape[1:]) == 2:
            return batch.permute(0, 3, 1, 2)
        return batch

    def _from_host(self, positions: Any) -> Tensor:
        rows = self._items[positions]
        rows = rows.toarray() if sparse.issparse(rows) else rows
        dtype = np.uint8 if rows.dtype == np.uint8 else self._dtype
        return torch.from_numpy(np.ascontiguousarray(rows, dtype=dtype))

    def _fits_on_device(self) -> bool:
        if self.device.type != "cuda" or sparse.issparse(self._items):
            return False
        size = self._items.size * self._from_host([0]).element_size()
        return size < torch.cuda.mem_get_info(self.device)[0] / 4

    def _upload(self) -> Tensor:
        dtype = self._from_host([0]).dtype
        resident = torch.empty(self._items.shape, dtype=dtype, device=self.device)
        everything = np.arange(len(self._items))
        for block in blocks(self._items):
            resident[block] = self._from_host(everything[block])
        return resident
