"""Putting winners in the form that a consensus is fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._answers import SEATED, STRETCH, Winner
from .._pairs import JUDGEMENT, Mentions, Pairs, Rows
from .raters import known_raters, rater_codes, with_raters

# Columns: +1 if a pair was shown as it is stored, -1 if the other way round and 0 if
# that is lost; and its rater's gain and bias, where a fit has found those, else NaN.
SIDE, GAIN, BIAS = "side", "gain", "bias"
# The answers that each of a pair's items is in, if one answer can hold several pairs.
N_ANSWERS = "n_answers"

# If one side wins more often than this, the pairs were stored by winner.
_ONE_SIDED = 0.9


def read_tally(
    rows: Rows, pairs: Pairs, known: dict[str, Any] | None = None, lean: float = 0.0
) -> Rows:
    """Tally the answers, with what is `known` of each rater beyond `lean`."""
    rows, names = with_raters(rows, pairs, 0)
    if names is None or known is None:
        return tally(rows)
    places = known_raters(known, pairs)
    gain, bias = (np.append(known[key], np.nan)[places] for key in (GAIN, BIAS))
    columns = rows.columns | {GAIN: gain, BIAS: bias - lean}
    return tally(replace(rows, columns=columns))


def tally(rows: Rows) -> Rows:
    """Merge equal answers, in a sorted order, with weights that count them.

    The item of lower position comes first. A pair of an item with itself says nothing.
    """
    rows = rows[(rows.weights > 0) & (rows.index[:, 0] != rows.index[:, 1])]
    if not np.any(rows.y):
        raise ValueError(
            "No answer names a winner: each is a tie, or compares an item with itself."
        )
    is_swapped, counts = rows.index[:, 0] > rows.index[:, 1], rows.counts
    seated = counts * rows.columns.get(SEATED, 1)
    second_share = seated @ (rows.y > 0) / (seated @ (rows.y != 0) or 1)
    rows = Winner().swap(rows, is_swapped)

    keys = [rater_codes(rows) + 1, np.unique(rows.y).searchsorted(rows.y)]
    keys += [rows.index[:, 1], rows.index[:, 0]]
    # Integers of 16 bits sort several times as fast.
    keys = [key.astype(np.min_scalar_type(key.max())) for key in keys]
    order = np.lexsort(keys)
    is_new = np.any([np.diff(key[order]) for key in keys], axis=0)
    starts = np.flatnonzero(np.append(True, is_new))
    parts = seated * ~is_swapped, seated * is_swapped, counts - seated
    by_side = np.column_stack([np.add.reduceat(c[order], starts) for c in parts])
    # A table that is its own mirror image lists every answer twice.
    if is_mirrored := JUDGEMENT not in rows.columns and np.allclose(*by_side.T[:2]):
        by_side[:, 0] = 0
    if is_mirrored or not 1 - _ONE_SIDED < second_share < _ONE_SIDED:
        by_side = np.outer(by_side.sum(axis=1), [0, 0, 1])
    kept, side = np.nonzero(by_side)
    merged = rows[order[starts[kept]]]
    merged.columns[SIDE] = np.array([1.0, -1.0, 0.0])[side]
    if JUDGEMENT in rows.columns:
        mentions = Mentions(rows.columns[JUDGEMENT], rows.index)
        n_answers = mentions.count(counts / rows.shares)
        merged.columns[N_ANSWERS] = n_answers[merged.index]
        merged.columns[STRETCH][:] = np.average(rows.columns[STRETCH], weights=counts)
    return replace(merged, weights=by_side[kept, side])


def as_shown(rows: Rows) -> Rows:
    """Give a tally with its items in the seats that the raters saw."""
    return Winner().swap(
        replace(rows, y=rows.y * abs(side := rows.columns[SIDE])), side < 0
    )
