"""Estimating the class prior, and settling which class is positive."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from .._answers import Rows
from .._utils import Floats, check_choice, check_prior, warn
from ..exceptions import PriorWarning

_WIDE = 0.1
POOR_R2 = 0.3
_CLEARLY = 3  # standard errors
_NEAR_BALANCE = 0.05


def given_prior(prior: object) -> float | None:
    """Check the `prior` parameter, giving None for "auto"."""
    return None if isinstance(prior, str) and prior == "auto" else check_prior(prior)


def mean_posterior(scores: Floats, rows: Rows) -> float:
    """Average the posteriors of both items of each pair, staying off 0 and 1."""
    mean = np.average(expit(scores).mean(axis=1), weights=rows.weights)
    return float(np.clip(mean, 1e-6, 1 - 1e-6))


def prior_from_differences(scores: Floats, rows: Rows, r2: float) -> tuple[float, ...]:
    """Read the prior off a matched model, with the range of those that fit as well."""
    value = mean_posterior(scores, rows)
    # Shifting every posterior changes no difference, until one leaves [0, 1].
    low, high = value - expit(scores.min()), value + expit(-scores.max())
    low, high = max(float(low), 0.0), min(float(high), 1.0)
    if high - low > _WIDE:
        cause = (
            f"any prior from {low:.2g} to {high:.2g} fits equally well (sampling "
            "error aside), as the model is not near certain of items on both sides"
        )
    elif r2 < POOR_R2:
        cause = f"the model explains little of the confidences (R2 {r2:.2f})"
    else:
        return value, low, high
    warn(
        f"These pairs cannot identify the prior: {cause}. The estimate, {value:.2g}, "
        "may be far off. Pass the share of positive items as prior.",
        PriorWarning,
    )
    return value, low, high


def share_from_similarities(rows: Rows, match: Callable[[], tuple]) -> float:
    """Give the larger class's prior, from the mean similarity if that is clear.

    If not, read it off the model that `match` fits. Near balance that is far more
    precise, as the mean moves only with the square of the imbalance. But it is only as
    good as the model.
    """
    mean = np.average(rows.y, weights=rows.weights)
    if mean > 1 - 1e-6:
        raise ValueError(
            "Cannot identify the prior: every pair is said to share a class. Add "
            "pairs drawn at random, or pass prior."
        )
    if mean - 0.5 > _CLEARLY * _standard_error(rows.y, rows.weights):
        return float(1 + np.sqrt(2 * mean - 1)) / 2
    scores, rows, r2 = match()
    imbalance = abs(mean_posterior(scores, rows) - 0.5)
    error = _standard_error(expit(scores).mean(axis=1), rows.weights)
    cause = "the mean similarity is not clearly above 0.5"
    if r2 < POOR_R2 or imbalance < max(_CLEARLY * error, _NEAR_BALANCE):
        raise ValueError(
            f"Cannot identify the prior: {cause}, so the classes are too balanced for "
            "this risk. Use ConfidenceMatchingClassifier(signal='similarity'), or pass "
            "prior."
        )
    warn(
        f"The classes are nearly too balanced for this risk: {cause}, so the larger "
        f"class's prior, {0.5 + imbalance:.2f}, was read off a model instead. Pass "
        "prior, or use ConfidenceMatchingClassifier(signal='similarity').",
        PriorWarning,
    )
    return 0.5 + imbalance


def _standard_error(values: Floats, weights: Floats) -> float:
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights) / len(values)))


def check_positive_class(positive_class: str | None) -> None:
    """Check the `positive_class` parameter."""
    check_choice(positive_class, "positive_class", [None, "majority", "minority"])


def positives_are_majority(prior: float | None, positive_class: str | None) -> bool:
    """Settle what similarities cannot, warning if it has to be guessed."""
    if prior is not None and prior != 0.5:
        return prior > 0.5
    if positive_class is None:
        warn(
            "Similarities cannot say which class is positive, so the majority was "
            "taken. Set positive_class or a prior other than 0.5, or call orient with "
            "a few labelled items.",
            PriorWarning,
        )
    return positive_class != "minority"
