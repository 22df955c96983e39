"""Scoring each training item by a model that has not seen it."""

from functools import partial

import numpy as np

from .._answers import score_moments
from .._pairs import Rows, assign_folds, split_off
from .._utils import Floats
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._problem import Problem
from ._fitting import fit_backbone

_ENOUGH_ROWS, _COMMON_ROWS = 50_000, 1_000
# Folds of fewer rows than this would say less than a flattering fit does.
_FEW_ROWS = 15


def held_out_scores(backbone: Backbone, problem: Problem) -> Floats:
    """Give each item a standardised score, and 0 to one that is in no row."""
    # More folds come nearer to the final model, and linear ones are cheap.
    n_folds = 5 if isinstance(backbone, Linear) else 3
    index, scores = problem.rows.index, np.zeros(problem.items.shape[0])
    folds = assign_folds(index, [1 / n_folds] * n_folds, np.random.default_rng(0))
    splits = [(split_off(folds, f)[0], index[folds == f]) for f in range(n_folds)]
    if len(index) < _FEW_ROWS or not all(len(a) and len(b) for a, b in splits):
        splits = [(np.arange(len(index)), index)]
    common = problem.rows.sample(_COMMON_ROWS)
    for train, held_out in splits:
        part = problem.with_main(rows=problem.rows[train]).sample(_ENOUGH_ROWS)
        score = partial(
            fit_backbone(backbone, part, 1).backbone._row_scores, problem.items
        )
        # The models are judged by their order alone, so put them on one scale.
        scores[held_out] = _standardise(
            score(Rows(held_out, None, None)), score(common)
        )
    scores[index] = _standardise(scores[index], scores[index])
    return scores


def _standardise(scores: Floats, like: Floats) -> Floats:
    centre, spread = score_moments(like, np.ones(len(like)))
    return (scores - centre) / spread
