"""A prior that every candidate of a search shares, to be scored under."""

from dataclasses import replace
from math import prod
from typing import Any

from scipy import sparse

from .._answers import AnswerKind
from .._estimation.prior import POOR_R2, mean_posterior
from .._pairs import as_matrix
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._outliers import limit_wild_values
from ..backbones._problem import Problem
from ._fitting import match_without_prior

_N_PAIRS = 3000
# A linear model of larger images is slow, and explains little.
_MOST_DENSE_FEATURES = 4096


def reference_prior(
    backbone: Backbone, kind: AnswerKind, matching: Problem
) -> float | None:
    """Read the prior off default linear matching on a sample of the pairs.

    None stands for the classifier's own: it is that very model's, or no worse.
    """
    is_default = (
        isinstance(backbone, Linear) and backbone.get_params() == Linear().get_params()
    )
    n_dense = 0 if sparse.issparse(matching.items) else prod(matching.items.shape[1:])
    if (is_default and len(matching) <= _N_PAIRS) or n_dense > _MOST_DENSE_FEATURES:
        return None
    sample = matching.sample(_N_PAIRS).compact()
    items: Any = backbone._as_quantities(as_matrix(sample.items))
    if not backbone._standardises:
        items, _ = limit_wild_values(items, sample.item_weights)
    try:
        fit = match_without_prior(Linear(), kind, replace(sample, items=items))
    except ValueError:  # values too large to scale, which trees do not mind
        return None
    return mean_posterior(fit.scores, fit.rows) if fit.r2 >= POOR_R2 else None
