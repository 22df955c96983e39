"""The worths of items: their scores, their ranks and their chances of winning."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtri

from .._answers import Winner
from .._inference import Ranking, check_held_out, read_tally
from .._pairs import Pairs, as_pairs, named_pairs, names_of, recurring_items
from .._unwrap import final_input, pair_classifier_in
from .._utils import Floats, Positions, announce, count_items, require, used_items, warn
from ..exceptions import WeakFitWarning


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
        In the order of ``X.items``, or of shape (n_pairs, 2) if `X` is an array.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier, Pairs
    >>> rng = np.random.default_rng(0)
    >>> traits = rng.normal(size=(50, 2))  # raters see both, and the model the first
    >>> pairs = Pairs(traits[:, :1], rng.integers(50, size=(1000, 2)))
    >>> y = np.sign(np.diff(traits[pairs.index].sum(2))[:, 0] + rng.logistic(size=1000))
    >>> score, std = item_scores(BradleyTerryClassifier().fit(pairs, y), pairs, y)
    >>> bool(np.corrcoef(score, traits.sum(1))[0, 1] > 0.95)
    True
    """
    pairs = as_pairs(X)
    ranking, index = _rank_with(estimator, pairs, y, sample_weight)
    errors, findings = ranking.errors()
    announce(findings)
    for values in (found := (ranking.worths, errors)):
        values[pairs.index] = values[index]
    return ItemScores(*(v if pairs is X else v[pairs.index] for v in found))


