"""Cutting a problem into batches."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..._pairs import Rows
from .._problem import Problem, Term
from .loader import ItemLoader

# Fewer items would give BatchNorm too little to measure.
_LEAST_ITEMS = 16
_LEAST_STEPS = 16

Parts = tuple[Rows, ...]  # a step's rows of each term


class Batch(tuple):
    """What callbacks are shown of a step. It unpacks as the main term's X and y."""

    items: Tensor  # of every term, for one forward pass
    y: Tensor
    weights: Tensor

    @classmethod
    def of(cls, X: Tensor, items: Tensor, main: Rows) -> Self:
        batch = cls((X, main.y))
        batch.items, batch.y, batch.weights = items, main.y, main.weights
        return batch


class ShuffledBatches:
    """Steps that go through the main rows once a pass, in a new order each time.

    Every step also has up to a full batch of each other term, whose rows may recur.
    """

    def __init__(self, problem: Problem, loader: ItemLoader, batch_size: int) -> None:
        self._terms, self._loader = problem.terms, loader
        self._rng = np.random.default_rng(problem.seed)
        # A last batch of one row joins the one before: BatchNorm needs more.
        starts = range(0, max(len(problem) - 1, 1), batch_size)
        self._edges = [[*starts, len(problem)]]
        for term in problem.terms[1:]:
            size = min(len(term.rows), batch_size)
            self._edges.append([size * step for step in range(len(starts) + 1)])

    def __len__(self) -> int:
        return len(self._edges[0]) - 1

    def __iter__(self) -> Iterator[tuple[Batch, Parts]]:
        for parts in zip(*map(self._shuffled, self._terms, self._edges), strict=True):
            items = self._loader[torch.cat([rows.index.ravel() for rows in parts])]
            index = parts[0].index
            X = items[: index.numel()].unflatten(0, index.shape).squeeze(1)
            yield Batch.of(X, items, parts[0]), parts

    def lay_out(self, scores: Tensor, parts: Parts) -> list[Tensor]:
        """Give each term's scores as its rows are, whose items came in turn."""
        pieces = scores.split([rows.index.numel() for rows in parts])
        return [
            p.unflatten(0, r.index.shape) for p, r in zip(pieces, parts, strict=True)
        ]

    def _shuffled(self, term: Term, edges: list[int]) -> Iterator[Rows]:
        rows = term.rows[np.resize(self._rng.permutation(len(term.rows)), edges[-1])]
        placed = _placed(rows, self._loader.positions(rows.index), term, self._loader)
        return (placed[start:end] for start, end in pairwise(edges))


class ItemBatches:
    """Steps that each draw some items, and take every pair among them.

    An item is then scored once for many pairs. Each shuffle of the items is cut into
    `n_groups` steps, and a pass has as many shuffles, so it meets a pair about once.
    """

    def __init__(self, problem: Problem, loader: ItemLoader, batch_size: int) -> None:
        self._term, self._loader = problem.terms[0], loader
        self._rng = np.random.default_rng(problem.seed)
        self._items, places = np.unique(problem.rows.index, return_inverse=True)
        self._index = places.reshape(problem.rows.index.shape)
        # Each step should hold `batch_size` pairs or more, and about as many items.
        n_by_pair = ceil(len(problem) / batch_size)
        self.n_groups = min(ceil(len(self._items) / batch_size), int(n_by_pair**0.5))
        self.n_shuffles = max(
            self.n_groups, min(n_by_pair, _LEAST_STEPS) // self.n_groups
        )
        self._size = len(self._items) // self.n_groups
        busiest = np.bincount(places.ravel()).max()
        self.saves_work = (
            len(problem.terms) == 1 < self._index.shape[1]
            and _LEAST_ITEMS <= self._size <= 2 * batch_size
            and len(problem) >= 2 * len(self._items)
            # If one item is in most pairs, the steps without it would be empty.
            and busiest <= len(problem) / self.n_groups
        )

    def __len__(self) -> int:
        return self.n_shuffles * self.n_groups

    def __iter__(self) -> Iterator[tuple[Batch, Parts]]:
        for _ in range(self.n_shuffles):
            order = self._rng.permutation(len(self._items))
            groups, places = np.divmod(np.argsort(order)[self._index], self._size)
            within = np.flatnonzero(groups[:, 0] == groups[:, 1])
            within = within[np.argsort(groups[within, 0], kind="stable")]
            edges = np.searchsorted(groups[within, 0], range(self.n_groups + 1))
            index = torch.tensor(places[within], device=self._loader.device)
            placed = _placed(self._term.rows[within], index, self._term, self._loader)
            drawn = self._loader.positions(self._items[order]).split(self._size)
            for group, (start, end) in zip(drawn, pairwise(edges), strict=False):
                if len(rows := placed[start:end]):
                    items = self._loader[group]
                    yield Batch.of(items, items, rows), (rows,)

    def lay_out(self, scores: Tensor, parts: Parts) -> list[Tensor]:
        """Give the scores as the pairs are."""
        return [scores[parts[0].index]]


Batches = ShuffledBatches | ItemBatches


def _placed(rows: Rows, index: Tensor, term: Term, loader: ItemLoader) -> Rows:
    """Put some of a term's rows on the device."""
    tensor = partial(torch.tensor, dtype=torch.float32, device=loader.device)
    return Rows(
        index,
        tensor(rows.y),
        tensor(rows.weights / term.rows.weights.mean()),
        {name: tensor(values) for name, values in rows.columns.items()},
    )
