"""A table of the compared items, best first."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .._answers import Winner
from .._inference import Ranking, check_held_out, read_tally
from .._pairs import Pairs, as_pairs, named_pairs, names_of, recurring_items
from .._utils import announce, count_items, require, warn
from ..exceptions import WeakFitWarning
from ._item_scores import rank_with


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
    apart, with a warning. An item in no pair is not listed.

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

    See Also
    --------
    item_scores : Scores for all the items, compared or not, on the classifier's scale.

    Examples
    --------
    >>> from skweak_pairs.inspection import leaderboard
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
        ranking, _ = rank_with(estimator, pairs, y, sample_weight)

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
