"""Judging a model from pairs, without labels."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import r2_score

from ._inference import (
    accuracy_interval,
    check_held_out,
    check_scale,
    consensus_accuracy,
)
from ._pairs import Pairs, as_pairs, random_rows, recurring_items
from ._unwrap import final_input, given_and_implied, pair_classifier_in
from ._utils import Floats, announce, check_number

__all__ = ["AccuracyEstimate", "confidence_r2", "estimate_accuracy"]


class AccuracyEstimate(NamedTuple):
    """A share with its interval, as :func:`estimate_accuracy` and a report give.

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

    The estimate is the classifier's `score`, under its own `prior_`, on answers with
    the raters' scale and lean taken out. The interval allows for items that are shared
    between pairs, and for the error in an estimated prior or scale.

    For :class:`~skweak_pairs.BradleyTerryClassifier` it is instead the share of items
    that get the class that endless answers would give them, the top `prior_` share
    being positive. If the crowd is wrong, the accuracy against true labels is lower.
    The model needs a prior or labels, and the items must recur in several pairs, or its
    mistakes cannot be told from the raters'.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        The model to judge.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        Randomly drawn pairs that the model was not trained on, though it may have met
        their items. Any that are marked as suggested are left out.
    y : array-like of shape (n_pairs,)
        Their answers, of the kind that the classifier takes.
    confidence_level : float, default=0.95
        The chance that the interval covers the accuracy.

    Returns
    -------
    AccuracyEstimate
        With ``accuracy``, ``low`` and ``high``, each within [0, 1].

    Raises
    ------
    ValueError
        For winners of items that seldom recur, for `SameClassClassifier`, and for
        answers that cannot have come from Pcomp's sampling.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(1000, 2, 1))
    >>> c = np.diff(1 / (1 + np.exp(-6 * X[:, :, 0]))).ravel()
    >>> model = ConfidenceMatchingClassifier().fit(X[:500], c[:500])
    >>> round(estimate_accuracy(model, X[500:], c[500:]).accuracy, 1)
    0.9
    """
    check_number(confidence_level, "confidence_level", 0, 1, closed="neither")
    classifier = pair_classifier_in(estimator)
    if isinstance(X, Pairs) and X.suggested is not None:
        random = random_rows(X)
        X, y = X[random], classifier._answer_kind.read(X, y).y[random]
    pairs = as_pairs(final_input(estimator, X))
    scores = classifier._pair_scores(pairs)
    return accuracy_of(classifier, pairs, y, scores, confidence_level)


def accuracy_of(
    classifier: Any, pairs: Pairs, y: ArrayLike, scores: Floats, level: float
) -> AccuracyEstimate:
    """Estimate from random pairs and their items' held-out log-odds, (n_pairs, 2)."""
    if (kind := classifier._answer_kind).family == "classes":
        raise ValueError(
            f"The accuracy of a {type(classifier).__name__} cannot be read off its "
            "answers. Compare models by its score on pairs, or label a few items."
        )
    prior, prior_std = classifier.prior_, classifier._prior_std
    if kind.family == "winners":
        classifier._check_has_classes()
        index = recurring_items(pairs.items, pairs.index)
        index = np.unique(index, return_inverse=True)[1].reshape(index.shape)
        by_item = np.zeros(index.max() + 1)
        by_item[index] = scores
        rows, lean = classifier._tally(pairs, y, index, by_item), classifier._lean
        found = consensus_accuracy(by_item, rows, lean, (prior, prior_std), level)
    else:
        rows = classifier._judged_rows(pairs, y)
        announce(check_scale(kind, rows, prior))
        announce(check_held_out(kind, scores, rows, prior))
        stretched = replace(rows, y=rows.y + (rows.y - kind.tie) * classifier._gain_std)
        ways = (rows, prior), (rows, prior + prior_std), (stretched, prior)
        first, *others = (kind.accuracy(scores > 0, *way) for way in ways)
        found = accuracy_interval(first, others, pairs, level)
    return AccuracyEstimate(*found)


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
    return float(r2_score(*given_and_implied(estimator, X, y)))
