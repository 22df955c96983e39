"""The one record of what is known of each pair, from the input to a batch."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .identity import identify

# Beyond this, finding repeats costs more than the fit, and what depends on them
# (the turns and the held-out pairs) averages out.
MERGE_LIMIT = 100_000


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

    def sample(self, size: int) -> "Rows":
        """Keep at most `size` rows, the same ones every time."""
        if len(self) <= size:
            return self
        rng = np.random.default_rng(0)
        return self[np.sort(rng.choice(len(self), size, replace=False))]


def merge_repeats(items: Any, rows: Rows) -> Rows:
    """Turn rows that are equal in all else into a weight, and drop weights of zero."""
    if not rows.weights.all():
        rows = rows[rows.weights > 0]
    if len(rows) > MERGE_LIMIT:
        return rows
    rows = replace(rows, index=identify(items, rows.index))
    keys = np.column_stack([rows.index, rows.y + 0.0, *rows.columns.values()])
    _, first, group = np.unique(
        np.ascontiguousarray(keys).view(f"V{keys.itemsize * keys.shape[1]}").ravel(),
        return_index=True,
        return_inverse=True,
    )
    order = np.argsort(first)
    weights = np.bincount(group, rows.weights).astype(float, copy=False)[order]
    return replace(rows[first[order]], weights=weights)
