"""Recognising equal items."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Positions
from .items import blocks


def identify(items: Any, index: Positions) -> Positions:
    """Rewrite `index` so that equal rows of numbers, dense or CSR, share a position."""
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
    else:
        for block in blocks(items, len(positions)):
            rows = np.asarray(items[positions[block]])
            if rows.dtype.kind == "f":
                rows += 0.0  # makes -0.0 equal to 0.0
            yield from (hash(row.tobytes()) for row in rows)
