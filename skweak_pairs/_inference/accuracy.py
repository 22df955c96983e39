"""The accuracy that pairs give, with a confidence interval."""

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from .._answers import Estimate
from .._pairs import Rows
from .._utils import Floats, Positions
from .consensus import Consensus

_ENOUGH_RECURRING, _ENOUGH_LINKS = 20, 200


def accuracy_interval(
    estimate: Estimate, index: Positions, level: float
) -> list[float]:
    """Give the accuracy and the two ends of its interval, each within [0, 1]."""
    margin = np.inf
    if len(index) > 1:
        quantile = stats.t.ppf((1 + level) / 2, len(index) - 1)
        margin = quantile * np.sqrt(estimate.variance(index))
    values = (estimate.statistic + step for step in (0, -margin, margin))
    return [float(np.clip(estimate.to_accuracy(value), 0, 1)) for value in values]


def consensus_accuracy(
    scores: Floats, rows: Rows, lean: float, prior: float, level: float
) -> list[float]:
    """Give the agreement of log-odds with the winners' consensus, and its interval.

    That allows for the sample of items, and by the delta method for the error in how
    large the residuals are beside the scores.
    """
    consensus = Consensus(rows, len(scores), lean)
    n_answers, used = consensus.n_answers, consensus.n_answers > 0
    n_recurring, n_links = np.sum(n_answers > 1), n_answers @ (n_answers - 1) / 2
    if n_recurring < _ENOUGH_RECURRING or n_links < _ENOUGH_LINKS:
        raise ValueError(
            "Cannot estimate the accuracy from these winners: too few items recur "
            f"({n_recurring} of {used.sum()} are in several comparisons), so the "
            "model's mistakes cannot be told from the raters'. Have 50 or more "
            "held-out items compared about ten times each, or label some. score needs "
            "neither, and gives the share of answers ordered rightly."
        )
    standard = (scores - scores[used].mean()) / (scores[used].std() or 1)
    found, signs = consensus.fit(standard), np.where(scores[used] > 0, 1, -1)

    def agreement(means: Floats, deviations: Floats | float) -> float:
        reach = np.abs(means).max() + 10 * np.max(deviations)
        boundary = brentq(
            lambda t: ndtr((means - t) / deviations).mean() - prior, -reach, reach
        )
        return float(ndtr(signs * (means - boundary) / deviations).mean())

    accuracy = agreement(found.worths[used], found.item_variances[used] ** 0.5)
    error = np.hypot(found.scale_std, found.scale * found.log_variance_std / 2)
    low, high = (
        agreement((found.scale + step) * standard[used], found.variance**0.5)
        for step in (-error, error)
    )
    variance = accuracy * (1 - accuracy) / used.sum() + (high - low) ** 2 / 4
    margin = ndtri((1 + level) / 2) * np.sqrt(variance)
    return [float(np.clip(accuracy + step, 0, 1)) for step in (0, -margin, margin)]
