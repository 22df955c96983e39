"""Fitting a backbone, and looking at what it learnt."""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from .._answers import AnswerKind, RaterFit
from .._pairs import Rows
from .._utils import Floats
from ..backbones._base import Backbone, Diverged
from ..backbones._problem import Problem
from ..objectives import MatchingLoss, Objective

# Enough pairs to fit a scale, an offset and a prior.
PAIRS_TO_FIT_ON = 20_000
_SOME_R2 = 0.02


@dataclass(frozen=True)
class Task(Problem):
    """A problem, with the few labels that are to join it later."""

    labels: Rows | None = None

    @property
    def has_both_labels(self) -> bool:
        """Whether each class has a label, which a boundary needs."""
        return self.labels is not None and bool(np.ptp(self.labels.y))


class Fit(NamedTuple):
    """A fitted backbone, its scores for some rows, and its R2 by the criterion."""

    backbone: Backbone
    task: Task
    scores: Floats
    rows: Rows
    r2: float
    pool_scores: Floats | None
    raters: RaterFit | None = None

    @property
    def fair(self) -> tuple[Floats, Floats]:
        """The scores of rows of items that stand for all items, and their weights."""
        if self.pool_scores is None:
            return self.scores, self.rows.weights
        return self.pool_scores, np.ones(len(self.pool_scores))


def at_prior(problem: Task, objective: Objective, prior: float) -> Task:
    """Give the problem under an objective, starting with every item at the prior."""
    problem = problem.with_main(objective=objective)
    return replace(problem, base_score=float(logit(prior)))


def matching_at(matching: Task, signal: str, prior: float) -> Task:
    """Give matching under a prior, which says nothing of the items of chosen pairs."""
    pull = prior if matching.pool is None else None
    return at_prior(matching, MatchingLoss(signal, pull), prior)


def fit_backbone(
    backbone: Backbone,
    problem: Task,
    n_pairs: int = PAIRS_TO_FIT_ON,
    start: Backbone | None = None,
) -> Fit:
    """Fit a copy of the backbone, and score a sample of the rows."""
    backbone = copy(backbone)._fit(problem, start)
    rows, loss = problem.rows.sample(n_pairs), backbone.validation_loss_
    scores = backbone._row_scores(problem.items, rows)
    if not np.isfinite(scores).all():
        raise Diverged(
            "The fit diverged: some scores are NaN or infinite. Use correction='abs', "
            "a penalty, or a lower learning rate."
        )
    loss = problem.criterion(scores, rows) if loss is None else loss
    pool = None if problem.pool is None else Rows(problem.pool[:, None], None, None)
    pool_scores = backbone._row_scores(problem.items, pool) if pool else None
    return Fit(backbone, problem, scores, rows, 1 - loss, pool_scores)


def match_without_prior(backbone: Backbone, kind: AnswerKind, matching: Task) -> Fit:
    """Match the confidences, starting from a rare class if the answers point to one.

    From an even start, a model would leave the common class near one half, as moving
    all its items together changes few answers.
    """
    fits = [
        fit_backbone(backbone, matching_at(matching, kind.signal, p))
        for p in kind.rare_priors(matching.rows)
    ]
    # Ties that come from unsure raters, not a rare class, suit both sides alike.
    if fits:
        best, worst = (pick(fits, key=lambda fit: fit.r2) for pick in (max, min))
        if best.r2 > _SOME_R2 and (len(fits) == 1 or worst.r2 < best.r2 / 2):
            return best
    fits.append(fit_backbone(backbone, matching))
    # If nothing was learnt, the first stands: positives are the usual rarity.
    return max(fits, key=lambda fit: max(fit.r2, _SOME_R2))
