"""Choosing the linear backbone's penalty on held-out pairs."""

import numpy as np

from ..._utils import Floats
from .._problem import Problem
from .design import Design
from .loss import LinearLoss

_PENALTIES = 10.0 ** np.arange(1, -7.1, -0.5)
_N_FOLDS = 5
# More folds only average noise away, so stop once this many pairs are held out.
_ENOUGH_HELD_OUT = 2000
_WIDTH, _TOL, _MAX_ITER = 0.1, 1e-3, 100


def choose_penalty(
    problem: Problem, mean: Floats, factor: Floats
) -> tuple[float, float | None, Floats | None]:
    """Give the best penalty, its held-out loss, and parameters that suit it."""
    folds, n_held_out = [], 0
    for train, test in problem.splits([1 / _N_FOLDS] * _N_FOLDS, seed=0):
        folds.append(_Fold(train, test, mean, factor))
        n_held_out += len(test)
        if n_held_out >= _ENOUGH_HELD_OUT:
            break
    if not folds:
        return 1 / len(problem), None, None

    sizes = [len(fold.test) for fold in folds]
    losses: list[float] = []
    solutions = []
    for l2 in _PENALTIES:
        losses.append(np.average([fold.advance(l2) for fold in folds], weights=sizes))
        solutions.append(folds[0].parameters)
        # A strong penalty can flatten the model altogether, so a level start is no
        # reason to stop.
        if l2 < 1e-3 and min(losses[-2:]) > 0.999 * min(losses[:-2]):
            break
    best = int(np.nanargmin(losses))
    return float(_PENALTIES[best]), float(losses[best]), solutions[best]


class _Fold:
    """One split, followed down the penalties from warm starts."""

    def __init__(
        self, train: Problem, test: Problem, mean: Floats, factor: Floats
    ) -> None:
        self.loss = LinearLoss(train.compact(), mean, factor)
        self.test = test.compact()
        self.test_design = Design(self.test.items, mean, factor)
        self.parameters = self.start = self.loss.start()

    def advance(self, l2: float) -> float:
        """Solve under the next penalty, and give the held-out loss."""
        loss = self.loss.at(l2, _WIDTH)
        # A model that the last penalty flattened may sit on a saddle or a plateau.
        is_flat = np.linalg.norm(self.parameters[:-1]) < 0.3
        start = self.start if is_flat else self.parameters
        self.parameters = loss.solve(start, _TOL, _MAX_ITER).parameters
        return self.test.validation_loss(self.test_design.scores(self.parameters))
