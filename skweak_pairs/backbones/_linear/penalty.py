"""Choosing the linear backbone's penalty on held-out pairs."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from ..._pairs import Rows
from ..._utils import Floats
from .._problem import Problem
from .design import Design
from .loss import LinearLoss

_RATIO = 5.0
_PATH = _RATIO ** -np.arange(11)
_SHARES = [0.2] * 5
# More folds only average noise away, so stop once this many pairs are held out.
_ENOUGH_HELD_OUT = 1000
# From this many folds on, this many pairs will do.
_SOME_FOLDS, _SOME = 3, 150
_WIDTH, _MAX_ITER, _ROUGHER = 0.1, 20, 2
_FLAT = 0.3  # a deviation of the scores


class Choice(NamedTuple):
    """A penalty, and what the folds found near it."""

    l2: float
    loss: float | None = None
    parameters: Floats | None = None
    held_out: tuple[Floats, Rows] | None = None


def choose_penalty(
    problem: Problem, mean: Floats, factor: Floats, proposed: float | None = None
) -> Choice:
    """Follow a few folds down the penalties, until their held-out loss rises.

    A `proposed` penalty is the only one that they try.
    """
    folds: list[_Fold] = []
    for train, test in problem.splits(_SHARES, seed=0):
        folds.append(_Fold(train, test, mean, factor))
        sizes = [len(fold.test) for fold in folds]
        if sum(sizes) >= (_ENOUGH_HELD_OUT if len(folds) < _SOME_FOLDS else _SOME):
            break
    if not folds:
        return Choice(1 / len(problem))

    # The loss of a constant score is tiny if one class is rare.
    penalties = problem.hints.strongest_penalty * _PATH * problem.null_loss
    penalties = np.minimum(penalties[:1], proposed) if proposed else penalties
    losses: list[float] = []
    solutions = []
    for l2 in penalties:
        first = folds[0].loss.at(l2, _WIDTH)
        found = [folds[0].advance(first, None)]
        # The folds share most of their rows, and so their curvature.
        found += [fold.advance(fold.loss.at(l2, _WIDTH), first) for fold in folds[1:]]
        loss = float(np.dot(found, sizes) / sum(sizes))
        is_better = loss < 0.999 * min(losses, default=inf)
        losses.append(inf if np.isnan(loss) else loss)
        solutions.append([fold.parameters for fold in folds])
        # A strong penalty can flatten the model, so a level start is no reason to stop.
        if not (is_better or any(fold.is_flat for fold in folds)):
            break
    best = int(np.argmin(losses))
    enough = losses[best] + slack(problem, np.count_nonzero(factor), losses[best])
    firm = int(np.argmax(np.array(losses) <= enough))
    l2 = penalties[firm] * _RATIO ** -(_vertex(losses, best) if firm == best else 0)
    scores, y, weights = (
        np.concatenate(parts)
        for parts in zip(*map(_Fold.held_out, folds, solutions[firm]), strict=True)
    )
    held_out = scores, Rows(np.zeros(scores.shape[:2], np.intp), y, weights)
    return Choice(float(l2), losses[firm], solutions[firm][0], held_out)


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
        self.tol = _ROUGHER * train.tolerance
        self.parameters = self.start = self.loss.start()
        self.is_flat = self.has_flat_output = True

    def advance(self, loss: LinearLoss, like: LinearLoss | None) -> float:
        """Solve under the next penalty, and give the held-out loss."""
        # A model that the last penalty flattened may sit on a saddle or a plateau.
        start = self.start if self.has_flat_output else self.parameters
        self.parameters = loss.solve(start, self.tol, _MAX_ITER, like).parameters
        are_flat = self.loss.design.scores(self.parameters).std(axis=0) < _FLAT
        self.is_flat, self.has_flat_output = are_flat.all(), are_flat.any()
        return self.test.validation_loss(self.test_design.scores(self.parameters))

    def held_out(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Give the scores, the answers and the weights of the held-out rows."""
        rows = self.test.rows
        return self.test_design.scores(parameters)[rows.index], rows.y, rows.weights
