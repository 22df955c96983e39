"""The ordinary risk on labelled items."""

from dataclasses import dataclass

from ._base import Array, Objective, SolverHints, namespace
from ._losses import LOSSES, Loss


@dataclass(frozen=True)
class SupervisedRisk(Objective):
    """The mean loss of scores of shape (n_items, 1) against labels 0 and 1."""

    loss: Loss = LOSSES["logistic"]

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        xp = namespace(scores)
        positive, negative = self.loss.values(scores[:, 0])
        losses = y * positive + (1 - y) * negative
        return xp.stack([xp.sum(weights), xp.sum(weights * losses)])

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0]

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        positive, negative = self.loss.slopes(scores[:, 0])
        return (weights * (y * positive + (1 - y) * negative) / sums[0])[:, None]

    @property
    def hints(self) -> SolverHints:
        return SolverHints(is_supervised=True)
