"""What a plain linear model says, whatever the backbone: a prior, and miscoding."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._answers import AnswerKind
from .._estimation.diagnostics import check_not_shares, check_zeros_are_ties
from .._estimation.prior import POOR_R2, mean_posterior
from .._pairs import as_matrix
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._outliers import find_gap_codes, limit_wild_values, mark_gaps
from ..backbones._scaling import standardised
from ._fitting import Task, match_without_prior

_N_PAIRS = 3000
# A linear model of larger images is slow, and explains little.
_MOST_DENSE_FEATURES = 4096


def reference_prior(
    backbone: Backbone, kind: AnswerKind, matching: Task, *, trained_on: bool = True
) -> float | None:
    """Read the prior off default linear matching on a sample of the pairs.

    None stands for the classifier's own: it is that very model's, or no worse.
    `trained_on` says whether the classifier took its own prior from `matching`.
    """
    is_default = (
        isinstance(backbone, Linear) and backbone.get_params() == Linear().get_params()
    )
    is_own = trained_on and is_default and len(matching) <= _N_PAIRS
    if is_own or not suits_linear_model(matching.items):
        return None
    sample = matching.sample(_N_PAIRS)
    sample = for_linear_model(
        backbone, sample.compact() if sample.pool is None else sample
    )
    try:
        fit = match_without_prior(Linear(), kind, sample)
    except ValueError:  # values too large to scale, which trees do not mind
        return None
    return mean_posterior(*fit.fair) if fit.r2 >= POOR_R2 else None


def screen_for_shares(backbone: Backbone, kind: AnswerKind, given: Task) -> None:
    """Refuse shares of votes, judged by the mean step to the second item's wins.

    A flexible model could fit the first item's wins as ties, and so hide them.
    """
    if not (kind.may_be_shares(given.rows) and suits_linear_model(given.items)):
        return
    sample = for_linear_model(backbone, given.sample(_N_PAIRS).compact())
    (first, second), wins = sample.rows.index.T, sample.rows.y > 0.5
    # If the features say little, an item's other answers may still show its worth.
    names = sparse.eye_array(sample.items.shape[0], format="csr")
    for features in (standardised(sample.items), names):
        steps = features[second] - features[first]
        gaps = steps @ (steps.T @ (1.0 * wins)) - wins * row_norms(steps, squared=True)
        check_not_shares(kind, np.column_stack([0 * gaps, gaps]), sample.rows)
    check_zeros_are_ties(given.rows)


def suits_linear_model(items: Any) -> bool:
    """Whether a linear model of these items is worth fitting beside another."""
    return sparse.issparse(items) or prod(items.shape[1:]) <= _MOST_DENSE_FEATURES


def for_linear_model(backbone: Backbone, problem: Task) -> Task:
    """Give a problem whose items `backbone` encoded, as a linear model takes it."""
    items: Any = backbone._as_quantities(as_matrix(problem.items))
    if not backbone._standardises:
        items = mark_gaps(items, find_gap_codes(items, problem.item_weights), flag=True)
        items, _ = limit_wild_values(items, problem.item_weights)
    return replace(problem, items=items)
