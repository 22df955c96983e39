"""Letting trees split a categorical column finely, only while the data call for it.

LightGBM groups categories by their gradients, which finds a pattern in any noise. Its
guard is to ignore small categories and small groups, which also misses real effects.
So the guard is lifted for the columns whose categories differ by more than chance.
"""

from typing import Any

import numpy as np

from ..._utils import Floats, Positions

_BINS = 255
_GUARDS = {"min_data_per_group": 100, "cat_smooth": 10, "max_cat_threshold": 32}
LIFTED = {"min_data_per_group": 1, "cat_smooth": 1, "max_cat_threshold": _BINS}
_CLEARLY = 3  # standard errors
# Columns with up to this many categories are split one against the rest, unguarded.
_FEW_LEVELS = 8


class Levels:
    """The categorical columns that LightGBM's guard applies to."""

    def __init__(self, items: Any, categorical: list[int], params: dict[str, Any]):
        self.n_features = items.shape[1]
        self.guards = {name: params.get(name, value) for name, value in _GUARDS.items()}
        self.columns = {}
        for position in categorical:
            codes = np.nan_to_num(items[:, position] + 1).astype(np.intp)
            sizes = np.bincount(codes)
            if len(sizes) - 1 > _FEW_LEVELS:
                self.columns[position] = codes, sizes
        self.fixed = {"max_cat_to_onehot": _FEW_LEVELS + 1}  # gaps have a bin too
        # A rare category needs a bin too, unless that would give one to each id.
        if categorical and all(len(n) <= _BINS for _, n in self.columns.values()):
            self.fixed["min_data_in_bin"] = 1

    def params(self, gradient: Floats, hessian: Floats) -> dict[str, Any]:
        """Give the parameters for trees that are to fit these derivatives."""
        if not self.columns:
            return {}
        residuals = gradient - hessian * (gradient.sum(axis=0) / hessian.sum(axis=0))
        residuals = np.atleast_2d(residuals.T)
        squares = residuals * residuals
        outputs = list(zip(residuals, squares, squares * squares, strict=True))
        idle = [
            position
            for position, column in self.columns.items()
            if not any(_matters(*column, powers) for powers in outputs)
        ]
        allowed = np.ones(self.n_features)
        if len(idle) == len(self.columns):
            return self.guards | {"feature_contri": allowed.tolist()}
        # The guard is one for all columns, so the others sit these trees out.
        allowed[idle] = 0
        lifted = LIFTED | {"cat_smooth": min(1, self.guards["cat_smooth"])}
        return lifted | {"feature_contri": allowed.tolist()}


def _matters(codes: Positions, sizes: Positions, powers: tuple[Floats, ...]) -> bool:
    """Test whether residuals of one category agree more than independent ones would."""
    is_shared = sizes > 1
    total, second, fourth = (np.bincount(codes, power)[is_shared] for power in powers)
    products = (total**2 - second) / sizes[is_shared]
    variances = 2 * (second**2 - fourth) / sizes[is_shared] ** 2
    return bool(products.sum() > _CLEARLY * np.sqrt(abs(variances.sum())))
