"""Judging a model from pairs, without labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import expit
from sklearn.metrics import r2_score

from ._pairs import Pairs, identify
from ._utils import Floats, Positions, check_number, final_input
from .classifiers._diagnostics import check_scale
from .classifiers._pair_classifier import pair_classifier_in
from .objectives._matching import implied_confidences

__all__ = ["AccuracyEstimate", "confidence_r2", "estimate_accuracy"]


class AccuracyEstimate(NamedTuple):
    """What :func:`estimate_accuracy` gives.

    Attributes
    ----------
    accuracy : float
        The estimate.
    low, high : float
        The ends of its confidence interval.

    Examples
    --------
    >>> accuracy, low, high = AccuracyEstimate(0.9, 0.88, 0.92)
    """

    accuracy: float
    low: float
    high: float


def estimate_accuracy(
    estimator: Any, X: Any, y: ArrayLike, *, confidence_level: float = 0.95
) -> AccuracyEstimate:
    """Estimate the accuracy on single items from pairs, with a confidence interval.

    The estimate is the classifier's `score`. It assumes calibrated confidences, and
    warns if they do not look so. The interval allows for items that are shared between
    pairs, but not for an error in the classifier's `prior_`.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        The model to judge.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        Randomly drawn pairs of items that the model was not trained on.
    y : array-like of shape (n_pairs,)
        Their confidences, of the kind that the classifier takes.
    confidence_level : float, default=0.95
        The chance that the interval covers the accuracy.

    Returns
    -------
    AccuracyEstimate
        With ``accuracy``, ``low`` and ``high``, each within [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(1000, 2, 1))
    >>> c = np.diff(1 / (1 + np.exp(-6 * X[:, :, 0]))).ravel()
    >>> model = ConfidenceMatchingClassifier().fit(X[:500], c[:500])
    >>> estimate = estimate_accuracy(model, X[500:], c[500:])
    >>> round(estimate.accuracy, 1), estimate.low < estimate.accuracy < estimate.high
    (0.9, True)
    """
    check_number(confidence_level, "confidence_level", 0, 1, closed="neither")
    classifier, given = pair_classifier_in(estimator), final_input(estimator, X)
    pairs, y, weights = classifier._check_input(given, y, None)
    check_scale(y, weights, classifier._supervision)
    estimate = classifier._estimate(pairs, y, weights)

    index = (
        given.index if isinstance(given, Pairs) else identify(pairs.items, pairs.index)
    )
    margin = np.inf
    if len(pairs) > 1:
        quantile = stats.t.ppf((1 + confidence_level) / 2, len(pairs) - 1)
        margin = quantile * np.sqrt(_variance(estimate.influence, index))
    values = (estimate.statistic + side * margin for side in (-1, 1))
    return AccuracyEstimate(
        *(
            float(np.clip(estimate.to_accuracy(value), 0, 1))
            for value in (estimate.statistic, *values)
        )
    )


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


def confidence_r2(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Give the R2 of the confidences that a model implies against the given ones.

    Unlike the estimated accuracy it does not contain the prior, and it rewards good
    probabilities. Pass it as ``scoring=confidence_r2``. If the winner is always stored
    in the same column, the differences vary less and R2 is lower.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        The model to judge.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        The pairs.
    y : array-like of shape (n_pairs,) or (n_pairs, 2)
        Their confidences. For ``signal="both"``, the two R2 are averaged.

    Returns
    -------
    float
        1 is a perfect match, and 0 no better than a constant.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> c = np.diff(1 / (1 + np.exp(-6 * X[:, :, 0]))).ravel()
    >>> round(confidence_r2(ConfidenceMatchingClassifier().fit(X, c), X, c), 2)
    1.0
    """
    return float(r2_score(*_given_and_implied(estimator, X, y)))


def _given_and_implied(estimator: Any, X: Any, y: ArrayLike) -> tuple[Floats, Floats]:
    classifier = pair_classifier_in(estimator)
    if classifier._supervision == "order":
        raise ValueError(
            "PcompClassifier learns from order alone, so there are no confidences to "
            "compare. Use its score, or estimate_accuracy."
        )
    pairs, given, _ = classifier._check_input(final_input(estimator, X), y, None)
    first, second = expit(classifier._pair_scores(pairs)).T
    implied = implied_confidences(first, second, classifier._signal)
    return given, np.column_stack(implied).reshape(given.shape)
