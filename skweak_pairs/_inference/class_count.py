"""How many classes the answers tell apart."""

import numpy as np

from .._pairs import Rows
from .._utils import Positions

_DISTINCT = 1.5  # standard errors


def count_distinct(classes: Positions, rows: Rows) -> int:
    """Join the held-out `classes` of the rows' items until all the rest are distinct.

    Two are distinct if "same" is rarer between them than within either. A class of
    borderline items, or half of a class, fails that.
    """
    weights, size = rows.weights / rows.weights.mean(), classes.max() + 1
    totals = np.zeros((2, size, size))
    for total, values in zip(totals, (weights * rows.y, weights), strict=True):
        np.add.at(total, (classes.min(axis=1), classes.max(axis=1)), values)
    while (size := totals.shape[1]) > 2:
        same, asked = np.triu(totals) + np.triu(totals, 1).swapaxes(1, 2)
        # On this scale the variance of a share is one over its count.
        angles = 2 * np.arcsin(np.sqrt((same + 0.5) / (asked + 1)))
        variances = 1 / (asked + 1)
        gaps = (np.diag(angles) - angles) / np.sqrt(np.diag(variances) + variances)
        gaps = np.minimum(gaps, gaps.T) + np.diag(np.full(size, np.inf))
        if gaps.min() > _DISTINCT:
            break
        kept, gone = sorted(np.unravel_index(gaps.argmin(), gaps.shape))
        joins = np.eye(size)
        joins[kept, gone] = 1
        joins = np.delete(joins, gone, axis=0)
        totals = joins @ totals @ joins.T
        totals = np.triu(totals) + np.tril(totals, -1).swapaxes(1, 2)
    return size
