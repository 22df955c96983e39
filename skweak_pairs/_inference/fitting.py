"""Fitting a backbone, and the link from its scores to log-odds."""

from collections.abc import Callable
from copy import copy
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import expit, logit

from .._answers import score_moments
from .._pairs import Rows
from .._utils import Floats, Positions, as_matrix, one_blas_thread
from ..backbones._base import Backbone, Diverged
from ..backbones._outliers import clean
from ..backbones._problem import Problem
from ..objectives import Objective, SupervisedRisk

POOR_R2 = 0.3
# Enough rows to fit a scale, an offset and a prior.
ENOUGH_ROWS = 20_000
# A linear model of larger images is slow, and explains little.
_MOST_DENSE_FEATURES = 4096
# The prior precisions of the logarithm of the stretch, and of the shift in log-odds.
_PLATT_PRIOR = np.array([0.7, 3.0]) ** -2


class Fit(NamedTuple):
    """A fitted backbone, its scores for some rows, and its R2 by the criterion."""

    backbone: Backbone
    problem: Problem
    scores: Floats
    rows: Rows
    r2: float
    # The scores of rows of items that stand for all items, and their weights.
    population: tuple[Floats, Floats]


def fit_backbone(
    backbone: Backbone, problem: Problem, judge: Problem | None = None
) -> Fit:
    """Fit a copy of the backbone, and score a sample of its rows, or of `judge`'s."""
    backbone, problem = copy(backbone)._fit(problem), judge or problem
    rows, loss = problem.rows.sample(ENOUGH_ROWS), backbone.validation_loss_
    scores = backbone._scores_at(problem.items, rows.index)
    if not np.isfinite(scores).all():
        raise Diverged(
            "The fit diverged: some scores are NaN or infinite. Use correction='abs', "
            "a penalty, or a lower learning rate."
        )
    loss = problem.criterion(scores, rows) if loss is None else loss
    # The weight of a single item is its precision, not how many it stands for.
    population = scores, rows.weights ** (rows.index.shape[1] - 1)
    if (pool := problem.pool) is not None:
        population = backbone._scores_at(problem.items, pool[:, None]), pool * 0 + 1.0
    return Fit(backbone, problem, scores, rows, 1 - loss, population)


def linear_view(backbone: Backbone, problem: Problem, *, always: bool = False) -> Any:
    """Give the encoded items as a linear model takes them, if one is worth fitting."""
    items = problem.items
    is_wide = prod(items.shape[1:]) > _MOST_DENSE_FEATURES
    if is_wide and backbone._is_flexible and not (always or sparse.issparse(items)):
        return None
    matrix = backbone._as_quantities(as_matrix(items))
    return matrix if backbone._standardises else clean(matrix, problem.item_weights)[0]


class Link(NamedTuple):
    """``scale * score + offset``, with the backbone's output for each class."""

    scale: float = 1.0
    offset: float = 0.0
    order: Positions | slice = slice(None)

    def __call__(self, scores: Floats) -> Floats:
        return self.scale * scores[..., self.order] + self.offset

    def flipped(self) -> "Link":
        """Exchange two classes."""
        return Link(-self.scale, -self.offset)


def link_at_prior(scale: float, prior: float, scores: Floats) -> Link:
    """Give the link of this scale under which the mean posterior is `prior`."""
    scores = scale * scores[:, [0, -1]]
    return Link(scale, solve_offset(scores, np.ones(len(scores)), prior))


def solve_offset(
    scores: Floats, weights: Floats, prior: float, first_share: float = 0.5
) -> float:
    """Shift the scores of pairs until a mix of their two posteriors is `prior`."""
    mix = np.array([first_share, 1 - first_share]) / weights.sum()
    ends = logit(prior) - scores.max() - 1, logit(prior) - scores.min() + 1
    return brentq(
        lambda shift: weights @ expit(scores + shift) @ mix - prior, *ends, maxiter=500
    )


def fit_link(loss: Objective, prior: float, scores: Floats, rows: Rows) -> Link:
    """Minimise `loss` over the offset and a positive scale."""
    centre, spread = score_moments(scores, rows.weights)
    standard = np.asfortranarray((scores - centre) / spread)
    # Start where the share of positives is right, as the loss has flat plateaus.
    start = (np.log(2), solve_offset(2 * standard, rows.weights, prior) / 2)
    stretch, shift = _stretch_and_shift(loss, standard, rows, start, (-3, 6))
    scale = float(stretch / spread)
    return Link(scale, float(scale * (shift * spread - centre)))


def fit_platt(scores: Floats, labels: Floats) -> tuple[float, float]:
    """Stretch and shift log-odds, no further than so few labels warrant."""
    rows, penalty = Rows(None, labels, np.ones(len(labels))), _PLATT_PRIOR / len(labels)
    loss, column = SupervisedRisk(), scores[:, None]
    return _stretch_and_shift(loss, column, rows, (0, 0), (0, 3), penalty)


@one_blas_thread()
def _stretch_and_shift(
    loss: Objective, scores: Floats, rows: Rows, start: Any, span: Any, ridge: Any = 0
) -> tuple[float, float]:
    """Minimise the loss of ``stretch * (scores + shift)``.

    `start` and `ridge` are for (log stretch, shift), and `span` bounds the first.
    """

    def penalised(point: Floats) -> tuple[float, Floats]:
        stretch = np.exp(point[0])
        value, gradient = loss(stretch * (scores + point[1]), rows.y, rows.weights)
        by_shift = stretch * gradient.sum()
        by_log = stretch * np.sum(gradient * scores) + point[1] * by_shift
        return value + ridge * point @ point / 2, ridge * point + [by_log, by_shift]

    bounds, options = [span, (None, None)], {"ftol": 1e-12, "gtol": 1e-7}
    best = minimize(penalised, start, jac=True, bounds=bounds, options=options).x
    return float(np.exp(best[0])), float(best[1])


def fit_temperature(
    loss: Callable[[Floats], float], scores: Floats, log_bounds: tuple[float, float]
) -> tuple[float, float]:
    """Give the factor for the scores at which `loss` is least, and that loss."""
    search = {"bounds": log_bounds, "options": {"xatol": 0.1}}
    best = minimize_scalar(lambda log: loss(np.exp(log) * scores), **search)
    return float(np.exp(best.x)), float(best.fun)


def loss_left(
    objective: Objective, log_bounds: tuple[float, float], scores: Floats, rows: Rows
) -> float:
    """Give the share of a constant score's loss that the best temperature leaves."""
    loss = objective.on(rows)
    return fit_temperature(loss, scores, log_bounds)[1] / max(loss(0 * scores), 1e-12)
