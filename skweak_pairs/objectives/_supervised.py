"""The ordinary risk on labelled items."""

from dataclasses import dataclass

from ._base import Array, MeanLoss, SolverHints, logistic_hessian
from ._losses import LOSSES, Loss


@dataclass(frozen=True)
class SupervisedRisk(MeanLoss):
    """The mean loss on labels of ``scale * scores + offset``, shape (n_items, 1)."""

    loss: Loss = LOSSES["logistic"]
    scale: float = 1.0
    offset: float = 0.0

    def losses(self, scores: Array, y: Array) -> Array:
        positive, negative = self.loss.values(self._log_odds(scores[:, 0]))
        return y * positive + (1 - y) * negative

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        positive, negative = self.loss.slopes(self._log_odds(scores[:, 0]))
        slopes = self.scale * (y * positive + (1 - y) * negative)
        return (weights * slopes / sums[0])[:, None]

    @property
    def hints(self) -> SolverHints:
        return SolverHints(self._hessian, is_supervised=True)

    def _log_odds(self, scores: Array) -> Array:
        return self.scale * scores + self.offset

    def _hessian(self, scores: Array) -> Array:
        return self.scale**2 * logistic_hessian(self._log_odds(scores))
