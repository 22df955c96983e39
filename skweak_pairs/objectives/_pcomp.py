"""The Pcomp risks (Feng et al., 2021). The second item is the likelier positive."""

from dataclasses import dataclass

from ._base import Array, MeanTeacher, Objective, SolverHints, namespace
from ._corrections import Correction
from ._losses import LOSSES, Loss
from ._rewritten import FIRST, NEGATIVE, POSITIVE, SECOND, Partial, RewrittenRisk


class PcompRisk(RewrittenRisk):
    """One partial risk for each class, over both items of the pair."""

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
        xp = namespace(scores)
        losers, winners = self._kept(scores, weights)
        losses = losers * self.loss.values(scores[:, FIRST])[NEGATIVE]
        losses += winners * self.loss.values(scores[:, SECOND])[POSITIVE]
        return xp.stack([xp.sum(weights), xp.sum(losses)])

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0]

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
        untrimmed = PcompRisk(self.prior, LOSSES["logistic"], Correction(1.0))
        return SolverHints(
            warm_start=untrimmed, ranks_rows=True, mean_teacher=self.teacher
        )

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
