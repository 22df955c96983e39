"""How often each rater says "same" about two items that differ, and two that do not."""

from typing import NamedTuple

import numpy as np

from .._answers import RATER, RaterFit, Rows
from .._utils import Floats
from .crowd import fit_crowd

# The share of answers that even a flawless rater is taken to give at random. It bounds
# what one answer can cost.
_LAPSES = 0.02
# The least that a typical rater's rates are apart, so that training has a slope.
_LEAST_GAP = 0.1
_TINY = 1e-12


class Rates(NamedTuple):
    """Rates with an entry for each rater, and a last one for a rater not yet seen."""

    wrongly: Floats
    rightly: Floats
    # The share of the answers' variation that the typical rater's rates explain.
    r2: float
    raters: RaterFit | None

    def of(self, rows: Rows) -> Floats:
        """Give each row's two rates, of shape (n_rows, 2)."""
        codes = rows.columns.get(RATER, np.full(len(rows), -1))
        return np.column_stack([self.wrongly, self.rightly])[codes]


def explained(shared: Floats, rows: Rows) -> float:
    """Give the squared correlation of the answers with chances of sharing a class."""
    x, y = (v - np.average(v, weights=rows.weights) for v in (shared, rows.y))
    sizes = (rows.weights @ x**2) * (rows.weights @ y**2)
    return float(max(rows.weights @ (x * y), 0) ** 2 / (sizes + _TINY))


def fit_rates(shared: Floats, rows: Rows) -> Rates:
    """Regress the answers on the chance that each pair shares a class.

    That chance must owe nothing to the answer beside it. Each rater's line is shrunk
    towards the crowd's, and its ends are their rates.
    """
    centre, share = (np.average(v, weights=rows.weights) for v in (shared, rows.y))
    x, y = shared - centre, rows.y - share
    codes, gain, bias = np.full(len(rows), -1), np.ones(1), np.zeros(1)
    crowd = None
    if RATER in rows.columns:
        codes = rows.columns[RATER]
        crowd = fit_crowd(x, y, rows.weights, codes, leans=True)
        gain, bias = crowd.gain, crowd.bias + crowd.gain * crowd.lean
    x, y = gain[codes] * x, y - bias[codes]
    slope = rows.weights @ (x * y) / (rows.weights @ x**2 + _TINY)
    r2 = slope * (rows.weights @ (x * y)) / (rows.weights @ y**2 + _TINY)

    gaps = gain * max(slope, _LEAST_GAP)
    ends = share + bias + np.outer([-centre, 1 - centre], gaps)
    lapse = _LAPSES * np.clip(share, 0.01, 0.99)
    wrongly, rightly = ends.clip(lapse, 1 - _LAPSES + lapse)
    if not crowd:
        return Rates(wrongly, rightly, r2, None)
    usual = wrongly + centre * (rightly - wrongly)
    weight = (rightly - wrongly) ** 2 / (usual * (1 - usual))
    weight /= np.average(weight[codes], weights=rows.weights) + _TINY
    std = np.sqrt(crowd.gain_variance + gain**2 * crowd.unit_variance)
    report = RaterFit(*(column[:-1] for column in (gain, std, bias, weight)))
    return Rates(wrongly, rightly, r2, report)
