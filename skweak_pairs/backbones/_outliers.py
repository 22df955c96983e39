"""Keeping codes for gaps, and a few wild values, from setting a column's scale."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .._pairs import column_ends, occupied
from .._utils import Floats, Mask, Positions

# Distances from the median, in units of the distance that nine in ten stay within.
# A value is wild beyond the first if a gap sets it apart, and beyond the second anyway.
_FAR, _VERY_FAR, _GAP = 10, 100, 3
# Wild values stay the most extreme, since they may be what marks a rare class.
_MARGIN = 1.5
# Squares overflow beyond this, and measuring the column then refuses it.
_UNMEASURABLE = 1e150
_SCREENED_ROWS = 200
# A code lies this many times as far out as any amount. A common cap seldom does.
_LEAP = 8
# It is written in nines, or else this share of the items have it, among many values.
_NINES = re.compile(r"-?9+[789](\.9+)?|-9")
_COMMON, _MANY_VALUES = 0.005, 10

# A column, its code, and the median of its other values.
GapCode = tuple[int, float, float]


@np.errstate(over="ignore")
def clean(
    matrix: Any, item_weights: Floats, *, flag: bool = True
) -> tuple[Any, list[GapCode], dict[int, float]]:
    """Mark gaps, and pull wild values in to just beyond the others, in a copy.

    Also gives the codes, and the wildest value of each column that was pulled in.
    """
    codes, rows = find_gap_codes(matrix, item_weights), np.flatnonzero(item_weights)
    matrix, changes, wildest = mark_gaps(matrix, codes, flag=flag), [], {}
    for column, values in _suspects(matrix, rows):
        limited = np.clip(values, *_limits(values, item_weights[rows]))
        if len(wild := np.flatnonzero(limited != values)):
            changes.append((rows[wild], np.full(len(wild), column), limited[wild]))
            wildest[column] = values[np.argmax(np.abs(limited - values))]
    if changes:
        matrix = _with_values(matrix, *map(np.concatenate, zip(*changes, strict=True)))
    return matrix, codes, wildest


@np.errstate(over="ignore")
def find_gap_codes(matrix: Any, item_weights: Floats) -> list[GapCode]:
    """Find the values, such as -999, that stand apart as marks and not as amounts."""
    found = []
    for column, values in _suspects(matrix, np.flatnonzero(item_weights)):
        distinct, counts = np.unique(values, return_counts=True)
        is_common = counts >= max(3, _COMMON * len(values))
        is_common &= ~np.isin(distinct, [0, 1])  # the ends of shares and of weights
        is_common &= len(distinct) > _MANY_VALUES
        far = np.flatnonzero(_stand_apart(distinct))
        codes = [distinct[k] for k in far if is_common[k] or _is_nines(distinct[k])]
        if codes:
            usual = float(np.median(values[~np.isin(values, codes)]))
            found += [(int(column), float(code), usual) for code in codes]
    return found


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.7g}" if value % 1 else f"{value:.0f}"))


def _stand_apart(distinct: Floats) -> Mask:
    """Mark the far ones among sorted values. Each counts once, however common it is."""
    if len(distinct) < 3:
        return np.zeros(len(distinct), dtype=bool)
    distances = np.abs(distinct - np.median(distinct))
    outer = np.sort(distances)[len(distinct) // 2 :]
    is_far = distances > outer[:-1][outer[1:] > _LEAP * outer[:-1]].min(initial=np.inf)
    is_far[0] |= distinct[1] >= 0 > distinct[0] and _is_nines(distinct[0])
    return is_far


def mark_gaps(matrix: Any, codes: Sequence[GapCode], *, flag: bool) -> Any:
    """Put the usual value in place of each code, and `flag` it in a column of its own.

    With the flag, the fit learns what a code says, as it may be a cap or mean "never".
    """
    if not codes:
        return matrix
    columns, marks, usual = map(np.array, zip(*codes, strict=True))
    given, is_sparse = matrix[:, columns], sparse.issparse(matrix)
    given = given.toarray() if is_sparse else given
    # Single precision rounds a code such as 999.9.
    flags = np.isclose(given, marks, rtol=1e-7, atol=0)
    rows, which = np.nonzero(flags)
    matrix = _with_values(matrix, rows, columns[which], usual[which])
    if flag and is_sparse:
        return sparse.hstack([matrix, sparse.csr_array(flags)], format="csr")
    return np.hstack([matrix, flags]) if flag else matrix


def _with_values(matrix: Any, rows: Positions, columns: Any, values: Floats) -> Any:
    matrix = matrix.astype(np.result_type(matrix.dtype, np.float32))
    if sparse.issparse(matrix):
        matrix.sum_duplicates()
        matrix = matrix.tolil()  # a wild value may be a zero that is not stored
    matrix[rows, columns] = values
    return matrix.tocsr() if sparse.issparse(matrix) else matrix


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
    is_suspect = np.maximum(high - centre, centre - low) > _FAR * typical
    # A common code is no outlier, but it leaves most of the range empty.
    steps = np.diff(np.sort(sample, axis=0), axis=0)
    is_hollow = steps.max(axis=0, initial=0) > 0.75 * (high - low)
    is_suspect |= is_hollow & (np.count_nonzero(steps, axis=0) > 1)
    is_suspect |= (low <= -9) & (low % 10 == 1)
    for j in np.flatnonzero(is_suspect):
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
