"""Measuring the columns of numeric items, dense or sparse, without copying them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import min_max_axis

from .._utils import Floats, Positions, as_matrix, blocks

_SCREENED_PAIRS = 256
_TOO_UNLIKELY = 1e-6


def name_columns(positions: Any, names: Sequence[Any]) -> str:
    """Name the first few columns for a message, or else give their numbers."""
    shown = [repr(names[p]) if len(names) else str(p) for p in positions[:5]]
    more = f" and {len(positions) - 5} more" if len(positions) > 5 else ""
    return f"column{'s' * (len(positions) > 1)} {', '.join(shown)}{more}"


def occupied(matrix: Any, rows: Positions) -> tuple[Positions, Any]:
    """Give the columns that some rows of a CSR matrix use, and a tidy copy of those."""
    used = matrix[rows].astype(np.float64)
    used.sum_duplicates()
    columns, places = np.unique(used.indices, return_inverse=True)
    if not len(columns):
        columns = np.zeros(1, dtype=np.intp)
    parts = used.data, places.astype(used.indptr.dtype), used.indptr
    return columns, sparse.csr_array(parts, shape=(len(rows), len(columns)))


def column_ends(matrix: Any, rows: Positions) -> tuple[Floats, Floats]:
    """Give each column's lowest and highest value in some sorted rows, NaN aside."""
    if sparse.issparse(matrix):
        return min_max_axis(matrix[rows], 0, ignore_nan=True)
    low = high = np.asarray(matrix[rows[0]], dtype=np.float64)
    for block in blocks(matrix, len(rows)):
        values = matrix[block if len(rows) == len(matrix) else rows[block]]
        # NumPy reduces long rows far faster than short ones.
        if len(values) > 64 and values.flags.c_contiguous:
            wide, rest = np.split(values, [len(values) // 32 * 32])
            wide = wide.reshape(-1, 32 * len(low))
            ends = [end.reduce(wide).reshape(32, -1) for end in (np.fmin, np.fmax)]
            values = np.vstack([*ends, rest])
        low = np.fmin(low, np.fmin.reduce(values))
        high = np.fmax(high, np.fmax.reduce(values))
    return low, high


@np.errstate(all="ignore")
def sort_keys(items: Any, rows: Positions) -> Floats:
    """Give numbers that order some items alike in any units and any container."""
    matrix = as_matrix(items)
    if sparse.issparse(matrix):
        matrix, rows = occupied(matrix, rows)[1], np.arange(len(rows))
    low, high = column_ends(matrix, rows)
    varies = (high > low) & np.isfinite(high - low)
    direction = np.zeros(len(low))
    direction[varies] = np.random.default_rng(0).normal(size=np.count_nonzero(varies))
    direction[varies] /= (high - low)[varies]
    if sparse.issparse(matrix):
        return matrix @ direction
    found = np.empty(len(rows))
    for block in blocks(matrix, len(rows)):
        values = matrix[rows[block]] - low
        found[block] = values @ direction
        if np.isnan(found[block]).any():
            found[block] = np.nan_to_num(values, nan=0, posinf=0, neginf=0) @ direction
    return found


def unlinked_columns(matrix: Any, index: Positions) -> list[int]:
    """Find columns that vary, yet are equal within every pair, and not by chance."""
    if sparse.issparse(matrix):
        rows, places = np.unique(index, return_inverse=True)
        columns, matrix = occupied(matrix, rows)
        index = places.reshape(index.shape)
        differing = (matrix[index[:, 0]] != matrix[index[:, 1]]).indices
        suspects = np.setdiff1d(np.arange(len(columns)), differing)
        # Chance explains a column that only a few items have.
        counts = np.bincount(matrix.indices, minlength=len(columns))
        suspects = suspects[counts[suspects] > 1]
    else:
        columns = np.arange(matrix.shape[1])
        sample = index[:: max(len(index) // _SCREENED_PAIRS, 1)]
        first, second = matrix[sample.T]
        suspects = np.flatnonzero(~((first < second) | (first > second)).any(axis=0))
    return [int(columns[j]) for j in suspects if _is_unlinked(matrix, index, j)]


def _is_unlinked(matrix: Any, index: Positions, column: Any) -> bool:
    values = matrix[:, [column]]
    values = values.toarray() if sparse.issparse(values) else values
    first, second = values[index.T, 0]
    if not np.array_equal(first, second, equal_nan=True):
        return False
    shares = np.unique(first, return_counts=True)[1] / len(first)
    return (shares @ shares) ** len(first) < _TOO_UNLIKELY / matrix.shape[1]
