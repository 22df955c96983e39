"""Which answers each fit learns from, and which items it then scores."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv

from .._pairs import deal_items
from .._utils import Mask, Positions, check_count
from ._questions import Which

# With four, the fits for the learning curve and the final one make nine.
_N_FOLDS = 4
_SMALLER, _FEWEST_ANSWERS = (1 / 9, 1 / 3), 10


class Split(NamedTuple):
    """The rows to learn from, and the entries of the index that are `held` out.

    A pair across two folds has each item scored by the model that did not see it. So
    every answer is checked, and not just the few that lie within one fold.
    """

    train: Positions
    held: Mask


def split(
    asked: Which, cv: Any, rng: np.random.Generator, by_item: bool
) -> list[Split]:
    """Hold each item out once, or each answer if the features are only names."""
    index = asked.distinct if by_item else asked.answers[:, None] + 0 * asked.index
    if cv is None or isinstance(cv, Integral):
        n_folds = _N_FOLDS if cv is None else check_count(cv, "cv", 2)
        folds = deal_items(index, n_folds, rng)
        allowed = (np.arange(len(index)),) * n_folds
    else:
        everything = asked.taught(np.arange(len(index)))
        allowed, tests = zip(*check_cv(cv).split(*everything), strict=True)
        folds = _follow(tests, index, rng)
    # An item that is in most pairs is scored by the model that scores its rival.
    folds = np.where(folds == -1, folds.max(axis=1, keepdims=True), folds)
    splits = [
        Split(rows[~(folds[rows] == fold).any(axis=1)], folds == fold)
        for fold, rows in enumerate(allowed)
    ]
    splits = [one for one in splits if one.held.any()]
    if not splits or not all(len(one.train) for one in splits):
        raise ValueError(
            "There are too few items to hold some out and still have answers to learn "
            "from. Compare more items or, to rank only these, use leaderboard."
        )
    return splits


def _follow(tests: Any, index: Positions, rng: np.random.Generator) -> Positions:
    """Put each item in the fold of one of its test rows, and untested rows in -2."""
    rows = np.concatenate(tests)
    order = rng.permutation(len(rows))
    turns = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    by_item = np.full(index.max() + 1, -2)
    by_item[index[rows[order]]] = turns[order, None]
    return np.where(np.isin(np.arange(len(index)), rows)[:, None], by_item[index], -2)


def smaller_splits(
    asked: Which, n_answers: float, rng: np.random.Generator, by_item: bool
) -> list[list[Split]]:
    """Give two folds for each point of a learning curve below `n_answers`."""
    try:
        halves = split(asked, 2, rng, by_item)
    except ValueError:
        return []
    turns = rng.permutation(len(asked.answers))
    places = [
        np.unique(turns[asked.answers[train]], return_inverse=True)[1]
        for train, _ in halves
    ]
    return [
        [Split(t[p < size], held) for (t, held), p in zip(halves, places, strict=True)]
        for size in np.round(np.multiply(_SMALLER, n_answers))
        if size >= _FEWEST_ANSWERS
    ]
