"""Choosing the number of trees by the held-out loss."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._utils import Floats, warn
from .._problem import Problem

# Gains, as shares of all that the trees have gained so far.
_NEGLIGIBLE = 0.005
_CLEAR = 0.01
_LONGEST_GAP = 10


class Stopping:
    """The held-out losses so far, by the number of trees added."""

    def __init__(self, held_out: Problem, patience: int) -> None:
        self.held_out, self.patience = held_out.compact(), patience
        self.losses: dict[int, float] = {}

    def is_due(self, n_trees: int) -> bool:
        """Measure ever less often, as a calibrated loss costs several trees."""
        last = max(self.losses, default=0)
        return n_trees - last >= min(1 + last // 10, _LONGEST_GAP, self.patience)

    def measure(self, booster: Any, n_trees: int) -> None:
        """Record the loss of a booster that has the held-out items to validate on."""

        def loss(raw_scores: Floats, _: Any) -> tuple[str, float, bool]:
            scores = raw_scores + self.held_out.base_score
            return "loss", self.held_out.validation_loss(scores), False

        self.losses[n_trees] = booster.eval_valid(loss)[0][2]

    def has_stalled(self) -> bool:
        """Whether the last `patience` trees gained next to nothing."""
        return self._gain_of_last(self.patience) <= _NEGLIGIBLE

    def best(self) -> tuple[int, float]:
        """Give the best number of trees, and its loss."""
        return min(self.losses.items(), key=lambda entry: entry[1])

    def check_finished(self, n_estimators: int) -> None:
        """Warn if only the limit on the trees ended a clear fall."""
        at_limit = n_estimators in self.losses and not self.has_stalled()
        if at_limit and _CLEAR < self._gain_of_last(n_estimators / 10) < np.inf:
            warn(
                f"The held-out loss was still falling at n_estimators={n_estimators} "
                "trees. Raise n_estimators or learning_rate of BoostedTrees.",
                ConvergenceWarning,
            )

    def _gain_of_last(self, n_trees: float) -> float:
        end = max(self.losses) - n_trees
        earlier = [loss for n, loss in self.losses.items() if n <= end]
        if not earlier:
            return np.inf
        best = self.best()[1]
        return (min(earlier) - best) / (earlier[0] - best or 1)
