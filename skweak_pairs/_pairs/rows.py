"""The one record of each pair, from the input to a batch, and what it counts for."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tables import read_column
from .._utils import Floats, Positions
from .columns import sort_keys
from .copies import identify

# Columns of `Rows`: the answer that a pair comes from, and the weight that this leaves.
JUDGEMENT, SHARE = "judgement", "share"
# Beyond this many rows, tidying costs more than the fit, and what depends on their
# order (the turns and the held-out pairs) averages out.
_PLENTY = 100_000
_ENOUGH_COPIES = 20_000


@dataclass(frozen=True)
class Rows:
    """Pairs or labelled items with their answers: arrays, or tensors in a batch."""

    index: Any  # (n_rows, 2 or 1), positions into the items
    y: Any
    weights: Any
    # Any other numbers that belong to a row, such as the code of its rater.
    columns: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Any) -> "Rows":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Rows(self.index[rows], self.y[rows], self.weights[rows], columns)

    @property
    def counts(self) -> Any:
        """The answers that each row stands for. Weights below 1 are only relative."""
        given = self.weights / self.shares
        return self.weights / min(given.mean(where=given > 0), 1)

    @property
    def shares(self) -> Any:
        """What a row weighs for each time that its answer was given."""
        return self.columns.get(SHARE, 1.0)

    def sample(self, size: int) -> "Rows":
        """Keep at most `size` rows, the same ones every time."""
        if len(self) <= size:
            return self
        rng = np.random.default_rng(0)
        return self[np.sort(rng.choice(len(self), size, replace=False))]


def standard_form(items: Any, rows: Rows) -> Rows:
    """Give rows that depend only on which judgements were made.

    Equal items share a position, a whole weight becomes that many rows, and the order
    is a shuffle that owes nothing to the order given.
    """
    if not rows.weights.all():
        rows = rows[rows.weights > 0]
    if len(rows) > _PLENTY:
        return rows
    rows = _repeated(replace(rows, index=identify(items, rows.index)))
    positions, places = np.unique(rows.index, return_inverse=True)
    keys = sort_keys(items, positions)[places].reshape(rows.index.shape)
    # The last key sorts first, and does not change when a pair is swapped.
    others = [rows.weights, *rows.columns.values(), *rows.y.reshape(len(rows), -1).T]
    order = np.lexsort([*others, keys[:, 0], keys.max(axis=1), keys.min(axis=1)])
    return rows[order[np.random.default_rng(0).permutation(len(rows))]]


def _repeated(rows: Rows) -> Rows:
    """Write out weights that are counts, so that the number of rows is the sample's."""
    for unit in (max(rows.weights.min(), 1), 1):
        counts = rows.weights / unit
        if not (counts % 1).any():
            shrink = min(1, max(_ENOUGH_COPIES, 2 * len(rows)) / counts.sum())
            copies = np.maximum(np.round(counts * shrink), 1).astype(np.intp)
            rows = replace(rows, weights=rows.weights / copies)
            return rows[np.repeat(np.arange(len(rows)), copies)]
    return rows


def number_judgements(ids: NDArray[Any], askers: Any = None) -> Positions:
    """Number the answers. A blank is one of its own, and no two `askers` share one."""
    if ids.dtype == object:
        column = read_column(ids, "judgements").distinct()
        ids = np.where(column.blank(), -1 - np.arange(len(ids)), column.codes)
    codes = np.unique(ids, return_inverse=True)[1]
    if askers is None:
        return codes
    return number_judgements(codes * len(ids) + number_judgements(askers))


class Mentions:
    """Each item of each answer once, however many of the answer's pairs hold it."""

    def __init__(self, judgements: Positions, index: Positions) -> None:
        size, self._judgements = index.max() + 1, judgements
        keys, places = np.unique(judgements[:, None] * size + index, False, True)
        self._answers, self._items = np.divmod(keys, size)
        self._places = places.ravel()

    def n_items(self) -> Positions:
        """Give each pair the number of items in its answer."""
        return np.bincount(self._answers)[self._judgements]

    def shares(self, pulls: Floats) -> Floats:
        """Give each pair the weight at which its answer says no more than it does.

        `pulls` (n_pairs, 2) on one item add up before they are squared. The weight
        undoes that design effect (Kish, 1965): a ranking of k gets 3 / (k + 1).
        """
        apart = np.bincount(self._judgements, np.sum(pulls**2, axis=1)) + 1e-30
        joint = np.bincount(self._answers, self._sums(pulls) ** 2) + 1e-30
        return (apart / np.maximum(joint, apart))[self._judgements]

    def count(self, counts: Floats) -> Floats:
        """Count each item's answers, where each pair was given `counts` times."""
        each = self._sums(counts.repeat(2))
        return np.bincount(self._items, each / np.bincount(self._places)).astype(float)

    def _sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._places, values.ravel()), float)
