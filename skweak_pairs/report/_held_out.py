"""Fitting without each fold, and putting the folds' scores on one scale."""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.preprocessing import maxabs_scale, scale

from .._unwrap import final_input, final_step
from .._utils import Floats, Mask, Positions, count_items, used_items
from ._questions import Which, like
from ._splits import Split

# A linear model of more is slow, and learns no more from them.
_BASELINE_ROWS, _BASELINE_WIDTH = 50_000, 4096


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
    train, held = split
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit on all the answers has had its say
        try:
            model = clone(estimator).fit(*asked.taught(train))
            wanted = np.append(probe, asked.index[held])
            items, places = used_items(asked.pairs.items, wanted)
            scores = _scores(asked, model, items)[places]
        except ValueError as error:
            error.add_note(
                f"evaluate held some items out, which left {len(train):,} of the "
                f"{len(held):,} rows to fit. If those are too few, raise cv."
            )
            if is_main:
                raise
            return None
        baseline = np.nan
        with suppress(ValueError):  # all its answers may be the same
            baseline = _baseline(asked, model, split, probe) if is_main else np.nan
    classes = final_step(model).classes_
    return Fold(scores[len(probe) :], scores[: len(probe)], classes, baseline)


def _scores(asked: Which, model: Any, items: Any) -> Floats:
    """Give scores if the answers are an order, and else chances of the classes."""
    scores = model.decision_function(items)
    is_order = asked.name == "which"
    return scores if is_order else final_step(model)._to_probabilities(scores)


def _baseline(asked: Which, model: Any, split: Split, probe: Positions) -> Any:
    train = split.train[asked.said[split.train] != 0]
    train, classifier = train[:: 1 + len(train) // _BASELINE_ROWS], final_step(model)
    wanted = np.concatenate(
        [asked.index[train].ravel(), asked.index[split.held], probe]
    )
    items, places = used_items(asked.pairs.items, wanted)
    features = final_input(model, items)
    if not sparse.issparse(features) and classifier.n_features_in_ > _BASELINE_WIDTH:
        return np.nan
    index = np.zeros(count_items(asked.pairs.items), np.intp)
    index[wanted], features = places, _in_one_unit(classifier._quantities(features))
    return asked.baseline(features, index[asked.index], train, split.held, index[probe])


def _in_one_unit(features: Any) -> Any:
    """Make an item about as long as an encoder's, which the usual penalty suits."""
    if sparse.issparse(features):
        return maxabs_scale(features) if abs(features).max() > 1 else features
    return scale(features) / features.shape[1] ** 0.5


def assemble(asked: Which, splits: list[Split], folds: list[Fold]) -> tuple[Any, Mask]:
    """Give the scores of each row's items, and mark the rows that have them all."""
    if asked.name == "which":
        centre, spread = np.mean([(f.probe.mean(), f.probe.std()) for f in folds], 0)
        parts = [centre + spread * like(fold.scores, fold.probe) for fold in folds]
    else:
        parts = [np.log(chances + 1e-12) for chances in _named_alike(asked, folds)]
    scores = np.zeros(asked.index.shape + parts[0].shape[1:])
    for (_, held), part in zip(splits, parts, strict=True):
        scores[held] = part
    if asked.name == "same" and asked.classifier._answer_kind.family != "classes":
        scores = scores[..., 1] - scores[..., 0]
    return scores, np.any([held for _, held in splits], axis=0).all(axis=1)


def _named_alike(asked: Which, folds: list[Fold]) -> Any:
    """Each model has numbered its classes as it likes, and may have fewer of them."""
    widest = max((fold.probe for fold in folds), key=np.shape)
    for scores, probe, classes, _ in folds:
        if asked.name == "labels":
            yield scores @ (classes[:, None] == asked.classifier.classes_)
        else:
            places = linear_sum_assignment(probe.T @ widest, maximize=True)[1]
            yield scores @ np.eye(widest.shape[1])[places]
