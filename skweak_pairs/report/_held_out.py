"""Holding items out: the folds, a fit without each, and their scores on one scale."""

import warnings
from contextlib import suppress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.preprocessing import maxabs_scale, scale

from .._pairs import deal_items
from .._unwrap import final_input, final_step
from .._utils import Floats, Mask, Positions, check_count, count_items, used_items
from ._questions import Which, standardise

# With four, the fits for the learning curve and the final one make nine.
_N_FOLDS, _CURVE_SHARES, _FEWEST_ANSWERS = 4, (1 / 9, 1 / 3), 10
# A linear model of more is slow, and learns no more from them.
_BASELINE_ROWS, _BASELINE_WIDTH = 50_000, 4096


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
        everything = asked.subset(np.arange(len(index)))
        allowed, tests = zip(*check_cv(cv).split(*everything), strict=True)
        folds = _follow(tests, index, rng)
    # An item that is in most pairs is scored by the model that scores its rival.
    folds = np.where(folds == -1, folds.max(axis=1, keepdims=True), folds)
    splits = [
        Split(rows[~(folds[rows] == fold).any(axis=1)], folds == fold)
        for fold, rows in enumerate(allowed)
        if fold in folds
    ]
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
        for size in np.round(np.multiply(_CURVE_SHARES, n_answers))
        if size >= _FEWEST_ANSWERS
    ]


class Fold(NamedTuple):
    """One fit's scores of its held entries and of the probe, and the baseline's."""

    scores: Floats
    probe: Floats
    classes: Any
    baseline: Any


def fit_fold(
    estimator: Any, asked: Which, split: Split, probe: Positions, is_main: bool
) -> Fold | None:
    """Only a fit for the learning curve may fail, as its answers can be very few."""
    (train, held), baseline = split, np.nan
    items, places = used_items(asked.pairs.items, np.append(probe, asked.index[held]))
    with warnings.catch_warnings(action="ignore"):  # the final fit has given them
        try:
            model = clone(estimator).fit(*asked.subset(train))
            scores, classifier = model.decision_function(items), final_step(model)
        except ValueError as error:
            if not is_main:
                return None
            error.add_note(
                f"evaluate held some items out, which left {len(train):,} of the "
                f"{len(held):,} rows to fit. If those are too few, raise cv."
            )
            raise
        if asked.name != "which":
            scores = classifier._to_probabilities(scores)
        with suppress(ValueError):  # all its answers may be the same
            baseline = _baseline(asked, model, split, probe) if is_main else np.nan
    of_probe, of_held = np.split(scores[places], [len(probe)])
    return Fold(of_held, of_probe, classifier.classes_, baseline)


def _baseline(asked: Which, model: Any, split: Split, probe: Positions) -> Any:
    train = split.train[asked.said[split.train] != 0]
    train, classifier = train[:: 1 + len(train) // _BASELINE_ROWS], final_step(model)
    wanted = np.r_[asked.index[train].ravel(), asked.index[split.held], probe]
    items, places = used_items(asked.pairs.items, wanted)
    features = final_input(model, items)
    if not sparse.issparse(features) and classifier.n_features_in_ > _BASELINE_WIDTH:
        return np.nan
    # Make an item about as long as an encoder's, which the usual penalty suits.
    if not sparse.issparse(features := classifier._quantities(features)):
        features = scale(features) / features.shape[1] ** 0.5
    elif abs(features).max() > 1:
        features = maxabs_scale(features)
    index = np.zeros(count_items(asked.pairs.items), np.intp)
    index[wanted] = places
    return asked.baseline(features, index[asked.index], train, split.held, index[probe])


def assemble(asked: Which, splits: list[Split], folds: list[Fold]) -> tuple[Any, Mask]:
    """Give the scores of each row's items, and mark the rows that have them all."""
    if asked.name == "which":
        centre, spread = np.mean([(f.probe.mean(), f.probe.std()) for f in folds], 0)
        parts = [centre + spread * standardise(f.scores, f.probe) for f in folds]
    else:
        widest = max((fold.probe for fold in folds), key=np.shape)
        parts = [np.log(f.scores @ _renaming(asked, f, widest) + 1e-12) for f in folds]
    scores = np.zeros(asked.index.shape + parts[0].shape[1:])
    for (_, held), part in zip(splits, parts, strict=True):
        scores[held] = part
    if asked.name == "same" and asked.classifier._answer_kind.family != "classes":
        scores = scores[..., 1] - scores[..., 0]
    return scores, np.any([held for _, held in splits], axis=0).all(axis=1)


def _renaming(asked: Which, fold: Fold, widest: Floats) -> Any:
    """Map a fit's classes to common ones: it may have fewer, or number them apart."""
    if asked.name == "labels":
        return fold.classes[:, None] == asked.classifier.classes_
    places = linear_sum_assignment(fold.probe.T @ widest, maximize=True)[1]
    return np.eye(widest.shape[1])[places]
