"""Comparing sets of features by their evidence, which needs no folds (MacKay, 1992).

One Newton step turns any objective into a target and a weight for each item. The
marginal likelihood of ridge regression on those has a closed form, at every penalty.
"""

from typing import NamedTuple

import numpy as np

from ..._utils import Floats
from .._problem import Problem

# Penalties, in units of the features' total variance times the number of items.
_RIDGES = np.logspace(-5.5, 2, 31)[:, None]


class Ridge(NamedTuple):
    """The likeliest ridge regression on some features."""

    log_evidence: float
    coef: Floats  # (n_features, n_outputs)
    l2: float = 1.0  # the penalty on the objective itself that it amounts to


class Evidence:
    """Judges features of up to `size` of the items, which are at `positions`."""

    def __init__(
        self, problem: Problem, size: int, scores: Floats | None = None
    ) -> None:
        if scores is None:
            shape = problem.items.shape[0], *problem.outputs
            scores = np.full(shape, problem.base_score)
        if easier := problem.hints.first_steps:
            problem = problem.with_main(objective=easier)
        self.positions = problem.some_items(size)
        totals = problem.item_weights[self.positions, None]
        slopes = problem.evaluate(scores)[1][self.positions].reshape(len(totals), -1)
        scores = scores[self.positions]
        curvature = problem.hints.hessian(scores).reshape(slopes.shape)
        curvature = curvature.mean(axis=1, keepdims=True)
        steps = slopes * problem.rows.weights.sum() / (curvature * totals)
        self._stiffness = np.mean(curvature * totals) / problem.rows.weights.sum()
        self._stiffness *= np.count_nonzero(problem.item_weights)
        # An item's answers share its quirks, so each says less than the one before.
        weights = (curvature * np.sqrt(totals))[:, 0]
        self._shares = weights / weights.sum()
        self._targets = self._weighted(scores.reshape(slopes.shape) - steps)

    def __call__(self, features: Floats) -> Ridge:
        x, y = self._weighted(features), self._targets
        if not (x.any() and y.any()):
            return Ridge(0.0, np.zeros((x.shape[1], y.shape[1])))
        is_wide = x.shape[1] > len(x)
        sizes, axes = np.linalg.eigh(x @ x.T if is_wide else x.T @ x)
        sizes = sizes.clip(min=0).astype(np.float64)
        along = axes.T @ (y if is_wide else x.T @ y)
        squares = np.sum(along**2, axis=1) * (sizes if is_wide else 1)
        ridges = _RIDGES * sizes.sum()
        left = 1 - np.sum(squares / (sizes + ridges), axis=1) / np.sum(y**2)
        costs = (len(y) - 1) * np.log(left.clip(min=1e-4)) + np.log1p(
            sizes / ridges
        ).sum(1)
        ridge = ridges[np.argmin(costs), 0]
        coef = axes @ (along / (sizes + ridge)[:, None])
        coef, l2 = x.T @ coef if is_wide else coef, float(ridge * self._stiffness)
        return Ridge(-y.shape[1] * costs.min() / 2, coef, l2)

    def _weighted(self, values: Floats) -> Floats:
        centred = values - self._shares @ values
        return (centred * np.sqrt(self._shares)[:, None]).astype(np.float32)
