"""Scoring items by models that have not seen them, or not seen their answer.

Raters and labels are judged by such scores. So is a model on items that it was trained
on, as a plain split of pairs puts most items on both sides: a fit keeps a hash of each
of its items, with the score that a model trained without that item gave it.
"""

from copy import copy
from dataclasses import replace
from math import isclose, prod
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._pairs import Pairs, are_names, deal_items, distinct_index, item_codes, split_off
from .._utils import Floats, Positions, used_items
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._problem import Problem, Tuning
from .answer_model import AnswerModel, Fitted
from .fitting import ENOUGH_ROWS, Fit

_PROBE_ROWS = 500
# One search on few answers is noisy, so folds search until they have seen this many.
_SEARCHED_ANSWERS = 6000
# A linear model remembers next to nothing with this many items for each feature, over
# the share of the answers that it explains, or over this least share.
_FORGETS, _LEAST_R2 = 20, 0.1
# Shares of the items of pairs: those that recur, from which a flexible model is fitted
# again, and those that were seen, up to which it can still be judged without that.
_RECURRING, _TOLERATED = 0.1, 0.3
# Beyond this many pairs of items that do not recur, their hashes would dwarf a model.
_MOST_PAIRS = 100_000


def cross_fit(
    model: AnswerModel, pilot: Backbone, problem: Problem, n_rows: int = ENOUGH_ROWS
) -> AnswerModel:
    """Train `pilot` on up to `n_rows` outside each fold, and refit the raters."""
    problem = replace(problem, pool=None, verbose=0, is_trial=True)
    rows, folds = problem.rows, model.folds(problem)
    splits = [(split_off(folds, f)[0], folds == f) for f in range(folds.max() + 1)]
    if not all(len(a) and b.any() for a, b in splits):
        splits = [(np.arange(len(rows)), folds >= 0)]
    scores = np.zeros(rows.index.shape + problem.outputs)
    probes: list[Floats] = []
    searches: list[tuple] = []
    for train, is_held_out in splits:
        part = problem.with_main(rows=rows[train].sample(n_rows))
        # A row may stand for all the answers about an item.
        n_seen = sum(n for n, *_ in searches) * len(model.given) / len(rows)
        if n_seen >= (1 if pilot._is_flexible else _SEARCHED_ANSWERS):
            part = replace(part, tuning=_pooled(searches, len(part)))
        fitted = copy(pilot)._fit(part)
        if fitted._chosen_l2 and not part.tuning:
            searches.append((len(part), fitted._chosen_l2, fitted.validation_loss_))
        probes.append(fitted._scores_at(part.items, rows.sample(_PROBE_ROWS).index))
        found = fitted._scores_at(part.items, rows.index[is_held_out])
        scores[is_held_out] = model.aligned(found, probes[-1], probes[0])
    model = copy(model)
    model.tuning = _pooled(searches, len(rows)) if searches else None
    # If a network diverged, leave it to the real fit to say so.
    model.fit_raters(scores if np.isfinite(scores).all() else np.zeros(scores.shape))
    return model


def _pooled(searches: list[tuple], n_rows: int) -> Tuning:
    """Average the penalties, of which the best falls as the data grows."""
    sizes, penalties, losses = zip(*searches, strict=True)
    total = np.exp(np.mean(np.log(np.multiply(sizes, penalties))))
    return Tuning(float(total / n_rows), None if None in losses else np.mean(losses))


def linear_pilot(problem: Problem) -> tuple[Backbone, Problem, int]:
    """Give the arguments of `cross_fit` for a model that is only roughly right."""
    n_features, unit = problem.items.shape[1], problem.null_loss
    n_rows = min(len(problem), max(3000, 5 * n_features) * prod(problem.outputs))
    l2 = 0.1 * unit * min(4 * n_features / n_rows, 1)  # as good from 0.01 to 0.2
    return Linear(l2=l2, tol=0.4 * (unit / n_rows) ** 0.5, max_iter=10), problem, n_rows


