"""Scoring items with a module, for a prediction or for a callback."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.base import ClassifierMixin
from skorch import NeuralNet
from skorch.dataset import Dataset
from torch import Tensor, nn

from ..._pairs import Pairs, as_pairs, holds_pairs
from ..._utils import Floats, used_items
from .._base import numeric_items
from .._problem import Problem
from .hardware import autocast
from .loader import ItemLoader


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


@torch.no_grad()
def score_positions(
    module: nn.Module,
    loader: ItemLoader,
    positions: Any,
    size: int,
    outputs: tuple[int, ...],
) -> Floats:
    """Score some items in float32, as many at a time as `size` pairs hold."""
    if any(layer.training for layer in module.modules()):  # looking is much quicker
        module.eval()
    batches = loader.positions(positions).split(2 * size)
    with autocast(loader.device, bfloat16=False):
        pieces = [item_scores(module, loader[batch], outputs) for batch in batches]
    return torch.cat(pieces).cpu().numpy().astype(np.float64)


class RowsDataset(Dataset):
    """A problem's main rows, as ``EpochScoring`` and ``ProgressBar`` look for them."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.y = problem, problem.rows.y

    @cached_property
    def X(self) -> Any:
        items, index = self._problem.items, self._problem.rows.index
        return Pairs(items, index) if index.shape[1] == 2 else items[index[:, 0]]

    def __len__(self) -> int:
        return len(self._problem)

    def __getitem__(self, row: int) -> tuple[Any, Any]:
        items = self._problem.items[self._problem.rows.index[row]]
        items = items.toarray() if sparse.issparse(items) else items
        return items if len(items) == 2 else items[0], self.y[row]


class PredictingNet(ClassifierMixin, NeuralNet):
    """The predictions that a callback can ask for, of single items or of pairs."""

    loader_: ItemLoader
    outputs_: tuple[int, ...]

    @property
    def classes_(self) -> Any:
        return np.arange(max(prod(self.outputs_), 2))

    def forward_iter(
        self, X: Any, training: bool = False, device: Any = "cpu"
    ) -> Iterator[Tensor]:
        was_training = self.module_.training
        self.module_.eval()
        scores = self._as_given(X) if torch.is_tensor(X) else self._prepared(X)
        self.module_.train(was_training)
        yield scores.to(device)

    def predict_proba(self, X: Any) -> Any:
        scores = self.forward(X)
        if not self.outputs_:
            scores = torch.stack([torch.zeros_like(scores), scores], dim=-1)
        return scores.softmax(dim=-1).numpy()

    def predict(self, X: Any) -> Any:
        return self.predict_proba(X).argmax(axis=-1)

    @torch.no_grad()
    def _as_given(self, X: Tensor) -> Tensor:
        """Score a batch's tensor, whose items are already prepared."""
        shape = self.loader_[self.loader_.positions([0])].shape[1:]
        items = X.to(self.loader_.device).reshape(-1, *shape)
        scores = item_scores(self.module_, items, self.outputs_)
        return scores.unflatten(0, X.shape[: X.ndim - len(shape)])

    def _prepared(self, X: Any) -> Tensor:
        index: Any = slice(None)
        if holds_pairs(X, self.loader_.item_rank):
            pairs = as_pairs(X)
            X, index = used_items(pairs.items, pairs.index)
        items = numeric_items(X, allow_nan=False)
        loader, everything = self.loader_.of(items), np.arange(items.shape[0])
        scores = score_positions(
            self.module_, loader, everything, self.batch_size, self.outputs_
        )
        return torch.from_numpy(scores[index]).float()
