"""Putting winners in the form that a consensus is fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._answers import Winner
from .._pairs import Pairs, Rows
from .._utils import pair_keys
from .raters import known_raters, rater_codes, with_raters

# Columns: +1 if a pair was shown as it is stored, -1 if the other way round and 0 if
# that is lost; and its rater's gain and bias, where a fit has found those, else NaN.
SIDE, GAIN, BIAS = "side", "gain", "bias"

# If one side wins more often than this, the pairs were stored by winner.
_ONE_SIDED = 0.9


def read_judgements(
    rows: Rows, pairs: Pairs, known: dict[str, Any] | None, lean: float
) -> Rows:
    """Give distinct judgements, with what is `known` of each rater beyond `lean`."""
    rows, names = with_raters(rows, pairs, 0)
    if names is None or known is None:
        return distinct_judgements(rows)
    places = known_raters(known, pairs)
    gain, bias = (np.append(known[key], np.nan)[places] for key in (GAIN, BIAS))
    columns = rows.columns | {GAIN: gain, BIAS: bias - lean}
    return distinct_judgements(replace(rows, columns=columns))


def distinct_judgements(rows: Rows) -> Rows:
    """Merge equal judgements, in a sorted order, with weights that count them.

    The item of lower position comes first. A pair of an item with itself says nothing.
    """
    rows = rows[(rows.weights > 0) & (rows.index[:, 0] != rows.index[:, 1])]
    if not np.any(rows.y):
        raise ValueError(
            "No answer names a winner: each is a tie, or compares an item with itself."
        )
    is_swapped, counts = rows.index[:, 0] > rows.index[:, 1], rows.counts
    second_share = counts @ (rows.y > 0) / (counts @ (rows.y != 0))
    rows = Winner().swap(rows, is_swapped)

    keys = [rater_codes(rows), rows.y, pair_keys(rows.index, rows.index.max() + 1)]
    order = np.lexsort(keys)
    is_new = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    starts = np.flatnonzero(np.append(True, is_new))
    by_side = np.column_stack([counts * ~is_swapped, counts * is_swapped])
    by_side, sides = np.add.reduceat(by_side[order], starts), np.array([1.0, -1.0])
    # A table that is its own mirror image lists every answer twice.
    is_mirrored = np.allclose(*by_side.T)
    if is_mirrored or not 1 - _ONE_SIDED < second_share < _ONE_SIDED:
        by_side, sides = by_side.sum(axis=1)[:, None] / (1 + is_mirrored), 0 * sides
    kept, side = np.nonzero(by_side)
    merged = rows[order[starts[kept]]]
    merged.columns[SIDE] = sides[side]
    return replace(merged, weights=by_side[kept, side])


def as_shown(rows: Rows) -> Rows:
    """Give judgements with their items in the seats that the raters saw."""
    return Winner().swap(
        replace(rows, y=rows.y * abs(side := rows.columns[SIDE])), side < 0
    )
