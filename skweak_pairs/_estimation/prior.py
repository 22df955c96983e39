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
# No item is paired with itself, so a small pool falls a little short of one half.
_FEW_ITEMS_GAP = 0.03


def given_prior(prior: object) -> float | None:
    """Check the `prior` parameter, giving None for "auto"."""
    return None if isinstance(prior, str) and prior == "auto" else check_prior(prior)


def mean_posterior(scores: Floats, weights: Floats) -> float:
    """Average the posteriors of the items of each row, staying off 0 and 1."""
    mean = np.average(expit(scores).mean(axis=1), weights=weights)
    return float(np.clip(mean, 1e-6, 1 - 1e-6))


def prior_from_differences(scores: Floats, weights: Floats) -> tuple[float, ...]:
    """Read the prior off a matched model, with the range of those that fit as well."""
    value = mean_posterior(scores, weights)
    # Shifting every posterior changes no difference, until one leaves [0, 1].
    low, high = value - expit(scores.min()), value + expit(-scores.max())
    return value, max(float(low), 0.0), min(float(high), 1.0)


def why_unsettled(low: float, high: float, r2: float) -> str | None:
    """Say why differences leave the prior open, if they do."""
    if high - low > _WIDE:
        return (
            f"any prior from {low:.2g} to {high:.2g} fits equally well (sampling "
            "error aside), as the model is not near certain of items on both sides"
        )
    if r2 < POOR_R2:
        return f"the model explains little of the confidences (R2 {r2:.2f})"
    return None


def check_settled(value: float, low: float, high: float, r2: float) -> None:
    """Warn if differences leave the prior open."""
    if cause := why_unsettled(low, high, r2):
        warn(
            f"These pairs cannot identify the prior: {cause}. The estimate, "
            f"{value:.2g}, may be far off. Pass the share of positive items as prior, "
            "or label a few items of each class.",
            PriorWarning,
        )


def why_more_classes(similarities: Rows) -> str | None:
    """Point to more classes if clearly under half of the random pairs are "same"."""
    y, weights = similarities.y, similarities.weights
    mean = np.average(y, weights=weights)
    if 0.5 - mean < max(_CLEARLY * _standard_error(y, weights), _FEW_ITEMS_GAP):
        return None
    return (
        f"Only {mean:.0%} of the answers say 'same', and random pairs from two classes "
        "give at least 50%. If there are more than two classes, use "
        "SameClassClassifier with n_classes above 2. If not, check that 1 means 'same'."
    )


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
    scores, weights, r2 = match()
    imbalance = abs(mean_posterior(scores, weights) - 0.5)
    error = _standard_error(expit(scores).mean(axis=1), weights)
    cause = "the mean similarity is not clearly above 0.5"
    if r2 < POOR_R2 or imbalance < max(_CLEARLY * error, _NEAR_BALANCE):
        if too_few := why_more_classes(rows):
            raise ValueError(f"Cannot identify the prior. {too_few}")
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


def stated_majority(prior: float | None, positive_class: str | None) -> bool | None:
    """Say if the parameters make the positives the majority, or None if silent."""
    if prior is not None and prior != 0.5:
        return prior > 0.5
    return None if positive_class is None else positive_class == "majority"
