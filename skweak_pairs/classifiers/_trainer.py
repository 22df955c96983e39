"""Training backbones on the checked input of one fit."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from .._utils import Floats
from ..backbones._base import Backbone
from ..backbones._problem import Criterion, Task
from ..objectives import MatchingLoss, Objective
from ._arrangement import Judgements
from ._calibration import unexplained

# Enough pairs to fit a scale, an offset and a prior, or only to check the scores.
_PAIRS_TO_FIT_ON = 20_000
_PAIRS_TO_CHECK = 2_000


class Trainer:
    """The checked input of one fit, on which backbones can be trained."""

    def __init__(
        self, items: Any, judgements: Judgements, seed: int, verbose: int
    ) -> None:
        self.items, self.judgements = items, judgements
        self.seed, self.verbose = seed, verbose

    def train(
        self,
        backbone: Backbone,
        objective: Objective,
        criterion: Criterion,
        prior: float | None,
        *,
        to_fit_on: bool = True,
    ) -> tuple[Floats, Floats, Floats]:
        """Fit `backbone`; give the scores, `y` and weights of a sample of the pairs."""
        base_score = float(logit(prior or 0.5))
        task = Task(
            self.items,
            *self.judgements,
            objective,
            criterion,
            base_score,
            self.seed,
            self.verbose,
        )
        backbone._fit(task)
        sample = task.sample(_PAIRS_TO_FIT_ON if to_fit_on else _PAIRS_TO_CHECK)
        scores = sample.score_with(backbone._scores)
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
