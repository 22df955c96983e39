"""A confidence interval for the accuracy that pairs give."""

import numpy as np
from scipy import stats

from .._answers import Estimate
from .._utils import Floats, Positions


def accuracy_interval(
    estimate: Estimate, index: Positions, level: float
) -> list[float]:
    """Give the accuracy and the two ends of its interval, each within [0, 1]."""
    margin = np.inf
    if len(index) > 1:
        quantile = stats.t.ppf((1 + level) / 2, len(index) - 1)
        margin = quantile * np.sqrt(_variance(estimate.influence, index))
    values = (estimate.statistic + step for step in (0, -margin, margin))
    return [float(np.clip(estimate.to_accuracy(value), 0, 1)) for value in values]


def _variance(influence: Floats, index: Positions) -> float:
    """Sum the products of the influences of every two pairs that share an item."""
    first, second = np.sort(index, axis=1).T
    distinct = first != second
    by_item = np.bincount(first, influence, minlength=second.max() + 1)
    by_item += np.bincount(second, influence * distinct)
    # Pairs of the same two items were counted through both.
    _, same_items = np.unique(first * len(by_item) + second, return_inverse=True)
    by_pair = np.bincount(same_items, influence * distinct)
    shared = float(by_item @ by_item - by_pair @ by_pair)
    return max(shared, float(influence @ influence))
