"""Letting trees split a categorical column finely, only while the data call for it.

LightGBM groups categories by their gradients, which finds a pattern in any noise. Its
guard is to ignore small categories and small groups, which also misses real effects.
So the guard is lifted for the columns whose categories differ by more than chance.
"""

from typing import Any

import numpy as np

from ..._utils import Floats

_BINS = 255
_GUARDS = {"min_data_per_group": 100, "cat_smooth": 10, "max_cat_threshold": 32}
_LIFTED = {"min_data_per_group": 1, "cat_smooth": 1, "max_cat_threshold": _BINS}
_CLEARLY = 3  # standard errors
# Columns with up to this many categories are split one against the rest, unguarded.
_FEW_LEVELS = 8


class Levels:
    """The categorical columns that LightGBM's guard applies to."""

    def __init__(self, items: Any, categorical: list[int], params: dict[str, Any]):
        self.n_features = items.shape[1]
        self.guards = {name: params.get(name, value) for name, value in _GUARDS.items()}
        codes = {c: np.nan_to_num(items[:, c] + 1).astype(np.intp) for c in categorical}
        self.codes = {c: code for c, code in codes.items() if code.max() > _FEW_LEVELS}
        self.fixed = {"max_cat_to_onehot": _FEW_LEVELS + 1}  # gaps have a bin too
        # A rare category needs a bin too, unless that would give one to each id.
        if codes and all(code.max() <= _BINS for code in codes.values()):
            self.fixed["min_data_in_bin"] = 1

    def params(self, gradient: Floats, hessian: Floats) -> dict[str, Any]:
        """Give the parameters for trees that are to fit these derivatives."""
        if not self.codes:
            return {}
        residuals = gradient - hessian * (gradient.sum() / hessian.sum())
        idle = [
            c
            for c, code in self.codes.items()
            if not _matters(code, residuals, hessian)
        ]
        allowed = np.ones(self.n_features)
        if len(idle) == len(self.codes):
            return self.guards | {"feature_contri": allowed.tolist()}
        # The guard is one for all columns, so the others sit these trees out.
        allowed[idle] = 0
        lifted = _LIFTED | {"cat_smooth": min(1, self.guards["cat_smooth"])}
        return lifted | {"feature_contri": allowed.tolist()}


def _matters(codes: Any, residuals: Floats, hessian: Floats) -> bool:
    """Test whether residuals of one category agree more than independent ones would."""
    squares = residuals**2
    total, second, fourth, size = (
        np.bincount(codes, values)
        for values in (residuals, squares, squares**2, hessian)
    )
    is_shared = np.bincount(codes) > 1
    products = (total**2 - second)[is_shared] / size[is_shared]
    variances = 2 * (second**2 - fourth)[is_shared] / size[is_shared] ** 2
    return bool(products.sum() > _CLEARLY * np.sqrt(abs(variances.sum())))
