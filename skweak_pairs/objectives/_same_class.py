"""The likelihood of "same" and "different" answers about any number of classes."""

from dataclasses import dataclass

from ._base import Array, SolverHints, namespace
from ._classes import ClassLoss, OverClasses

_DOUBT_OF_GUESSES = 0.2
_CAUTION = 0.15


@dataclass(frozen=True)
class SameClassLoss(OverClasses):
    """The mean cross-entropy of ``wrongly + (rightly - wrongly) * sum(p * p')``.

    The columns of `y` are the share of "same", the rater's chances of saying so wrongly
    and rightly, and a guess at each item's class, which only the start uses.
    """

    # How much an answer says of an item, where its label would say 1.
    information: float = 1.0

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        xp, (_, _, chance) = namespace(scores), self._expected(scores, y)
        losses = -y[:, 0] * xp.log(chance) - (1 - y[:, 0]) * xp.log1p(-chance)
        return xp.stack([weights.sum(), (weights * losses).sum()])

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        p, same, chance = self._expected(scores, y)
        by_same = (y[:, 2] - y[:, 1]) * (chance - y[:, 0]) / (chance * (1 - chance))
        both = (p[:, 0] * p[:, 1])[:, None]
        slopes = both - p * same[:, None, None]
        return self._by_output((weights * by_same / sums[0])[:, None, None] * slopes)

    @property
    def hints(self) -> SolverHints:
        return SolverHints(
            lambda scores: 2 * self.information * self._curvature(scores),
            warm_start=ClassLoss(self.n_classes, _DOUBT_OF_GUESSES),
            saddle_at_zero=True,
            safe_to_refit=True,
            # Raters share their mistakes, so held-out answers reward learning those.
            caution=_CAUTION,
            # To the answers, a class that raters confuse looks like a small one.
            penalises_intercept=True,
        )

    def _expected(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        p = self.probabilities(scores)
        same = namespace(p).sum(p[:, 0] * p[:, 1], axis=-1)
        return p, same, y[:, 1] + (y[:, 2] - y[:, 1]) * same
