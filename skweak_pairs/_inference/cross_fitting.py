"""Scoring items by models that have not seen them, or not seen their answer."""

from copy import copy
from dataclasses import replace
from math import prod

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._pairs import split_off
from .._utils import Floats, Positions
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._problem import Problem, Tuning
from .answer_model import AnswerModel
from .fitting import ENOUGH_ROWS, Fit

_PROBE_ROWS = 500
# One search on few answers is noisy, so folds search until they have seen this many.
_SEARCHED_ANSWERS = 6000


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
