"""Putting winners in the form that a consensus is fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._answers import Winner
from .._pairs import Pairs, Rows
from .._utils import Floats
from .raters import RATER, known_raters, with_raters

# Columns: +1 if a pair was shown as it is stored and -1 if the other way round; and
# its rater's gain and bias, where a fit has already found those, else NaN.
SIDE, GAIN, BIAS = "side", "gain", "bias"

# If one side wins more often than this, the pairs were stored by winner.
_ONE_SIDED = 0.9


def read_judgements(rows: Rows, pairs: Pairs, known: dict[str, Any] | None) -> Rows:
    """Give distinct judgements, with the gain and bias of each rater in `known`."""
    rows, names = with_raters(rows, pairs)
    rows = distinct_judgements(rows)
    if names is None or known is None:
        return rows
    found = known_raters(known, names)[rows.columns[RATER]]
    columns = {key: np.append(known[key], np.nan)[found] for key in (GAIN, BIAS)}
    return replace(rows, columns=rows.columns | columns)


def distinct_judgements(rows: Rows) -> Rows:
    """Merge equal judgements, in a sorted order, and make the weights count answers.

    The item of lower position comes first. A pair of an item with itself says nothing.
    """
    rows = rows[(rows.weights > 0) & (rows.index[:, 0] != rows.index[:, 1])]
    if not np.any(rows.y):
        raise ValueError(
            "No answer names a winner: each is a tie, or compares an item with itself."
        )
    is_swapped = rows.index[:, 0] > rows.index[:, 1]
    second_share = rows.weights @ (rows.y > 0) / (rows.weights @ (rows.y != 0))
    sides = np.where(is_swapped, -1, 1) * (1 - _ONE_SIDED < second_share < _ONE_SIDED)
    rows = Winner().swap(rows, is_swapped)

    raters = [rows.columns[RATER]] if RATER in rows.columns else []
    pair = rows.index[:, 0] * (rows.index.max() + 1) + rows.index[:, 1]
    keys = [*raters, rows.y, pair]
    order = np.lexsort(keys)
    is_new = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    starts = np.flatnonzero(np.append(True, is_new))
    weights = np.add.reduceat(rows.weights[order], starts)
    merged = rows[order[starts]]
    if raters:
        sided = np.add.reduceat((rows.weights * sides)[order], starts)
        merged.columns[SIDE] = sided / weights
    return replace(merged, weights=_as_counts(weights))


def _as_counts(weights: Floats) -> Floats:
    """Take out the weights' unit: a table that lists all twice says no more."""
    for unit in (weights.min(), 1):
        if np.allclose(weights / unit, np.round(weights / unit), rtol=1e-9, atol=0):
            return weights / unit
    return weights / weights.mean()