def leaderboard(
    X: Any,
    y: ArrayLike,
    *,
    estimator: Any = None,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Rank the compared items, with 95% intervals for their scores and ranks.

    The model is Bradley and Terry's (1952). A tie is half a win, the lean to one seat
    is taken out, and each of the pairs' raters counts as far as they agree with the
    others. An item with few answers is drawn towards the middle, or towards what the
    `estimator` expects of it. Needs pandas, which comes with the ``sheets`` extra.

    Items that no chain of pairs links cannot be compared, so each such group is ranked
    apart, with a warning. An item in no pair is not listed; :func:`item_scores` scores
    those too, on the classifier's scale.

    Parameters
    ----------
    X : Pairs, or array-like or DataFrame of shape (n_pairs, 2)
        The pairs, or the names of their two items. Also an array of shape (n_pairs, 2,
        ...), in which equal rows are one item.
    y : array-like of shape (n_pairs,)
        +1 where the second item won, -1 where the first did, 0 for a tie, or a margin.
    estimator : fitted BradleyTerryClassifier, or a Pipeline or search, optional
        A model of the items' features, which helps where they have few answers each.
    sample_weight : array-like of shape (n_pairs,), optional
        The number of answers that each row stands for.

    Returns
    -------
    pandas.DataFrame of n_items rows
        Best first within each ``group``, of which 0 is the largest. ``item`` is the
        name, the id or else the position. ``score``, from ``low`` to ``high``, has a
        mean of zero in each group, and the difference of two is the log-odds that a
        typical rater prefers the one item. ``rank`` counts from 1, and may be as good
        as ``rank_low`` or as bad as ``rank_high``. ``n_answers`` counts a ranking once.
        ``attrs["lean"]`` is the log-odds in favour of the second seat, or 0 if the
        answers cannot tell that from the items' worths.

    Examples
    --------
    >>> games = [["tea", "milk"], ["milk", "soda"], ["tea", "soda"]] * 2
    >>> wins = [30, 20, 45, 10, 10, 5]
    >>> table = leaderboard(games, [-1, -1, -1, 1, 1, 1], sample_weight=wins)
    >>> table[["item", "score", "rank", "n_answers"]].round(1)
       item  score  rank  n_answers
    0   tea    1.1     1         90
    1  milk   -0.1     2         70
    2  soda   -0.9     3         80
    """
    pd = require("pandas", "sheets", "A leaderboard")
    is_table = not isinstance(X, Pairs) and np.shape(X[:1])[1:] == (2,)
    pairs = named_pairs(X) if is_table else as_pairs(X)
    if estimator is None:
        rows = Winner().read(pairs, y, sample_weight)
        rows = replace(rows, index=recurring_items(pairs.items, pairs.index))
        ranking = Ranking(read_tally(rows, pairs), np.zeros(count_items(pairs.items)))
        announce(check_held_out(Winner(), ranking.worths[rows.index], rows, 0.5))
    else:
        ranking, _ = _rank_with(estimator, pairs, y, sample_weight)

    groups, n_answers = ranking.groups, ranking.n_answers.round(6)
    sizes, margin = np.bincount(groups), ndtri(0.975) * ranking.errors_in_group
    score = ranking.worths - (np.bincount(groups, ranking.worths) / sizes)[groups]
    columns = {"item": names_of(pairs), "score": score}
    columns |= {"low": score - margin, "high": score + margin}
    columns |= zip(("rank", "rank_low", "rank_high"), ranking.ranks(), strict=True)
    columns["n_answers"] = n_answers if (n_answers % 1).any() else n_answers.astype(int)
    columns["group"] = np.argsort(np.argsort(-sizes, kind="stable"))[groups]
    table = pd.DataFrame(columns)[sizes[groups] > 1]
    if (n_groups := np.count_nonzero(sizes > 1)) > 1:
        warn(
            f"No pair links these {n_groups} groups of items, so each is ranked apart: "
            "see the column 'group'. To compare them, add pairs between the groups.",
            WeakFitWarning,
        )
    table = table.sort_values(["group", "rank"], ignore_index=True)
    table.attrs["lean"] = float(ranking.lean)
    return table


def win_probability(estimator: Any, X: Any) -> Floats:
    """Give the chance that a typical rater picks the second item of each pair.

    It is calibrated on items that the fit had not seen, so it allows for what raters
    see and the features lack. The sigmoid of a gap in `decision_function` does not.
    Any lean to one seat is left out: swapping the items gives one minus the chance.
    For compared items, :func:`leaderboard` adds what their own answers say.

    Parameters
    ----------
    estimator : fitted BradleyTerryClassifier, or a Pipeline or search that ends in one
        The model. It needs no prior.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        The pairs.

    Returns
    -------
    ndarray of shape (n_pairs,)

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 2, 1))
    >>> winners = np.sign(X[:, 1, 0] - X[:, 0, 0] + rng.logistic(size=2000))
    >>> model = BradleyTerryClassifier().fit(X, winners)
    >>> win_probability(model, [[[0.0], [0.0]], [[0.0], [1.5]]]).round(1)
    array([0.5, 0.8])
    """
    classifier = _bradley_terry_in(estimator)
    pairs = as_pairs(final_input(estimator, X))
    items, index = used_items(pairs.items, pairs.index)
    scores = classifier._win_scores(classifier.decision_function(items))
    return expit(np.diff(scores[index])[:, 0])


def _bradley_terry_in(estimator: Any) -> Any:
    """Give the fitted model of winners that `estimator` is or ends in."""
    classifier = pair_classifier_in(estimator)
    if classifier._answer_kind.family != "winners":
        raise TypeError(
            "This needs a BradleyTerryClassifier, whose items have a worth of their "
            f"own. To rank by a {type(classifier).__name__}, use its decision_function."
        )
    return classifier


def _rank_with(
    estimator: Any, pairs: Pairs, y: ArrayLike, weights: Any
) -> tuple[Ranking, Positions]:
    """Rank the items beside a model, and give the index with copies as one item."""
    classifier = _bradley_terry_in(estimator)
    # Pairwise would drop the items of no pair, so each is paired with itself.
    every = np.arange(count_items(pairs.items))
    selves = Pairs(pairs.items, np.column_stack([every, every]))
    scores = classifier._pair_scores(final_input(estimator, selves), None)[:, 0]
    index = recurring_items(pairs.items, pairs.index)
    rows = classifier._tally(pairs, y, index, scores, weights)
    variance = classifier._residual_variance + classifier._residual_excess
    expected = classifier._as_perceived(scores)
    return Ranking(rows, expected, variance, classifier._lean), index
