"""Letting the penalty trust the directions in which the items vary most.

An encoder puts what matters into those, which a few answers could not find alone.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from ..._utils import Floats, as_matrix
from .._problem import Problem
from .._scaling import measure_columns
from .design import MODERATE
from .evidence import Evidence

# It takes this many features, and at most this many compared items for each.
# With more items it made the published risks worse, and only winners still gained.
WIDE, _ITEMS_PER_FEATURE = 32, 6
_COMPONENTS, _POOL, _JUDGED_ITEMS = 50, 3000, 500
_POWERS = np.array([0, 0.5, 1])


class Spectrum(NamedTuple):
    """Scales centred columns by `factor`, then stretches `axes` by one plus `boost`."""

    factor: Floats
    axes: Floats  # (n_components, n_features)
    boost: Floats

    def features(self, items: Floats, mean: Floats) -> Floats:
        """Scale and stretch items, in single precision."""
        return self.stretched(((items - mean) * self.factor).astype(np.float32))

    def stretched(self, rows: Floats) -> Floats:
        """Stretch scaled items, or the weights that a model gives to stretched ones."""
        return rows + (rows @ self.axes.T * self.boost) @ self.axes


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Give the leading axes, and the deviations along them in units of the last."""
    n_columns = np.count_nonzero(centred.any(axis=0))
    n_components = min(_COMPONENTS, n_columns // 2, len(centred) // 2 + 1)
    _, sizes, axes = randomized_svd(
        centred, max(n_components, 1), n_iter=3, transpose=False, random_state=0
    )
    return axes, np.maximum(sizes / (max(sizes[-1], 1e-2 * sizes[0]) or 1), 1)


def choose_spectrum(problem: Problem) -> Spectrum | None:
    """Give the scaling that the evidence favours, unless it is plain standardising."""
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
    reach = 3 * np.abs(judged * factor).max()
    pool = pool[np.abs(pool * factor).max(axis=1) <= reach]
    pool = max(pool, judged, key=len)

    def scaled(values: Floats, scale: Floats) -> Any:
        return (values * scale).astype(np.float32)

    common = (factor > 0) / np.sqrt(judged.var(axis=0).mean())
    found = [(evidence(scaled(judged, s)).log_evidence, s) for s in (factor, common)]
    flat, scale = max(found, key=lambda pair: pair[0])
    axes, sizes = principal_axes(scaled(pool, scale))

    def at(power: float) -> Spectrum:
        return Spectrum(scale, axes, sizes ** float(power) - 1)

    judged = scaled(judged, scale)
    others = [evidence(at(p).stretched(judged)).log_evidence for p in _POWERS[1:]]
    power = softmax([flat, *others]) @ _POWERS
    if power < 0.05 and scale is factor:
        return None
    growth = at(power).stretched(judged).var(axis=0).sum() / n_features
    return at(power)._replace(factor=scale / np.sqrt(growth))
