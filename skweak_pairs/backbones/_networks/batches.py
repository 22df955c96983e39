"""Cutting a problem into batches."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._pairs import Rows
from .._problem import Problem, Term
from .loader import ItemLoader


class Batch(NamedTuple):
    """What callbacks are shown of a step: `y` and `weights` are the main term's."""

    items: Tensor  # each row's items in turn, for one forward pass
    y: Tensor
    weights: Tensor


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

    def __iter__(self) -> Iterator[tuple[Batch, tuple[Rows, ...]]]:
        for parts in zip(*map(self._shuffled, self._terms, self._edges), strict=True):
            items = self._loader[torch.cat([rows.index.ravel() for rows in parts])]
            yield Batch(items, parts[0].y, parts[0].weights), parts

    def _shuffled(self, term: Term, edges: list[int]) -> Iterator[Rows]:
        rows = term.rows[np.resize(self._rng.permutation(len(term.rows)), edges[-1])]
        tensor = partial(torch.tensor, dtype=torch.float32, device=self._loader.device)
        placed = Rows(
            self._loader.positions(rows.index),
            tensor(rows.y),
            tensor(rows.weights / term.rows.weights.mean()),
            {name: tensor(values) for name, values in rows.columns.items()},
        )
        return (placed[start:end] for start, end in pairwise(edges))
