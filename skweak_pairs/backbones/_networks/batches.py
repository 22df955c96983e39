"""Cutting a task into batches."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._problem import Task
from .loader import ItemLoader


class Batch(NamedTuple):
    items: Tensor  # each row's items in turn, for one forward pass
    y: Tensor
    weights: Tensor


class ShuffledBatches:
    """The rows of a task, in a new order on each pass."""

    def __init__(
        self, task: Task, loader: ItemLoader, batch_size: int, device: torch.device
    ) -> None:
        self._task, self._feed, self._device = task, loader, device
        self._rng = np.random.default_rng(task.seed)
        self._weights = task.weights / task.weights.mean()
        # A last batch of one row joins the one before: BatchNorm needs more.
        self._edges = [*range(0, max(len(task) - 1, 1), batch_size), len(task)]

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __iter__(self) -> Iterator[Batch]:
        order = self._rng.permutation(len(self._task))
        index = self._feed.positions(self._task.index[order])
        y, weights = (
            torch.tensor(values[order], dtype=torch.float32, device=self._device)
            for values in (self._task.y, self._weights)
        )
        for start, end in pairwise(self._edges):
            items = self._feed[index[start:end].ravel()]
            yield Batch(items, y[start:end], weights[start:end])
