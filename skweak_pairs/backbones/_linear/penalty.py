"""Choosing the linear backbone's penalty on held-out pairs."""

from math import inf
from typing import Any

import numpy as np

from ..._pairs import Rows
from ..._utils import Floats
from .._problem import Problem
from .loss import Design, LinearLoss

_RATIO, _N_PENALTIES, _SHARES = 5.0, 11, [0.2] * 5
# More folds only average noise away, so stop once this many pairs are held out.
_ENOUGH_HELD_OUT = 1000
# From this many folds on, this many pairs will do.
_SOME_FOLDS, _SOME = 3, 150
_WIDTH, _MAX_ITER, _ROUGHER = 0.1, 20, 2
_FLAT = 0.3  # a deviation of the scores


def choose_penalty(
    problem: Problem, mean: Floats, factor: Floats, proposed: float | None = None
) -> tuple[float, float | None, Floats | None, tuple[Floats, Rows] | None]:
    """Follow a few folds down the penalties, or try only a `proposed` one.

    Gives the penalty, its held-out loss, a fold's parameters near it, and the scores
    of the held-out rows with those rows.
    """
    folds: list[_Fold] = []
    for train, test in problem.splits(_SHARES, seed=0):
        folds.append(_Fold(train, test, mean, factor))
        sizes = [len(fold.test) for fold in folds]
        if sum(sizes) >= (_ENOUGH_HELD_OUT if len(folds) < _SOME_FOLDS else _SOME):
            break
    if not folds:
        return 1 / len(problem), None, None, None
    # The loss of a constant score is tiny if one class is rare.
    strongest = problem.hints.strongest_penalty * problem.null_loss
    penalties = strongest * _RATIO ** -np.arange(_N_PENALTIES)
    penalties = np.minimum(penalties[:1], proposed) if proposed else penalties
    losses: list[float] = []
    for l2 in penalties:
        # The folds share most of their rows, and so the first one's curvature.
        first = folds[0].loss.at(l2, _WIDTH)
        found = [folds[0].advance(first, None)]
        found += [fold.advance(fold.loss.at(l2, _WIDTH), first) for fold in folds[1:]]
        loss = float(np.dot(found, sizes) / sum(sizes))
        is_better = loss < 0.999 * min(losses, default=inf)
        losses.append(inf if np.isnan(loss) else loss)
        # A strong penalty can flatten the model, so a level start is no reason to stop.
        if not (is_better or any(fold.are_flat.all() for fold in folds)):
            break
    best = int(np.argmin(losses))
    enough = losses[best] + slack(problem, np.count_nonzero(factor), losses[best])
    firm = int(np.argmax(np.array(losses) <= enough))
    l2 = penalties[firm] * _RATIO ** -(_vertex(losses, best) if firm == best else 0)
    parts = zip(*(fold.held_out(firm) for fold in folds), strict=True)
    scores, y, weights = map(np.concatenate, parts)
    held_out = scores, Rows(np.zeros(scores.shape[:2], np.intp), y, weights)
    return float(l2), losses[firm], folds[0].path[firm], held_out


def slack(problem: Problem, n_features: Any, loss: float) -> float:
    """Give the held-out loss that a simpler model may add, by the hints' `caution`."""
    freedom = min(n_features / np.count_nonzero(problem.item_weights), 1)
    return float(problem.hints.caution * freedom * loss**2 * max(1 - loss, 0))


def _vertex(losses: list[float], best: int) -> float:
    """Give how many steps past `best` a parabola through its neighbours is lowest."""
    if not 0 < best < len(losses) - 1 or losses[best + 1] + losses[best - 1] == inf:
        return 0.0
    # Taken first, the rises cannot round to a sum of zero.
    before, after = losses[best - 1] - losses[best], losses[best + 1] - losses[best]
    return (before - after) / (2 * (before + after))


class _Fold:
    """One split, followed down the penalties from warm starts."""

    def __init__(
        self, train: Problem, test: Problem, mean: Floats, factor: Floats
    ) -> None:
        self.loss = LinearLoss(train.compact(), mean, factor, single=True)
        self.test = test.compact()
        self.test_design = Design(self.test.items, mean, factor, single=True)
        self.tol, self.start = _ROUGHER * train.tolerance, self.loss.start()
        self.path: list[Floats] = []
        self.are_flat = np.array(True)  # for each output

    def advance(self, loss: LinearLoss, like: LinearLoss | None) -> float:
        """Solve under the next penalty, and give the held-out loss."""
        # A model that the last penalty flattened may sit on a saddle or a plateau.
        start = self.start if self.are_flat.any() else self.path[-1]
        found = loss.solve(start, self.tol, _MAX_ITER, like).parameters
        self.path.append(found)
        self.are_flat = loss.design.scores(found).std(axis=0) < _FLAT
        return self.test.validation_loss(self.test_design.scores(found))

    def held_out(self, step: int) -> tuple[Floats, Floats, Floats]:
        """Give the held-out rows' scores at this step, their answers and weights."""
        scores, rows = self.test_design.scores(self.path[step]), self.test.rows
        return scores[rows.index], rows.y, rows.weights
