"""The CRCR risk (Dai et al., 2025, Eq. 8 and 10)."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ._base import Array, Objective, SolverHints, namespace, never_zero
from ._confdiff import ConfDiffRisk
from ._corrections import huber, huber_slope


def above_theta(differences: Array, theta: float) -> Array:
    """Mark the pairs whose difference is taken to be reliable."""
    # A rating of exactly theta must not cross it by rounding, as float32 0.4 would.
    return abs(differences) > theta * (1 + 1e-6)


@dataclass(frozen=True)
class CRCRRisk(Objective):
    """ConfDiff on the pairs above `theta`, and a consistency term on the rest.

    ConfDiff is unbiased only if an item's partner is a random item. Above `theta` it is
    nearly always of the other class, so `unbiased` gives ConfDiff every pair.
    """

    risk: ConfDiffRisk
    alpha: float
    theta: float
    epsilon: float
    unbiased: bool = False
    width: float = 0.0

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give ConfDiff's sums, then the other pairs' weight and total gap."""
        xp = namespace(scores)
        strong, weak = self._split(y, weights)
        total = self._total(scores[:, 1] - scores[:, 0], weak, self._divisors(y))
        consistency = xp.stack([weak.sum(), total])
        return xp.concat([self.risk.sums(scores, y, strong), consistency])

    def value(self, sums: Array) -> Array:
        pull = self.alpha * self._norm(sums[-1]) / never_zero(sums[-2])
        return self.risk.value(sums[:-2]) + pull

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        strong, weak = self._split(y, weights)
        gradient = self.risk.gradient(scores, y, strong, sums[:-2])
        divisors = self._divisors(y)
        slopes = self._slopes(scores[:, 1] - scores[:, 0], divisors, sums[-1])
        by_gap = weak / divisors * slopes * (self.alpha / never_zero(sums[-2]))
        gradient[:, 0] -= by_gap
        gradient[:, 1] += by_gap
        return gradient

    def smoothed(self, width: float, risk_width: float | None = None) -> Self:
        return replace(self, risk=self.risk.smoothed(width, risk_width), width=width)

    @property
    def hints(self) -> SolverHints:
        easier: Any = self.risk.hints.warm_start
        start = easier and replace(self, risk=easier)
        return SolverHints(warm_start=start)

    def _split(self, y: Array, weights: Array) -> tuple[Array, Array]:
        strong = weights * above_theta(y, self.theta)
        return weights if self.unbiased else strong, weights - strong

    def _divisors(self, y: Array) -> Array:
        return namespace(y).log(abs(y) + self.epsilon)

    def _total(self, gaps: Array, weights: Array, divisors: Array) -> Array:
        return (weights / divisors * huber(gaps, self.width)).sum()

    def _norm(self, total: Array) -> Array:
        return total

    def _slopes(self, gaps: Array, divisors: Array, total: Array) -> Array:
        """Differentiate the norm by each ``gap / divisor``, at a weight of 1."""
        return huber_slope(gaps, self.width)


class BatchCRCRRisk(CRCRRisk):
    """CRCR with one Euclidean norm over the gaps, which weakens as they grow many."""

    def _total(self, gaps: Array, weights: Array, divisors: Array) -> Array:
        return (weights * (gaps / divisors) ** 2).sum()

    def _norm(self, total: Array) -> Array:
        return total**0.5

    def _slopes(self, gaps: Array, divisors: Array, total: Array) -> Array:
        return gaps / divisors / never_zero(self._norm(total))