def out_of_fold(fit: Fit, folds: Positions, used: Positions) -> Floats:
    """Score the `used` items of each fold by a quick repeat of the fit without them.

    `folds` has an entry for every item, and so has the result. At -1 it is the fit's.
    """
    backbone, problem, *_ = fit
    real = np.zeros((len(folds), *problem.outputs))
    real[used] = backbone._scores_at(problem.items, used)
    scores, tuning = real.copy(), Tuning(backbone._capacity or 0)
    problem = replace(problem, verbose=0, is_trial=True, tuning=tuning)
    for fold in range(folds.max() + 1):
        held_out, others = used[folds[used] == fold], used[folds[used] != fold]
        if len(held_out) and (part := problem.without(held_out)):
            model = copy(backbone)._fit(part.sample(max(ENOUGH_ROWS, 2 * len(used))))
            others = others[:: 1 + len(others) // 2000]
            found = model._scores_at(problem.items, np.append(others, held_out))
            scores[held_out] = _like(found, real[others])
    return scores


def _like(scores: Floats, first: Floats) -> Floats:
    """Name, shift and scale scores as their `first` ones ask, and give the others."""
    own, scores = np.split(scores - scores[: len(first)].mean(axis=0), [len(first)])
    wanted = first - first.mean(axis=0)
    if scores.ndim > 1:
        scores = scores[:, linear_sum_assignment(wanted.T @ own, maximize=True)[1]]
    elif wanted @ own < 0:
        scores = -scores
    return first.mean(axis=0) + scores * wanted.std() / (own.std() + 1e-12)


def remember(pairs: Pairs, weights: Floats, fitted: Fitted) -> tuple[Any, Any]:
    """Give what `recall` needs, and each item's held-out score.

    Neither is needed if its items cannot flatter the model. The scores are also None
    if they would cost too much.
    """
    model, (backbone, problem, *_, r2, _) = fitted.model, fitted.fit
    given, is_flexible = model.given, backbone._is_flexible
    used, size = np.flatnonzero(given.item_weights), prod(given.items.shape[1:])
    # An item is the better remembered, the more pairs it is in.
    least = _FORGETS * size * prod(problem.outputs) * min(2 * len(given) / len(used), 3)
    forgets = len(used) * max(r2, _LEAST_R2) > least
    if (forgets and not is_flexible) or are_names(given.items, used):
        return None, None
    codes, index = _codes(pairs), given.distinct_index()
    n_distinct = len(np.unique(codes[0][pairs.index]))
    # In a coarse table, equal rows are unrelated items.
    is_repeated = n_distinct < np.count_nonzero(np.bincount(pairs.index.ravel()))
    if is_repeated and n_distinct < 0.9 * len(np.unique(distinct_index(pairs))):
        return None, None
    recur = np.mean(np.bincount(index.ravel())[index] > 1) > _RECURRING
    is_wanted = recur or not is_flexible or model.method.kind.family == "classes"
    scores = None
    if model.held_out is not None and fitted.learnt_from == "answers":
        own = backbone._scores_at(given.items, used[:: 1 + len(used) // ENOUGH_ROWS])
        scores = own.mean() + own.std() * model.held_out
    elif is_wanted and backbone._capacity is not None:
        n_folds = (3 if backbone._trains_in_batches else 4) if recur else 2
        folds = np.full(given.items.shape[0], -1)
        folds[given.rows.index] = deal_items(index, n_folds, np.random.default_rng(0))
        scores = out_of_fold(fitted.fit, folds, used)
    if not recur and len(pairs) > _MOST_PAIRS:
        return None, scores
    seen, asked = {"items": codes[:, used]}, _pair_codes(pairs, codes)
    if scores is None:
        return seen | {"pairs": asked}, None
    kept = scores[used].astype(np.float32)
    return seen | {"scores": kept, "checksum": np.sum(weights * asked)}, scores


def recall(seen: dict[str, Any], pairs: Pairs, weights: Any) -> tuple[Any, Floats]:
    """Give the entries of `pairs.index` that were trained on, and their fair scores.

    Given their `weights`, the very pairs of the fit have none: a training score.
    """
    codes, places = _codes(pairs), np.full(pairs.index.shape, -1)
    for own, known in zip(codes, seen["items"], strict=False):
        order, own = np.argsort(known), own[pairs.index]
        nearest = order[np.searchsorted(known, own, sorter=order) % len(known)]
        places = np.where(known[nearest] == own, nearest, places)
    asked = _pair_codes(pairs, codes)
    if "scores" not in seen:
        share = np.mean((places >= 0) & ~np.isin(asked, seen["pairs"])[:, None])
        if share > _TOLERATED and weights is not None:
            raise ValueError(
                f"The model was trained on {share:.0%} of the items of these pairs, "
                "which would flatter it. Score pairs of new items, or split all the "
                "pairs afresh, as cross_val_score does."
            )
        return np.nonzero(places < -1), np.zeros(0)
    if weights is not None and isclose(
        np.sum(weights * asked), seen["checksum"], rel_tol=1e-13
    ):
        places[:] = -1
    return np.nonzero(places >= 0), seen["scores"][places[places >= 0]]


def _codes(pairs: Pairs) -> Any:
    """Hash the items in use as they are, and as they were before any `Pairwise`."""
    items, index = used_items(pairs.items, pairs.index)
    codes = np.zeros(pairs.index.max() + 1, np.uint64)
    codes[pairs.index] = item_codes(items)[index]
    before = [] if pairs._codes is None else [pairs._codes[: len(codes)]]
    return np.array([codes, *before])


def _pair_codes(pairs: Pairs, codes: Any) -> Any:
    return (codes[-1][pairs.index].sum(axis=1) >> 32).astype(np.uint32)
