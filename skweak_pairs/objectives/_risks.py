"""The published risks: the supervised risk, rewritten for pairs and corrected."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ._base import Array, MeanTeacher, Objective, SolverHints, namespace, never_zero
from ._losses import LOSSES, Loss

POSITIVE, NEGATIVE = 0, 1
FIRST, SECOND = 0, 1


def huber(values: Array, width: float) -> Array:
    """Give the absolute value, with a parabola within `width` of zero."""
    sign = huber_slope(values, width)
    return sign * (values - (0.5 * width) * sign)


def huber_slope(values: Array, width: float) -> Array:
    return (values / width).clip(-1, 1) if width else namespace(values).sign(values)


@dataclass(frozen=True)
class Correction:
    """The identity above zero, and `slope` times the absolute value below.

    A slope of 0 is ReLU, 1 is the absolute value, and -1 is no correction. Smoothing
    lies wholly below zero, so it changes nothing while the risk is positive.
    """

    slope: float
    width: float = 0.0

    def value(self, risks: Array) -> Array:
        return risks + (1 + self.slope) * huber(risks.clip(max=0), self.width)

    def derivative(self, risks: Array) -> Array:
        return 1 + (1 + self.slope) * huber_slope(risks.clip(max=0), self.width)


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
        losses = [self.loss.values(scores[:, item]) for item in (FIRST, SECOND)]
        totals = [weights.sum()]
        for against, factors in self.table(y):
            terms = (weights * f * losses[item][against] for item, f in factors.items())
            totals.append(sum(term.sum() for term in terms))
        return namespace(scores).stack(totals)

    def value(self, sums: Array) -> Array:
        return self.correction.value(sums[1:] / never_zero(sums[0])).sum()

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        total, columns = never_zero(sums[0]), [0, 0]
        outer = self.correction.derivative(sums[1:] / total) / total
        slopes = [self.loss.slopes(scores[:, item]) for item in (FIRST, SECOND)]
        for row, (against, factors) in enumerate(self.table(y)):
            for item, factor in factors.items():
                columns[item] += outer[row] * factor * slopes[item][against]
        return namespace(scores).stack([weights * c for c in columns], axis=1)

    def smoothed(self, width: float, risk_width: float | None = None) -> Self:
        correction = replace(self.correction, width=risk_width or width / 10)
        return replace(self, correction=correction)

    @property
    def hints(self) -> SolverHints:
        # Any constant score, far enough out, is a plateau of the sigmoid loss.
        if self.loss is LOSSES["sigmoid"]:
            return SolverHints(warm_start=replace(self, loss=LOSSES["logistic"]))
        return SolverHints()


@dataclass(frozen=True)
class SconfRisk(RewrittenRisk):
    """Sconf (Cao et al., 2021), which is SD's risk when similarities are 0 or 1."""

    sampling: str = "all"

    def table(self, y: Array) -> list[Partial]:
        positive, negative, importance = self.prior, 1 - self.prior, 1.0
        # Similar-only or dissimilar-only pairs are weighted up to independent ones.
        if self.sampling == "similar":
            importance = (1 - 2 * positive * negative) / y
        if self.sampling == "dissimilar":
            importance = 2 * positive * negative / (1 - y)
        scale = importance / (2 * (positive - negative))
        return [
            Partial(POSITIVE, dict.fromkeys((FIRST, SECOND), (y - negative) * scale)),
            Partial(NEGATIVE, dict.fromkeys((FIRST, SECOND), (positive - y) * scale)),
        ]


class ConfDiffRisk(RewrittenRisk):
    """ConfDiff (Wang et al., 2023): a partial risk for each class and each item."""

    def table(self, y: Array) -> list[Partial]:
        # The paper's outer half goes inside: corrections are positively homogeneous.
        positive, negative, difference = self.prior / 2, (1 - self.prior) / 2, y * 0.5
        return [
            Partial(POSITIVE, {FIRST: positive - difference}),
            Partial(NEGATIVE, {FIRST: negative + difference}),
            Partial(POSITIVE, {SECOND: positive + difference}),
            Partial(NEGATIVE, {SECOND: negative - difference}),
        ]


def above_theta(differences: Array, theta: float) -> Array:
    """Mark the pairs whose difference is taken to be reliable."""
    # A rating of exactly theta must not cross it by rounding, as float32 0.4 would.
    return abs(differences) > theta * (1 + 1e-6)


@dataclass(frozen=True)
class CRCRRisk(Objective):
    """ConfDiff above `theta`, and a consistency term on the other pairs.

    These are Eq. 8 and 10 of Dai et al. (2025). ConfDiff is unbiased only if an item's
    partner is a random item. Above `theta` it is nearly always of the other class, so
    `unbiased` gives ConfDiff every pair.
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
        return SolverHints(warm_start=easier and replace(self, risk=easier))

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
        return gaps / divisors / never_zero(total**0.5)


class PcompRisk(RewrittenRisk):
    """Pcomp (Feng et al., 2021). The second item is the likelier positive."""

    def table(self, y: Array) -> list[Partial]:
        return [
            Partial(POSITIVE, {SECOND: 1.0, FIRST: self.prior - 1}),
            Partial(NEGATIVE, {FIRST: 1.0, SECOND: -self.prior}),
        ]


@dataclass(frozen=True)
class PcompTeacherRisk(Objective):
    """Winners as noisy positives and losers as noisy negatives, the worst dropped.

    Items are ranked among the rows given, as in the paper's batches, so the sums of
    pieces do not add up to the whole.
    """

    prior: float
    loss: Loss
    teacher: MeanTeacher

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight, then the total loss of the items kept."""
        losers, winners = self._kept(scores, weights)
        losses = losers * self.loss.values(scores[:, FIRST])[NEGATIVE]
        losses += winners * self.loss.values(scores[:, SECOND])[POSITIVE]
        return namespace(scores).stack([weights.sum(), losses.sum()])

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        losers, winners = self._kept(scores, weights)
        columns = [
            losers * self.loss.slopes(scores[:, FIRST])[NEGATIVE],
            winners * self.loss.slopes(scores[:, SECOND])[POSITIVE],
        ]
        return namespace(scores).stack(columns, axis=1) / sums[0]

    @property
    def hints(self) -> SolverHints:
        # Equal scores give no ranking to trim by.
        start = PcompRisk(self.prior, LOSSES["logistic"], Correction(1.0))
        return SolverHints(warm_start=start, ranks_rows=True, mean_teacher=self.teacher)

    def _kept(self, scores: Array, weights: Array) -> tuple[Array, Array]:
        positive, negative = self.prior, 1 - self.prior
        drawn = 1 - positive * negative
        losers = _lowest(scores[:, FIRST], weights, 1 - positive**2 / drawn)
        winners = _lowest(-scores[:, SECOND], weights, 1 - negative**2 / drawn)
        return (1 + negative) * losers, (1 + positive) * winners


def _lowest(scores: Array, weights: Array, share: float) -> Array:
    """Keep `share` of the total weight, from the lowest score up."""
    xp = namespace(scores)
    order = xp.argsort(scores)
    ranked = weights[order]
    room = share * xp.sum(weights) - (xp.cumulative_sum(ranked) - ranked)
    kept = xp.empty_like(ranked)
    kept[order] = xp.minimum(room * (room > 0), ranked)
    return kept
