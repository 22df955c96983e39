"""The one record of what is known of each pair, from the input to a batch."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .columns import sort_keys
from .copies import identify
from .judgements import SHARE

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
