"""Telling a lean to one seat from pairs that were stored in an order of worth."""

import numpy as np

from .._answers import Estimate
from .._pairs import Rows
from .._utils import Floats
from .findings import CLEARLY
from .fitting import ENOUGH_ROWS


def apparent_lean(rows: Rows) -> float:
    """Give the mean answer if it is clearly off zero, and some answers go each way."""
    rows = rows.sample(ENOUGH_ROWS)
    mean = Estimate.mean(rows.y, rows.weights)
    is_clear = (
        rows.y.min() < 0 < rows.y.max()
        and mean.statistic**2 > CLEARLY**2 * (mean.influence @ mean.influence)
        and mean.statistic**2 > CLEARLY**2 * mean.variance(rows.index)
    )
    return mean.statistic if is_clear else 0.0


def proven_lean(expected: Floats, y: Floats, weights: Floats) -> float:
    """Give the intercept of answers on held-out gaps, unless sorting could cause it.

    Sorting pairs by worth shifts the part that a model sees and the part that it
    misses, each in proportion to its variance (Altonji, Elder and Taber, 2005).
    """
    seen, by_seen, _ = Estimate.mean(expected, weights)
    (spread, shared), (_, total) = np.cov(expected, y, aweights=weights, ddof=0)
    if shared**2 <= 1e-12 * spread * total or spread < 1e-12:
        return 0.0
    lean = np.average(y, weights=weights) - shared / spread * seen
    at_most = np.sign(lean * shared) * seen + 2 * np.sqrt(by_seen @ by_seen)
    by_sorting = at_most * (total - shared**2 / spread) / abs(shared)
    return float(lean) if by_sorting < abs(lean) / 2 else 0.0
