"""Training backbones on the checked input of one fit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from .._pairs import Rows
from .._utils import Floats
from ..backbones._base import Backbone
from ..backbones._problem import Problem, Term
from ..objectives import MatchingLoss, Objective
from ._calibration import unexplained

# Enough pairs to fit a scale, an offset and a prior, or only to check the scores.
_PAIRS_TO_FIT_ON = 20_000
_PAIRS_TO_CHECK = 2_000


class Trainer:
    """The checked input of one fit, on which backbones can be trained."""

    def __init__(self, items: Any, rows: Rows, seed: int, verbose: int) -> None:
        self.items, self.rows = items, rows
        self.seed, self.verbose = seed, verbose

    def train(
        self,
        backbone: Backbone,
        objective: Objective,
        criterion: Callable[[Floats, Floats, Floats], float],
        prior: float | None,
        *,
        to_fit_on: bool = True,
    ) -> tuple[Floats, Floats, Floats]:
        """Fit `backbone`; give the scores, `y` and weights of a sample of the pairs."""
        base_score = float(logit(prior or 0.5))
        problem = Problem(
            self.items,
            [Term(self.rows, objective)],
            lambda scores, rows: criterion(scores, rows.y, rows.weights),
            self.seed,
            self.verbose,
            base_score,
        )
        backbone._fit(problem)
        sample = self.rows.sample(_PAIRS_TO_FIT_ON if to_fit_on else _PAIRS_TO_CHECK)
        scores = backbone._row_scores(self.items, sample)
        if not np.isfinite(scores).all():
            raise ValueError(
                "The fit diverged: some scores are NaN or infinite. Use "
                "correction='abs', a penalty, or a lower learning rate."
            )
        return scores, sample.y, sample.weights

    def match(
        self, backbone: Backbone, signal: str, prior: float | None
    ) -> tuple[Floats, Floats, float]:
        """Fit `backbone` by matching; give a sample's scores and weights, and R2."""
        criterion = partial(unexplained, signal)
        scores, y, weights = self.train(
            backbone, MatchingLoss(signal, prior), criterion, prior
        )
        loss = backbone.validation_loss_
        return (
            scores,
            weights,
            1 - (criterion(scores, y, weights) if loss is None else loss),
        )
