"""One training problem, as a backbone receives it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np

from .._pairs import assign_folds, identify, slices, split_off, used_items
from .._utils import Floats, Positions
from ..objectives._base import Objective

Criterion = Callable[[Floats, Floats, Floats], float]

# Rows in a piece: its temporaries stay in the cache.
_PIECE = 2**14
# With fewer distinct items, new ones are mostly repeats, and holding some out would
# measure an extrapolation that the model is never asked for.
_FEW_ITEMS = 50
_FEW_ROWS = 10
_SCORED_AT_ONCE = 2048


@dataclass(frozen=True)
class Task:
    """Rows of one item or two, what is known of each row, and what to minimise."""

    items: Any
    index: Positions  # (n_rows, 1 or 2), positions into `items`
    y: Floats
    weights: Floats
    objective: Objective
    # Judges scores on held-out rows, lower being better.
    criterion: Criterion
    # The score of an item about which nothing is known.
    base_score: float
    seed: int
    verbose: int = 0

    def __len__(self) -> int:
        return len(self.index)

    def subset(self, rows: Positions) -> Self:
        """Keep some rows, sharing the items."""
        return replace(
            self, index=self.index[rows], y=self.y[rows], weights=self.weights[rows]
        )

    def compact(self) -> Self:
        """Drop the items that no row uses, copying the others."""
        items, index = used_items(self.items, self.index)
        return replace(self, items=items, index=index)

    def sample(self, size: int) -> Self:
        """Keep at most `size` rows, the same ones every time."""
        if len(self) <= size:
            return self
        rows = np.random.default_rng(0).choice(len(self), size, replace=False)
        return self.subset(np.sort(rows))

    @cached_property
    def item_weights(self) -> Floats:
        """The total weight of the rows that hold each item."""
        item_weights = np.zeros(self.items.shape[0])
        for piece in slices(len(self), _PIECE):
            _scatter(item_weights, self.index[piece], self.weights[piece, None])
        return item_weights

    def splits(
        self, shares: list[float], seed: int
    ) -> list[tuple[Positions, Positions]]:
        """Hold out each share of the rows in turn, item-disjoint where possible.

        The list is empty if there are too few rows to judge anything by.
        """
        index = identify(self.items, self.index)
        by_row = np.arange(len(self))[:, None]
        for units in (index, by_row)[len(np.unique(index)) < _FEW_ITEMS :]:
            folds = assign_folds(units, shares, np.random.default_rng(seed))
            splits = [split_off(folds, fold) for fold in range(len(shares))]
            if len(splits[0][0]) >= _FEW_ROWS and len(splits[0][1]) >= 2:
                return [split for split in splits if len(split[0]) and len(split[1])]
        return []

    def holdout(self, fraction: float) -> tuple[Self, Self | None]:
        """Split into training and validation rows; None if there are too few."""
        splits = self.splits([fraction, 1 - fraction], self.seed)
        if splits and fraction < 0.25 and len(splits[0][1]) < fraction * len(self) / 2:
            # Densely linked: a share of the items holds only its square of the pairs.
            fraction = min(fraction**0.5, 0.25)
            splits = self.splits([fraction, 1 - fraction], self.seed)
        if not splits:
            return self, None
        return self.subset(splits[0][0]), self.subset(splits[0][1])

    def score_with(self, score: Callable[[Any], Floats]) -> Floats:
        """Score each item in use once, a few at a time, giving the shape of `index`."""
        positions, inverse = np.unique(self.index, return_inverse=True)
        scores = [
            score(self.items[positions[piece]])
            for piece in slices(len(positions), _SCORED_AT_ONCE)
        ]
        return np.concatenate(scores)[inverse].reshape(self.index.shape)

    def validation_loss(self, item_scores: Floats) -> float:
        """Apply the criterion to these rows."""
        return self.criterion(item_scores[self.index], self.y, self.weights)

    def sums(self, item_scores: Floats) -> Floats:
        """Add the objective's sums over all rows."""
        pieces = self._pieces(item_scores)
        return np.sum([self.objective.sums(*rows) for _, rows in pieces], axis=0)

    def evaluate(self, item_scores: Floats) -> tuple[float, Floats]:
        """Give the objective, and its gradient by each item's score."""
        sums = self.sums(item_scores)
        return float(self.objective.value(sums)), self.gradient(item_scores, sums)

    def gradient(self, item_scores: Floats, sums: Floats) -> Floats:
        """Differentiate the objective by each item's score, given its sums."""
        gradient = np.zeros(len(item_scores))
        for index, rows in self._pieces(item_scores):
            _scatter(gradient, index, self.objective.gradient(*rows, sums))
        return gradient

    def _pieces(
        self, item_scores: Floats
    ) -> Iterator[tuple[Positions, tuple[Floats, Floats, Floats]]]:
        n_pieces = ceil(len(self) / _PIECE)
        for piece in slices(len(self), ceil(len(self) / n_pieces)):
            index = self.index[piece]
            # Objectives work column by column, so keep the columns contiguous.
            scores = item_scores.take(index.T).T
            yield index, (scores, self.y[piece], self.weights[piece])


def _scatter(totals: Floats, index: Positions, values: Floats) -> None:
    np.add.at(totals, index.ravel(), np.broadcast_to(values, index.shape).ravel())
