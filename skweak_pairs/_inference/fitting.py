"""Fitting a backbone, and looking at what it learnt."""

from copy import copy
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._pairs import Rows
from .._utils import Floats, as_matrix
from ..backbones._base import Backbone, Diverged
from ..backbones._outliers import clean
from ..backbones._problem import Problem

POOR_R2 = 0.3
# Enough rows to fit a scale, an offset and a prior.
ENOUGH_ROWS = 20_000
# A linear model of larger images is slow, and explains little.
_MOST_DENSE_FEATURES = 4096


class Fit(NamedTuple):
    """A fitted backbone, its scores for some rows, and its R2 by the criterion."""

    backbone: Backbone
    problem: Problem
    scores: Floats
    rows: Rows
    r2: float
    # The scores of rows of items that stand for all items, and their weights.
    population: tuple[Floats, Floats]


def fit_backbone(backbone: Backbone, problem: Problem) -> Fit:
    """Fit a copy of the backbone, and score a sample of the rows."""
    return judge(copy(backbone)._fit(problem), problem)


def judge(backbone: Backbone, problem: Problem) -> Fit:
    """Score a sample of the rows by a fitted backbone."""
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
