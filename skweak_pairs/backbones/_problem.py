"""A training problem, as a backbone receives it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import ceil, prod
from typing import Any, NamedTuple, Self

import numpy as np

from .._pairs import FEW_ITEMS, Rows, assign_folds, merge_copies, sort_keys, split_off
from .._utils import Floats, Positions, slices
from ..objectives._base import Objective, SolverHints

# Judges the scores of held-out rows, lower being better.
Criterion = Callable[[Floats, Rows], float]

# Rows in a piece: its temporaries stay in the cache.
_PIECE = 2**14
_FEW_ROWS = 10


@dataclass(frozen=True)
class Term:
    """An objective on some rows, and its positive weight in the sum of a problem."""

    rows: Rows
    objective: Objective
    weight: float = 1.0

    def item_weights(self, n_items: int) -> Floats:
        """Give the total weight of the rows that hold each item."""
        totals = np.zeros(n_items)
        for rows in self._pieces():
            _scatter(totals, rows, rows.weights.repeat(rows.index.shape[1]))
        return totals

    def sums(self, scores: Floats) -> Floats:
        """Add the objective's sums over all rows, given each item's score."""
        sums, scores = self.objective.sums, self._activated(scores)
        pieces = [sums(_gather(scores, r), r.y, r.weights) for r in self._pieces()]
        return reduce(np.add, pieces)

    def value(self, sums: Floats) -> float:
        """Give the weighted objective."""
        return self.weight * float(self.objective.value(sums))

    def gradient(self, scores: Floats, sums: Floats) -> Floats:
        """Differentiate `value` by each item's score."""
        gradient, scores = self.objective.gradient, self._activated(scores)
        totals = np.zeros(scores.shape, order="F")
        for r in self._pieces():
            _scatter(totals, r, gradient(_gather(scores, r), r.y, r.weights, sums))
        totals = self.objective.backward(scores, totals)
        return totals if self.weight == 1 else self.weight * totals

    def _activated(self, scores: Floats) -> Floats:
        return np.asfortranarray(self.objective.activate(np.asfortranarray(scores)))

    def _pieces(self) -> Iterable[Rows]:
        n_rows, most = len(self.rows), _PIECE // ceil(prod(self.objective.outputs) / 4)
        if n_rows <= most or self.objective.hints.ranks_rows:
            return [self.rows]
        size = ceil(n_rows / ceil(n_rows / most))
        return (self.rows[piece] for piece in slices(n_rows, size))


def _gather(scores: Floats, rows: Rows) -> Floats:
    # Objectives work column by column, so keep the columns contiguous.
    return scores.T.take(rows.index.T, axis=-1).T


def _scatter(totals: Floats, rows: Rows, values: Floats) -> None:
    if totals.ndim == 1:
        np.add.at(totals, rows.index.ravel(), values.ravel())
        return
    places = rows.index.T.ravel()
    for total, column in zip(totals.T, values.T, strict=True):
        np.add.at(total, places, column.ravel())  # quick only in one dimension


class Tuning(NamedTuple):
    """What earlier fits chose, and their held-out loss if it still holds."""

    capacity: float  # a penalty, or a number of trees or epochs
    loss: float | None = None


