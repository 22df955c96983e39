"""Risks that are a table of weights on the two pointwise losses."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ._base import Array, Objective, SolverHints, namespace, never_zero
from ._corrections import Correction
from ._losses import LOSSES, Loss

POSITIVE, NEGATIVE = 0, 1
FIRST, SECOND = 0, 1


class Partial(NamedTuple):
    """One corrected term: a mean of losses against one class."""

    against: int
    factors: dict[int, Array]  # by item of the pair: a number, or one for each row


@dataclass(frozen=True)
class RewrittenRisk(Objective):
    """The supervised risk, rewritten for pairs as a sum of corrected partial risks."""

    prior: float
    loss: Loss
    correction: Correction

    @abstractmethod
    def table(self, y: Array) -> list[Partial]:
        """List the partial risks."""

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight, then the total of each partial risk."""
        xp = namespace(scores)
        losses = [self.loss.values(scores[:, item]) for item in (FIRST, SECOND)]
        totals = [
            sum(
                (weights * factor * losses[item][against]).sum()
                for item, factor in factors.items()
            )
            for against, factors in self.table(y)
        ]
        return xp.stack([weights.sum(), *totals])

    def value(self, sums: Array) -> Array:
        risks = sums[1:] / never_zero(sums[0])
        return self.correction.value(risks).sum()

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        total = never_zero(sums[0])
        outer = self.correction.derivative(sums[1:] / total) / total
        table = self.table(y)
        columns = []
        for item in (FIRST, SECOND):
            slopes = self.loss.slopes(scores[:, item])
            terms = [
                outer[row] * factors[item] * slopes[against]
                for row, (against, factors) in enumerate(table)
                if item in factors
            ]
            columns.append(weights * sum(terms[1:], terms[0]))
        return namespace(scores).stack(columns, axis=1)

    def smoothed(self, width: float, risk_width: float | None = None) -> Self:
        correction = replace(self.correction, width=risk_width or width / 10)
        return replace(self, correction=correction)

    @property
    def hints(self) -> SolverHints:
        # Any constant score, far enough out, is a plateau of the sigmoid loss.
        if self.loss is LOSSES["sigmoid"]:
            return SolverHints(warm_start=replace(self, loss=LOSSES["logistic"]))
        return SolverHints()
