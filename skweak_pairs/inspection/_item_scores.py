"""Ranking the compared items."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inference import Ranking
from .._pairs import Pairs, as_pairs, recurring_items
from .._unwrap import final_input, pair_classifier_in
from .._utils import Positions, announce, count_items


class ItemScores(NamedTuple):
    """What :func:`item_scores` gives.

    Attributes
    ----------
    score : ndarray of shape (n_items,)
        Each item's worth, above zero for the positive class. A difference of two is
        the log-odds that a typical rater prefers the one item to the other.
    std : ndarray of shape (n_items,)
        Its standard error: ``score - 1.96 * std`` to ``score + 1.96 * std`` is a 95%
        interval, relative to the mean of the items.

    Examples
    --------
    >>> score, std = ItemScores([0.5, -1.2], [0.3, 0.4])
    """

    score: NDArray[np.floating]
    std: NDArray[np.floating]


def item_scores(
    estimator: Any, X: Any, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> ItemScores:
    """Rank the compared items, from their features and their own answers.

    An item starts at the worth that its features suggest, and moves as far as its own
    wins and losses warrant. An item in no pair keeps the first, with a wide error.
    Raters whom the fit met keep their gain and bias; others are judged on these
    answers. The pairs may be those that the model was trained on, or new ones.

    Where a few items have many votes on each pair, or the pairs form a ladder, the
    answers alone decide. If no pair links some groups of items, every error is wide.

    Parameters
    ----------
    estimator : fitted BradleyTerryClassifier, or a Pipeline or search that ends in one
        The model of the features.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        The pairs. In an array, equal rows are one item.
    y : array-like of shape (n_pairs,)
        Their winners, ties or margins.
    sample_weight : array-like of shape (n_pairs,), optional
        The number of answers that each row stands for, as in `fit`.

    Returns
    -------
    ItemScores
        With ``score`` and ``std``, each in the order of ``X.items``, or of shape
        (n_pairs, 2) if `X` is an array.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier, Pairs
    >>> rng = np.random.default_rng(0)
    >>> features = rng.normal(size=(50, 1))
    >>> worth = 2 * features[:, 0] + rng.normal(size=50)  # not all in the features
    >>> index = rng.integers(50, size=(1000, 2))
    >>> winners = np.sign(np.diff(worth[index])[:, 0] + rng.logistic(size=1000))
    >>> pairs = Pairs(features, index)
    >>> model = BradleyTerryClassifier(prior=0.5).fit(pairs, winners)
    >>> score, std = item_scores(model, pairs, winners)
    >>> bool(np.corrcoef(score, worth)[0, 1] > 0.95), std.shape
    (True, (50,))
    """
    pairs = as_pairs(X)
    ranking, index = rank_with(estimator, pairs, y, sample_weight)
    errors, findings = ranking.errors()
    announce(findings)
    for values in (found := (ranking.worths, errors)):
        values[pairs.index] = values[index]
    return ItemScores(*(v if pairs is X else v[pairs.index] for v in found))


def bradley_terry_in(estimator: Any) -> Any:
    """Give the fitted model of winners that `estimator` is or ends in."""
    classifier = pair_classifier_in(estimator)
    if classifier._answer_kind.family != "winners":
        raise TypeError(
            "This needs a BradleyTerryClassifier, whose items have a worth of their "
            f"own. To rank by a {type(classifier).__name__}, use its decision_function."
        )
    return classifier


def rank_with(
    estimator: Any, pairs: Pairs, y: ArrayLike, weights: Any
) -> tuple[Ranking, Positions]:
    """Rank the items beside a model, and give the index with copies as one item."""
    classifier = bradley_terry_in(estimator)
    # Pairwise would drop the items of no pair, so each is paired with itself.
    selves = Pairs(
        pairs.items, np.arange(count_items(pairs.items)).repeat(2).reshape(-1, 2)
    )
    scores = classifier._pair_scores(final_input(estimator, selves), None)[:, 0]
    index = recurring_items(pairs.items, pairs.index)
    rows = classifier._tally(pairs, y, index, scores, weights)
    variance = classifier._residual_variance + classifier._residual_excess
    expected = classifier._as_perceived(scores)
    return Ranking(rows, expected, variance, classifier._lean), index
