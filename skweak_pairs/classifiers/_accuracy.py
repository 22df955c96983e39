"""Accuracy estimated from pairs, without labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils import Floats


class Estimate(NamedTuple):
    """A statistic, each pair's first-order effect on it, and its map to accuracy."""

    statistic: float
    influence: Floats  # (n_pairs,), summing to zero
    to_accuracy: Callable[[float], float] = float

    @property
    def accuracy(self) -> float:
        """The estimate itself."""
        return self.to_accuracy(self.statistic)


def _mean(values: Floats, weights: Floats) -> Estimate:
    shares = weights / weights.sum()
    mean = float(shares @ values)
    return Estimate(mean, shares * (values - mean))


def from_differences(
    predicted: Floats, y: Floats, weights: Floats, prior: float
) -> Estimate:
    """Use the mean difference between items predicted positive and negative."""
    share, share_influence, _ = _mean(predicted.mean(axis=1), weights)
    step = predicted[:, 1] - predicted[:, 0]
    split = weights @ step**2
    gap = float(weights @ (y * step) / split) if split else 0.0
    gap_influence = weights * step * (y - gap * step) / (split or 1)
    imbalance, spread = 2 * prior - 1, 2 * share * (1 - share)
    return Estimate(
        1 - prior + imbalance * share + spread * gap,
        (imbalance + 2 * (1 - 2 * share) * gap) * share_influence
        + spread * gap_influence,
    )


def from_similarities(predicted: Floats, y: Floats, weights: Floats) -> Estimate:
    """Use the agreement of both items at once, which is blind to the classes' names."""
    agreement = (2 * y - 1) * np.prod(2 * predicted - 1, axis=1)
    return _mean(agreement, weights)._replace(
        to_accuracy=lambda squared: (1 + max(squared, 0) ** 0.5) / 2
    )


def from_order(predicted: Floats, y: Floats, weights: Floats, prior: float) -> Estimate:
    """Use Pcomp's unbiased risk under the 0-1 loss."""
    loser, winner = np.where(y[:, None] > 0, predicted, predicted[:, ::-1]).T
    missed = (1 - winner) - (1 - prior) * (1 - loser)
    false_alarms = loser - prior * winner
    return _mean(1 - missed - false_alarms, weights)
