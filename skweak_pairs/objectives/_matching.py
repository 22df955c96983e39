"""Squared error between the confidences that scores imply and the given ones."""

from dataclasses import dataclass

from ._base import Array, Objective, SolverHints, namespace, sigmoid


@dataclass(frozen=True)
class MatchingLoss(Objective):
    """The mean squared error, plus (mean posterior - prior)^2 if there is a prior."""

    signal: str
    prior: float | None = None

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight, squared error and posterior."""
        xp = namespace(scores)
        first, second, residuals = self._residuals(scores, y)
        error = sum((weights * residual * residual).sum() for residual in residuals)
        posterior = (weights * (first + second)).sum() / 2
        return xp.stack([weights.sum(), error, posterior])

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0] + self._prior_gap(sums) ** 2

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        first, second, residuals = self._residuals(scores, y)
        by_first = by_second = self._prior_gap(sums) / 2
        if self.signal != "difference":
            by_first = by_first + residuals[0] * (2 * second - 1)
            by_second = by_second + residuals[0] * (2 * first - 1)
        if self.signal != "similarity":
            by_first, by_second = by_first - residuals[-1], by_second + residuals[-1]
        share = weights * (2 / sums[0])
        columns = [
            share * by_first * first * (1 - first),
            share * by_second * second * (1 - second),
        ]
        return namespace(scores).stack(columns, axis=1)

    @property
    def hints(self) -> SolverHints:
        is_even = self.signal == "similarity" and self.prior is None
        return SolverHints(self._hessian, saddle_at_zero=is_even, safe_to_refit=True)

    def _hessian(self, scores: Array) -> Array:
        """Give the Gauss-Newton curvature, with a floor where posteriors saturate."""
        posterior = sigmoid(scores)
        n_signals = 2 if self.signal == "both" else 1
        slope, floor = posterior * (1 - posterior), 0.01
        if (
            self.prior is not None
            and (at_prior := self.prior * (1 - self.prior)) < 0.05
        ):
            # Every item of a rare class starts out saturated, and must be able to move.
            floor = 0.04 * slope.clip(min=at_prior)
        return 4 * n_signals * (slope**2 + floor)

    def _residuals(self, scores: Array, y: Array) -> tuple[Array, Array, list[Array]]:
        first, second = sigmoid(scores[:, 0]), sigmoid(scores[:, 1])
        residuals, given = [], y.reshape(len(y), -1)
        if self.signal != "difference":
            residuals.append(first * second + (1 - first) * (1 - second) - given[:, 0])
        if self.signal != "similarity":
            residuals.append(second - first - given[:, -1])
        return first, second, residuals

    def _prior_gap(self, sums: Array) -> Array:
        return 0.0 if self.prior is None else sums[2] / sums[0] - self.prior
