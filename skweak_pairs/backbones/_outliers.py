"""Keeping a few wild values, such as 99999 for a gap, from setting a column's scale."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._pairs import column_ends, occupied
from .._utils import Floats, Positions

# Distances from the median, in units of the distance that nine in ten stay within.
# A value is wild beyond the first if a gap sets it apart, and beyond the second anyway.
_FAR, _VERY_FAR = 10, 100
_GAP = 3
# Wild values stay the most extreme, since they may be what marks a rare class.
_MARGIN = 1.5
# Squares overflow beyond this, and measuring the column then refuses it.
_UNMEASURABLE = 1e150
_SCREENED_ROWS = 200


@np.errstate(over="ignore")
def limit_wild_values(
    matrix: Any, item_weights: Floats
) -> tuple[Any, dict[int, float]]:
    """Pull wild values in to just beyond the ordinary ones, in a copy if there are any.

    Also gives the wildest value of each column that was changed.
    """
    rows = np.flatnonzero(item_weights)
    changes, wildest = [], {}
    for column, values in _suspects(matrix, rows):
        limited = np.clip(values, *_limits(values, item_weights[rows]))
        if len(wild := np.flatnonzero(limited != values)):
            changes.append((rows[wild], np.full(len(wild), column), limited[wild]))
            wildest[column] = values[np.argmax(np.abs(limited - values))]
    if not changes:
        return matrix, wildest
    at_rows, at_columns, limited = map(np.concatenate, zip(*changes, strict=True))
    matrix = matrix.astype(np.result_type(matrix.dtype, np.float32))
    if sparse.issparse(matrix):
        matrix.sum_duplicates()
        matrix = matrix.tolil()  # a wild value may be a zero that is not stored
    matrix[at_rows, at_columns] = limited
    return matrix.tocsr() if sparse.issparse(matrix) else matrix, wildest


def _suspects(matrix: Any, rows: Positions) -> Iterator[tuple[int, Floats]]:
    """Give the columns that a quick look cannot clear, with their values."""
    if sparse.issparse(matrix):
        columns, used = occupied(matrix, rows)
        used = used.tocsc()
        used.eliminate_zeros()
        counts = np.diff(used.indptr)
        filled = np.flatnonzero(counts)
        sizes, starts = np.abs(used.data), used.indptr[filled]
        spans = np.maximum.reduceat(sizes, starts) / np.minimum.reduceat(sizes, starts)
        # Unless most values are stored, the median is zero.
        for j in filled[(spans > _FAR) | (2 * counts[filled] >= len(rows))]:
            values, stored = np.zeros(len(rows)), slice(*used.indptr[j : j + 2])
            values[used.indices[stored]] = used.data[stored]
            yield columns[j], values
        return
    sample = matrix[rows[:: max(len(rows) // _SCREENED_ROWS, 1)]].astype(np.float64)
    centre = np.median(sample, axis=0)
    distances = np.sort(np.abs(sample - centre), axis=0)
    middle = len(sample) - 1 - np.count_nonzero(distances, axis=0) // 2
    typical = distances[middle, np.arange(len(centre))]
    low, high = column_ends(matrix, rows)
    for j in np.flatnonzero(np.maximum(high - centre, centre - low) > _FAR * typical):
        yield int(j), matrix[rows, j].astype(np.float64)


def _limits(values: Floats, weights: Floats) -> tuple[float, float]:
    """Give the range to keep. Values at the median, such as zeros, set no scale."""
    centre = np.median(values)
    moved = np.flatnonzero(values != centre)
    distances = np.abs(values[moved] - centre)
    order = np.argsort(distances)
    distances, totals = distances[order], np.cumsum(weights[moved[order]])
    if len(moved) and distances[-1] < _UNMEASURABLE:
        tail = distances[np.searchsorted(totals, 0.9 * totals[-1]) :]
        is_apart = (tail[1:] > _FAR * tail[0]) & (tail[1:] > _GAP * tail[:-1])
        if (is_wild := is_apart | (tail[1:] > _VERY_FAR * tail[0])).any():
            reach = _MARGIN * tail[np.argmax(is_wild)]
            return centre - reach, centre + reach
    return -np.inf, np.inf
