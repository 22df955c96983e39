"""Training a backbone on winners, apart from what only the raters can see."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from .._answers import RATER, score_moments
from .._estimation.consensus import Consensus, damping, distinct_judgements
from .._pairs import Rows, sort_keys
from .._utils import Floats, Positions
from ..backbones._base import Backbone
from ..backbones._problem import Term
from ..objectives import Objective, WinnerLoss, WorthLoss
from ._cross_fitting import cross_fit, fit_after_folds
from ._fitting import Fit, Task

# Once an answer's item is in this many answers on average, its residual would bend a
# fit to the pairs. Below that, such a fit is the more precise.
_OFTEN = 3.5
# The spread of the worths that a backbone is asked for: that of usual log-odds.
_SPREAD = 2.0
_LOG_SCALES = (-2.0, 4.0)


def train_on_winners(backbone: Backbone, given: Task) -> tuple[Fit, Consensus]:
    """Fit the backbone, and the consensus that tells how good its scores are.

    The consensus rests on scores for held-out items. A model's scores for its own
    training items would leave the residuals too small, and flatter every rater.
    """
    positions, index = _in_order_of_content(given)
    rows = distinct_judgements(replace(given.rows, index=index))
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    n_answers = np.bincount(rows.index.ravel(), minlength=len(positions))

    if n_answers[rows.index].mean() >= _OFTEN:
        lay_out = partial(_by_item, given, positions)
        first = lay_out(Consensus(rows, np.zeros(len(positions))))
    else:
        lay_out = partial(_by_pair, given, positions, rows)
        first = lay_out(None)
    scores, penalties = cross_fit(backbone, first)
    consensus = Consensus(rows, scores[positions])
    return fit_after_folds(backbone, lay_out(consensus), penalties), consensus


def _in_order_of_content(problem: Task) -> tuple[Positions, Positions]:
    """List the items in use, in an order that owes nothing to how they were stored."""
    positions, places = np.unique(problem.rows.index, return_inverse=True)
    order = np.argsort(sort_keys(problem.items, positions), kind="stable")
    order = order[np.random.default_rng(0).permutation(len(order))]
    return positions[order], np.argsort(order)[places].reshape(-1, 2)


def _by_item(given: Task, positions: Positions, consensus: Consensus) -> Task:
    """Ask for the worth that each item's answers point to, given its rivals'."""
    used = consensus.n_answers > 0
    worths, weights = (values[used] for values in consensus.measurements())
    worths = worths - np.average(worths, weights=weights)
    spread = np.sqrt(np.average(worths**2, weights=weights)) or 1
    rows = Rows(
        positions[used, None], worths * (_SPREAD / spread), weights / weights.mean()
    )
    return _problem(given, rows, WorthLoss())


def _by_pair(
    given: Task, positions: Positions, rows: Rows, consensus: Consensus | None
) -> Task:
    """Ask for the answers themselves, with the residuals as part of their noise."""
    y = np.column_stack([(1 + rows.y) / 2, np.ones(len(rows)), np.zeros(len(rows))])
    if consensus and RATER in rows.columns:
        damp = damping(2 * consensus.variance * consensus.gain**2)
        y[:, 1], y[:, 2] = damp * consensus.gain, damp * consensus.offsets
    return _problem(given, Rows(positions[rows.index], y, rows.weights), WinnerLoss())


def _problem(given: Task, rows: Rows, objective: Objective) -> Task:
    criterion = partial(_loss_at_best_scale, objective)
    return replace(given, terms=[Term(rows, objective)], criterion=criterion)


def _loss_at_best_scale(objective: Objective, scores: Floats, rows: Rows) -> float:
    """Judge the order alone, by the share of a constant score's loss that it leaves.

    The scale is set afterwards, so a strong penalty may shrink it for nothing.
    """
    centre, spread = score_moments(scores, rows.weights)
    standard = (scores - centre) / spread

    def loss(log_scale: float) -> float:
        scaled = np.exp(log_scale) * standard
        return float(objective.value(objective.sums(scaled, rows.y, rows.weights)))

    best = minimize_scalar(loss, bounds=_LOG_SCALES, options={"xatol": 0.05}).fun
    return best / max(loss(-np.inf), 1e-12)