@dataclass(frozen=True)
class Problem:
    """A sum of terms to minimise, over the scores of the same items.

    The first is the main term. Its rows are the ones that are counted, sampled, held
    out and judged by `criterion`, and its objective gives the solvers their hints.
    """

    items: Any
    terms: list[Term]
    criterion: Criterion
    seed: int
    verbose: int = 0
    # The score of an item about which nothing is known.
    base_score: float = 0.0
    # A fair sample of the items, if the rows were chosen and so theirs are not one.
    # These are positions into the items as first given: `compact` leaves them stale.
    pool: Positions | None = None
    # Whether the model only informs the real one, and so is not saved or reported.
    is_trial: bool = False
    # A number for each item, shared by those that were copies before their encoding.
    originals: Positions | None = None
    # Spares a backbone that would choose its capacity the search.
    tuning: Tuning | None = None
    # Gives a main objective that settles, by held-out scores, what its own leaves open.
    anchor: Callable[[Floats, Rows], Objective] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Rows:
        """The main term's rows."""
        return self.terms[0].rows

    @property
    def hints(self) -> SolverHints:
        """The main term's hints."""
        return self.terms[0].objective.hints

    @property
    def outputs(self) -> tuple[int, ...]:
        """The shape of one item's scores."""
        return self.terms[0].objective.outputs

    @cached_property
    def item_weights(self) -> Floats:
        """The total weight of the rows, of any term, that hold each item."""
        return reduce(np.add, (t.item_weights(self.items.shape[0]) for t in self.terms))

    @cached_property
    def null_loss(self) -> float:
        """The size of the main term when every item has the base score."""
        rows, term = self.rows.sample(_PIECE), self.terms[0]
        size = abs(term.objective.on(rows)(self.base_scores(*rows.index.shape)))
        return term.weight * max(size, self.hints.least_size)

    @property
    def tolerance(self) -> float:
        """A gradient, in units of the curvature, well inside the sampling error."""
        return 0.1 * (self.null_loss / len(self)) ** 0.5

    def base_scores(self, *shape: int) -> Floats:
        """Give the base score to every item, or to an array of them of this shape."""
        return np.full((shape or self.items.shape[:1]) + self.outputs, self.base_score)

    def with_main(self, **changes: Any) -> Self:
        """Change the main term's `rows` or `objective`."""
        return replace(self, terms=[replace(self.terms[0], **changes), *self.terms[1:]])

    def sample(self, size: int) -> Self:
        """Keep at most `size` of the main rows, the same ones every time."""
        return self.with_main(rows=self.rows.sample(size))

    def compact(self) -> Self:
        """Drop the items that no row uses, copying the others."""
        used = np.zeros(self.items.shape[0], dtype=bool)
        for term in self.terms:
            used[term.rows.index] = True
        return self if used.all() else self._with_items(np.flatnonzero(used))

    def in_row_order(self) -> Self:
        """Copy the items as the rows meet them, so that sums always round alike."""
        met = np.concatenate([term.rows.index.ravel() for term in self.terms])
        return self._with_items(met[np.sort(np.unique(met, return_index=True)[1])])

    def some_items(self, size: int | None = None) -> Positions:
        """Shuffle the main rows' items, in a way that owes nothing to their storage."""
        rows = self.rows.sample(3 * size) if size else self.rows
        used = np.flatnonzero(np.bincount(rows.index.ravel()))
        order = np.argsort(sort_keys(self.items, used), kind="stable")
        return used[order[np.random.default_rng(0).permutation(len(used))[:size]]]

    def distinct_index(self) -> Positions:
        """Give the main rows' index, with one number for all the copies of an item."""
        return merge_copies(self.items, self.rows.index, self.originals)

    def splits(
        self, shares: list[float], seed: int, by_row: bool = False
    ) -> Iterator[tuple[Self, Self]]:
        """Hold out each share of the main rows in turn, item-disjoint where possible.

        There is no split if there are too few rows to judge anything by.
        """
        index, rows = self.distinct_index(), np.arange(len(self))[:, None]
        # Holding out some of a few items measures an extrapolation never asked for.
        by_row = by_row or len(np.unique(index)) < FEW_ITEMS
        for units in [rows] if by_row else [index, rows]:
            folds = assign_folds(units, shares, np.random.default_rng(seed))
            splits = [split_off(folds, fold) for fold in range(len(shares))]
            if len(splits[0][0]) >= _FEW_ROWS and len(splits[0][1]) >= 2:
                yield from (self._split(*s) for s in splits if all(map(len, s)))
                return

    def holdout(self, share: float, by_row: bool = False) -> tuple[Self, Self | None]:
        """Split into training and validation rows; None if there are too few."""
        split = next(self.splits([share, 1 - share], self.seed, by_row), None)
        if split and share < 0.25 and len(split[1]) < share * len(self) / 2:
            # Densely linked: a share of the items holds only its square of the pairs.
            share = min(share**0.5, 0.25)
            split = next(self.splits([share, 1 - share], self.seed), None)
        return split or (self, None)

    def validation_loss(self, scores: Floats) -> float:
        """Apply the criterion to the main rows, given each item's score."""
        return self.criterion(scores[self.rows.index], self.rows)

    def evaluate(self, scores: Floats) -> tuple[float, Floats]:
        """Give the sum of the terms, and its gradient by each item's score."""
        summed = [(term, term.sums(scores)) for term in self.terms]
        gradient = reduce(np.add, (t.gradient(scores, sums) for t, sums in summed))
        return sum(term.value(sums) for term, sums in summed), gradient

    def _with_items(self, kept: Positions) -> Self:
        places = np.empty(self.items.shape[0], dtype=np.intp)
        places[kept] = np.arange(len(kept))
        rows = [replace(t.rows, index=places[t.rows.index]) for t in self.terms]
        originals = None if self.originals is None else self.originals[kept]
        return replace(self._on(rows), items=self.items[kept], originals=originals)

    def without(self, items: Positions) -> Self | None:
        """Drop every row that holds one of these items; None if no main row is left."""
        is_gone = np.bincount(items, minlength=self.items.shape[0]) > 0
        rows = [t.rows[~is_gone[t.rows.index].any(axis=1)] for t in self.terms]
        return self._on(rows) if len(rows[0]) else None

    def _split(self, train: Positions, test: Positions) -> tuple[Self, Self]:
        # No other term may teach the model about a held-out item.
        held_out, others = self.rows[test], [term.rows for term in self.terms[1:]]
        others = [r[~np.isin(r.index, held_out.index).any(axis=1)] for r in others]
        return self._on([self.rows[train], *others]), self._on([held_out])

    def _on(self, rows: list[Rows]) -> Self:
        """Give the terms other rows, and drop those that are left with none."""
        terms = zip(self.terms, rows, strict=False)
        return replace(self, terms=[replace(t, rows=r) for t, r in terms if len(r)])
