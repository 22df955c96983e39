"""How well scores fit labels or answers: likelihoods, and squared errors."""

from dataclasses import dataclass

from ._base import (
    Array,
    MeanLoss,
    Objective,
    SolverHints,
    logistic_hessian,
    namespace,
    sigmoid,
)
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


@dataclass(frozen=True)
class MatchingLoss(Objective):
    """The mean squared error, plus (mean posterior - prior)^2 if there is a prior."""

    signal: str
    prior: float | None = None

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight, squared error and posterior."""
        first, second, residuals = self._residuals(scores, y)
        error = sum((weights * residual * residual).sum() for residual in residuals)
        posterior = (weights * (first + second)).sum() / 2
        return namespace(scores).stack([weights.sum(), error, posterior])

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
        by_first = share * by_first * first * (1 - first)
        by_second = share * by_second * second * (1 - second)
        return namespace(scores).stack([by_first, by_second], axis=1)

    @property
    def hints(self) -> SolverHints:
        is_even = self.signal == "similarity" and self.prior is None
        return SolverHints(self._hessian, saddle_at_zero=is_even, safe_to_refit=True)

    def _hessian(self, scores: Array) -> Array:
        """Give the Gauss-Newton curvature, with a floor where posteriors saturate."""
        posterior = sigmoid(scores)
        n_signals = 2 if self.signal == "both" else 1
        slope, floor = posterior * (1 - posterior), 0.01
        if self.prior and (at_prior := self.prior * (1 - self.prior)) < 0.05:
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


class WinnerLoss(MeanLoss):
    """Bradley-Terry: the cross-entropy of ``sigmoid(gain * (second - first) + bias)``.

    The columns of `y` are the second item's share of the win, the gain and the bias.
    """

    def losses(self, scores: Array, y: Array) -> Array:
        won, lost = LOSSES["logistic"].values(self._log_odds(scores, y))
        return y[:, 0] * won + (1 - y[:, 0]) * lost

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        error = sigmoid(self._log_odds(scores, y)) - y[:, 0]
        by_gap = weights * y[:, 1] * error / sums[0]
        return namespace(scores).stack([-by_gap, by_gap], axis=1)

    @property
    def hints(self) -> SolverHints:
        # An item's curvature depends on its rival's score, so take a usual one.
        return _ordinal_hints(0.4)

    def _log_odds(self, scores: Array, y: Array) -> Array:
        return y[:, 1] * (scores[:, 1] - scores[:, 0]) + y[:, 2]


class WorthLoss(MeanLoss):
    """Half the squared error of scores, (n_items, 1), against worths from winners."""

    def losses(self, scores: Array, y: Array) -> Array:
        return (scores[:, 0] - y) ** 2 / 2

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        return (weights * (scores[:, 0] - y) / sums[0])[:, None]

    @property
    def hints(self) -> SolverHints:
        return _ordinal_hints(1.0)


def _ordinal_hints(curvature: float) -> SolverHints:
    return SolverHints(
        lambda scores: namespace(scores).full_like(scores, curvature),
        safe_to_refit=True,
        is_ordinal=True,
        # A winner says little, so few of them can call for a very strong penalty.
        strongest_penalty=10.0,
    )


@dataclass(frozen=True)
class OverClasses(MeanLoss):
    """A loss of probabilities, from logits or from one log-odds for two classes."""

    n_classes: int

    @property
    def outputs(self) -> tuple[int, ...]:
        return () if self.n_classes == 2 else (self.n_classes,)

    def activate(self, scores: Array) -> Array:
        """Give the probability of each class, along a last axis."""
        xp = namespace(scores)
        logits = scores if self.outputs else xp.stack([0 * scores, scores], axis=-1)
        # The floor keeps gradients from turning denormal, which is slow.
        odds = xp.exp((logits - xp.max(logits, axis=-1, keepdims=True)).clip(min=-30))
        return odds / xp.sum(odds, axis=-1, keepdims=True)

    def backward(self, activated: Array, gradient: Array) -> Array:
        by_log = activated * gradient
        total = namespace(by_log).sum(by_log, axis=-1, keepdims=True)
        return self._by_output(by_log - activated * total)

    def _by_output(self, by_class: Array) -> Array:
        """Keep the second class's part if two classes share a score."""
        return by_class if self.outputs else by_class[..., 1]

    def _curvature(self, scores: Array) -> Array:
        """Give the cross-entropy's curvature, with a floor."""
        p = self._by_output(self.activate(scores))
        return p * (1 - p) + 0.1 / self.n_classes


@dataclass(frozen=True)
class ClassLoss(OverClasses):
    """The mean cross-entropy against classes, which the last columns of `y` number."""

    # The share of each target that is spread over all the classes.
    smoothing: float = 0.0

    def losses(self, p: Array, y: Array) -> Array:
        xp = namespace(p)
        return -xp.sum(self._targets(p, y) * xp.log(p), axis=(1, 2)) / p.shape[1]

    def gradient(self, p: Array, y: Array, weights: Array, sums: Array) -> Array:
        shares = weights / (sums[0] * p.shape[1])
        return self._targets(p, y) / p * -shares[:, None, None]

    @property
    def hints(self) -> SolverHints:
        return SolverHints(self._curvature, is_supervised=True)

    def _targets(self, like: Array, y: Array) -> Array:
        xp = namespace(like)
        codes = y.reshape(len(y), -1)[:, -like.shape[1] :, None]
        classes = xp.arange(self.n_classes, device=like.device)
        is_class = xp.astype(codes == classes, like.dtype)
        return (1 - self.smoothing) * is_class + self.smoothing / self.n_classes


@dataclass(frozen=True)
class SameClassLoss(OverClasses):
    """The mean cross-entropy of ``wrongly + (rightly - wrongly) * sum(p * p')``.

    The columns of `y` are the share of "same", the rater's chances of saying so wrongly
    and rightly, and a guess at each item's class, which only the start uses.
    """

    # How much an answer says of an item, where its label would say 1.
    information: float = 1.0

    def losses(self, p: Array, y: Array) -> Array:
        xp, chance = namespace(p), _chance_of_same(p, y)
        return -y[:, 0] * xp.log(chance) - (1 - y[:, 0]) * xp.log1p(-chance)

    def gradient(self, p: Array, y: Array, weights: Array, sums: Array) -> Array:
        chance, partners = _chance_of_same(p, y), namespace(p).flip(p, axis=1)
        by_same = (y[:, 2] - y[:, 1]) * (chance - y[:, 0]) / (chance * (1 - chance))
        return (weights * by_same / sums[0])[:, None, None] * partners

    @property
    def hints(self) -> SolverHints:
        return SolverHints(
            lambda scores: 2 * self.information * self._curvature(scores),
            warm_start=ClassLoss(self.n_classes, smoothing=0.2),
            saddle_at_zero=True,
            safe_to_refit=True,
            # Raters share their mistakes, so held-out answers reward learning those.
            caution=0.15,
            # To the answers, a class that raters confuse looks like a small one.
            penalises_intercept=True,
        )


def _chance_of_same(p: Array, y: Array) -> Array:
    return y[:, 1] + (y[:, 2] - y[:, 1]) * namespace(p).sum(p[:, 0] * p[:, 1], axis=-1)
