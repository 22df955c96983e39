"""Recognising equal items."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Positions
from .items import blocks

_LEAST_ROWS, _MOST_ROWS = 10, 30


def identify(items: Any, index: Positions) -> Positions:
    """Rewrite `index` so that equal rows of an array or CSR matrix share a position."""
    positions, inverse = np.unique(index, return_inverse=True)
    doubtful = np.ones(len(positions), dtype=bool)
    if isinstance(items, np.ndarray) and items.dtype.kind == "f" and items.size:
        # Of measurements, one value mostly tells a row from all the others.
        leading = items[(positions, *[0] * (items.ndim - 1))]
        _, groups, counts = np.unique(leading, return_inverse=True, return_counts=True)
        doubtful = counts[groups] > 1
    first_seen: dict[Hashable, int] = {}
    compared = positions[doubtful]
    keys = zip(_row_keys(items, compared), compared.tolist(), strict=True)
    positions[doubtful] = [first_seen.setdefault(*entry) for entry in keys]
    return positions[inverse].reshape(index.shape)


def recurring_items(items: Any, index: Positions) -> Positions:
    """Take equal rows for one item if `index` itself repeats none, as in an array.

    People are seldom asked to compare an item with itself. If pairs of equal rows are
    as common as chance would make them, and the features are not fine measurements,
    then they are too coarse to tell items apart.
    """
    if np.bincount(index.ravel()).max() > 1:
        return index
    merged = identify(items, index)
    by_chance = np.sum((np.bincount(merged.ravel()) / merged.size) ** 2)
    are_coarse = np.mean(merged[:, 0] == merged[:, 1]) > by_chance / 4
    return index if are_coarse and not _are_measured(items, merged) else merged


def _are_measured(items: Any, index: Positions) -> bool:
    """Say if several columns each tell all the distinct rows apart, on their own."""
    some = np.unique(index)[:_MOST_ROWS]
    is_numeric = isinstance(items, np.ndarray) and items.dtype.kind == "f"
    if not is_numeric or len(some) < _LEAST_ROWS:
        return False
    columns = np.sort(items[some].reshape(len(some), -1), axis=0)
    return bool((np.diff(columns, axis=0) > 0).all(axis=0).sum() > 1)


def _row_keys(items: Any, positions: Positions) -> Iterator[Hashable]:
    # Hashes stand in for the rows, which may not fit in memory.
    if sparse.issparse(items):
        rows = items[positions]
        rows.sum_duplicates()
        rows.eliminate_zeros()
        for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
            yield hash(
                rows.indices[start:end].tobytes() + rows.data[start:end].tobytes()
            )
    elif not isinstance(items, np.ndarray):
        yield from (items[position] for position in positions)
    else:
        for block in blocks(items, len(positions)):
            rows = np.asarray(items[positions[block]])
            if rows.dtype.kind in "OT":
                yield from map(repr, rows.tolist())
            else:
                if rows.dtype.kind == "f":
                    rows += 0.0  # makes -0.0 equal to 0.0
                yield from (hash(row.tobytes()) for row in rows)
