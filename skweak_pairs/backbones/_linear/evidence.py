"""Choosing the features' scaling by its evidence, which needs no folds (MacKay, 1992).

One Newton step turns any objective into a target and a weight for each item. The
marginal likelihood of ridge regression on those has a closed form, at every penalty.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from ..._utils import Floats, as_matrix
from .._problem import Problem
from .._scaling import measure_columns
from .loss import MODERATE

# A spectrum takes this many features, and at most this many compared items for each.
# With more items it made the published risks worse, and only winners still gained.
WIDE, _ITEMS_PER_FEATURE = 32, 6
_COMPONENTS, _POOL, _JUDGED_ITEMS = 50, 3000, 500
_POWERS = np.array([0, 0.5, 1])
# Penalties, in units of the features' total variance times the number of items.
_RIDGES = np.logspace(-5.5, 2, 31)[:, None]


class Ridge(NamedTuple):
    """The likeliest ridge regression on some features."""

    log_evidence: float
    coef: Floats  # (n_features, n_outputs)
    l2: float = 1.0  # the penalty on the objective itself that it amounts to


class Evidence:
    """Judges features of up to `size` of the items, which are at `positions`."""

    def __init__(self, problem: Problem, size: int, scores: Any = None) -> None:
        scores = problem.base_scores() if scores is None else scores
        if easier := problem.hints.first_steps:
            problem = problem.with_main(objective=easier)
        self.positions = problem.some_items(size)
        totals = problem.item_weights[self.positions, None]
        slopes = problem.evaluate(scores)[1][self.positions].reshape(len(totals), -1)
        scores = scores[self.positions]
        curvature = problem.hints.hessian(scores).reshape(slopes.shape)
        curvature = curvature.mean(axis=1, keepdims=True)
        hessian = curvature * totals / problem.rows.weights.sum()
        self._stiffness = hessian.mean() * np.count_nonzero(problem.item_weights)
        # An item's answers share its quirks, so each says less than the one before.
        weights = (curvature * np.sqrt(totals))[:, 0]
        self._shares = weights / weights.sum()
        self._targets = self._weighted(scores.reshape(slopes.shape) - slopes / hessian)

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
        misfits = (len(y) - 1) * np.log(left.clip(min=1e-4))
        costs = misfits + np.log1p(sizes / ridges).sum(axis=1)
        ridge = ridges[np.argmin(costs), 0]
        coef = axes @ (along / (sizes + ridge)[:, None])
        coef, l2 = x.T @ coef if is_wide else coef, float(ridge * self._stiffness)
        return Ridge(-y.shape[1] * costs.min() / 2, coef, l2)

    def _weighted(self, values: Floats) -> Floats:
        centred = values - self._shares @ values
        return (centred * np.sqrt(self._shares)[:, None]).astype(np.float32)


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Give the leading axes, and the deviations along them in units of the last."""
    n_columns = np.count_nonzero(centred.any(axis=0))
    rank = max(min(_COMPONENTS, n_columns // 2, len(centred) // 2 + 1), 1)
    _, sizes, axes = randomized_svd(
        centred, rank, n_iter=3, transpose=False, random_state=0
    )
    return axes, np.maximum(sizes / (max(sizes[-1], 1e-2 * sizes[0]) or 1), 1)


def stretched(rows: Any, axes: Floats | None, boost: Floats) -> Any:
    """Stretch items, or weights of stretched ones, by one plus `boost` along `axes`."""
    return rows if axes is None else rows + (rows @ axes.T * boost) @ axes


def choose_spectrum(problem: Problem) -> tuple[Floats, Floats, Floats] | None:
    """Give the columns' factors, axes and their boosts, unless standardising is best.

    The penalty then trusts the directions in which the items vary most. An encoder puts
    what matters into those, which a few answers could not find alone.
    """
    items, n_items = as_matrix(problem.items), np.count_nonzero(problem.item_weights)
    least = max(WIDE, n_items / _ITEMS_PER_FEATURE * (not problem.hints.is_ordinal))
    most = MODERATE / max(int(n_items), _POOL)  # they are copied
    if sparse.issparse(items) or not least <= items.shape[1] <= most:
        return None
    mean, factor = measure_columns(items, problem.item_weights)
    if (n_features := np.count_nonzero(factor)) < least:
        return None
    evidence = Evidence(problem, _JUDGED_ITEMS)
    judged = items[evidence.positions] - mean
    pool = items[:: 1 + len(items) // _POOL] - mean
    # An item that nobody compared may be as wild as it likes.
    pool = pool[np.abs(pool * factor).max(axis=1) <= 3 * np.abs(judged * factor).max()]
    common = (factor > 0) / np.sqrt(judged.var(axis=0).mean())
    found = [(evidence(judged * s).log_evidence, s) for s in (factor, common)]
    flat, scale = max(found, key=lambda pair: pair[0])
    pool = max(pool, judged, key=len)
    axes, sizes = principal_axes((pool * scale).astype(np.float32))
    judged = (judged * scale).astype(np.float32)
    boosted = (stretched(judged, axes, sizes ** float(p) - 1) for p in _POWERS[1:])
    power = softmax([flat, *(evidence(x).log_evidence for x in boosted)]) @ _POWERS
    if power < 0.05 and scale is factor:
        return None
    boost = sizes ** float(power) - 1
    growth = stretched(judged, axes, boost).var(axis=0).sum() / n_features
    return scale / np.sqrt(growth), axes, boost
