"""Scoring each training item by a model that has not seen it."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import gmean

from .._answers import score_moments
from .._pairs import Rows, assign_folds, split_off
from .._utils import Floats
from ..backbones import Linear
from ..backbones._base import Backbone
from ._fitting import Fit, Task, fit_backbone

_ENOUGH_ROWS, _COMMON_ROWS = 50_000, 1_000
# Folds of fewer rows than this would say less than a flattering fit does.
_FEW_ROWS = 15


def cross_fit(backbone: Backbone, problem: Task) -> tuple[Floats, list[float]]:
    """Give each item a standardised score, and 0 to one that is in no row.

    Also gives the penalties that linear folds chose, as totals over their rows.
    """
    # More folds come nearer to the final model, and linear ones are cheap.
    n_folds = 5 if isinstance(backbone, Linear) else 3
    index, scores = problem.rows.index, np.zeros(problem.items.shape[0])
    shares, rng = [1 / n_folds] * n_folds, np.random.default_rng(0)
    folds = assign_folds(problem.distinct_index(), shares, rng)
    splits = [(split_off(folds, f)[0], index[folds == f]) for f in range(n_folds)]
    if len(index) < _FEW_ROWS or not all(len(a) and len(b) for a, b in splits):
        splits = [(np.arange(len(index)), index)]
    problem = replace(problem, pool=None, is_trial=True)
    common, penalties = problem.rows.sample(_COMMON_ROWS), []
    for train, held_out in splits:
        part = problem.with_main(rows=problem.rows[train]).sample(_ENOUGH_ROWS)
        model = fit_backbone(backbone, part, 1).backbone
        if isinstance(model, Linear) and model.l2 == "auto":
            penalties.append(model.l2_ * len(part))
        score = partial(model._row_scores, problem.items)
        # The models are judged by their order alone, so put them on one scale.
        scores[held_out] = _standardise(
            score(Rows(held_out, None, None)), score(common)
        )
    scores[index] = _standardise(scores[index], scores[index])
    return scores, penalties


def fit_after_folds(backbone: Backbone, problem: Task, penalties: list[float]) -> Fit:
    """Fit on all rows. A penalty chosen once on few winners is noisy, so pool them."""
    fit = fit_backbone(backbone, problem)
    if not (penalties and isinstance(start := fit.backbone, Linear)):
        return fit
    start.l2_ = gmean([start.l2_, *np.divide(penalties, len(problem))])
    return fit_backbone(backbone, problem, start=start)


def _standardise(scores: Floats, like: Floats) -> Floats:
    centre, spread = score_moments(like, np.ones(len(like)))
    return (scores - centre) / spread
