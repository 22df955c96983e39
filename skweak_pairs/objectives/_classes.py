"""Any number of classes: the loss against known ones, and against "same" answers."""

from dataclasses import dataclass

from ._base import Array, MeanLoss, SolverHints, namespace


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
        return (
            self._targets(p, y) / p * (weights / -(sums[0] * p.shape[1]))[:, None, None]
        )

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
        chance = _chance_of_same(p, y)
        by_same = (y[:, 2] - y[:, 1]) * (chance - y[:, 0]) / (chance * (1 - chance))
        return (weights * by_same / sums[0])[:, None, None] * namespace(p).flip(
            p, axis=1
        )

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
