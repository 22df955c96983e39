"""The CRCR risk (Dai et al., 2025, Eq. 8 and 10)."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ._base import Array, Objective, SolverHints, namespace, never_zero
from ._confdiff import ConfDiffRisk
from ._corrections import huber, huber_slope


def above_theta(differences: Array, theta: float) -> Array:
    """Mark the pairs that the ConfDiff risk is averaged over."""
    # A rating of exactly theta must not cross it by rounding, as float32 0.4 would.
    return abs(differences) > theta * (1 + 1e-6)


@dataclass(frozen=True)
class CRCRRisk(Objective):
    """ConfDiff on the pairs above `theta`, and a consistency term on the rest."""

    risk: ConfDiffRisk
    alpha: float
    theta: float
    epsilon: float
    width: float = 0.0

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give ConfDiff's sums, then the other pairs' weight and total gap."""
        xp = namespace(scores)
        strong, weak, strength = self._split(y, weights)
        gaps = huber(scores[:, 1] - scores[:, 0], self.width)
        consistency = xp.stack([weak.sum(), (strength * gaps).sum()])
        return xp.concat([self.risk.sums(scores, y, strong), consistency])

    def value(self, sums: Array) -> Array:
        return self.risk.value(sums[:-2]) + self.alpha * sums[-1] / never_zero(sums[-2])

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        strong, _, strength = self._split(y, weights)
        gradient = self.risk.gradient(scores, y, strong, sums[:-2])
        sign = huber_slope(scores[:, 1] - scores[:, 0], self.width)
        by_gap = strength * sign * (self.alpha / never_zero(sums[-2]))
        gradient[:, 0] -= by_gap
        gradient[:, 1] += by_gap
        return gradient

    def smoothed(self, width: float, risk_width: float | None = None) -> Self:
        return replace(self, risk=self.risk.smoothed(width, risk_width), width=width)

    @property
    def hints(self) -> SolverHints:
        easier: Any = self.risk.hints.warm_start
        start = easier and replace(self, risk=easier)
        return SolverHints(warm_start=start, has_second_dip=True)

    def _split(self, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        strong = weights * above_theta(y, self.theta)
        weak = weights - strong
        return strong, weak, weak / namespace(y).log(abs(y) + self.epsilon)
