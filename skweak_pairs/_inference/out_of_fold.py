"""What a finished fit would have said of its items, had it not seen them."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._utils import Floats, Positions
from ..backbones._problem import Tuning
from .fitting import ENOUGH_ROWS, Fit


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
