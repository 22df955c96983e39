"""The accuracy that pairs give, with a confidence interval."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from .._answers import Estimate
from .._pairs import Pairs, Rows, distinct_index, number_judgements
from .._utils import Floats
from .answer_model import Fitted
from .consensus import Consensus

_ENOUGH_RECURRING, _ENOUGH_LINKS = 20, 200
# How far off a prior may be for a model that explains nothing, however many the pairs.
_MISFIT = 0.1


def prior_std(fitted: Fitted, labels: Rows | None) -> float:
    """Give the error of an estimated prior: by its sample, and by its open range."""
    prior, scores = fitted.prior, fitted.fit.population[0]
    n_items = np.count_nonzero(fitted.model.given.item_weights)
    posteriors = expit(fitted.link(scores))
    variance = posteriors.var() / n_items
    if labels and prior.low == prior.high:
        variance += np.mean(posteriors * (1 - posteriors)) / len(labels)
    else:
        # The less a model explains, the less the shape of its link says of the prior.
        missed = np.clip(1 - fitted.fit.r2, 0, 1)
        variance += missed**2 * (2 / len(fitted.model.given) + (_MISFIT * missed) ** 2)
    ends = np.subtract([prior.low, prior.high], prior.value)
    return float(np.sqrt(variance + np.mean(ends**2)))


def accuracy_interval(
    estimate: Estimate, others: list[Estimate], pairs: Pairs, level: float
) -> list[float]:
    """Give the accuracy and the two ends of its interval, each within [0, 1].

    In each of the `others`, something that the fit estimated is one deviation off.
    """
    margin, index, answers = np.inf, distinct_index(pairs), np.arange(len(pairs))
    if pairs.judgements is not None:
        answers = number_judgements(pairs.judgements, pairs.raters)
    if answers.max():
        variance = sum((other.statistic - estimate.statistic) ** 2 for other in others)
        quantile = stats.t.ppf((1 + level) / 2, answers.max())
        margin = quantile * np.sqrt(variance + estimate.variance(index, answers))
    values = (estimate.statistic + step for step in (0, -margin, margin))
    return [float(np.clip(estimate.to_accuracy(value), 0, 1)) for value in values]


def consensus_accuracy(
    scores: Floats, rows: Rows, lean: float, prior: tuple[float, float], level: float
) -> list[float]:
    """Give the agreement of log-odds with the winners' consensus, and its interval.

    That allows for the sample of items, and by the delta method for the error in how
    large the residuals are beside the scores. `prior` comes with its deviation.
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

    def agreement(means: Floats, deviations: Any, share: float = prior[0]) -> Floats:
        """Give each item's part, with its pull on the boundary."""
        reach = np.abs(means).max() + 10 * np.max(deviations)
        boundary = brentq(
            lambda t: ndtr((means - t) / deviations).mean() - share, -reach, reach
        )
        z = (means - boundary) / deviations
        near = np.exp((np.min(z**2) - z**2) / 2) / deviations
        return ndtr(signs * z) - np.average(signs, weights=near) * (ndtr(z) - share)

    own = found.worths[used], found.item_variances[used] ** 0.5
    accuracy = (parts := agreement(*own)).mean()
    error = np.hypot(found.scale_std, found.scale * found.log_variance_std / 2)
    low, high = (
        agreement((found.scale + step) * standard[used], found.variance**0.5).mean()
        for step in (-error, error)
    )
    # The agreement peaks near the model's own share, so it has no slope to go by.
    shares = np.clip(prior[0] + np.array([-2, 2]) * prior[1], 1e-3, 1 - 1e-3)
    by_prior = max((agreement(*own, s).mean() - accuracy) ** 2 for s in shares) / 4
    variance = parts.var() / len(parts) + (high - low) ** 2 / 4 + by_prior
    margin = ndtri((1 + level) / 2) * np.sqrt(variance)
    return [float(np.clip(accuracy + step, 0, 1)) for step in (0, -margin, margin)]
