"""Any number of classes: their probabilities, and the loss against known ones."""

from dataclasses import dataclass

from ._base import Array, Objective, SolverHints, namespace


@dataclass(frozen=True)
class OverClasses(Objective):
    """A mean over rows, whose scores are logits, or one log-odds for two classes."""

    n_classes: int

    @property
    def outputs(self) -> tuple[int, ...]:
        return () if self.n_classes == 2 else (self.n_classes,)

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0]

    def logits(self, scores: Array) -> Array:
        """Give a score for each class, along a last axis."""
        if self.outputs:
            return scores
        return namespace(scores).stack([-scores / 2, scores / 2], axis=-1)

    def probabilities(self, scores: Array) -> Array:
        """Give the probability of each class, along a last axis."""
        xp, logits = namespace(scores), self.logits(scores)
        # The floor keeps gradients from turning denormal, which is slow.
        odds = xp.exp((logits - xp.max(logits, axis=-1, keepdims=True)).clip(min=-30))
        return odds / xp.sum(odds, axis=-1, keepdims=True)

    def _by_output(self, by_class: Array) -> Array:
        """Keep the second class's part if two classes share a score."""
        return by_class if self.outputs else by_class[..., 1]

    def _curvature(self, scores: Array) -> Array:
        """Give the cross-entropy's curvature, with a floor."""
        p = self._by_output(self.probabilities(scores))
        return p * (1 - p) + 0.1 / self.n_classes


@dataclass(frozen=True)
class ClassLoss(OverClasses):
    """The mean cross-entropy against classes, which the last columns of `y` number."""

    # The share of each target that is spread over all the classes.
    doubt: float = 0.0

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        xp, logits = namespace(scores), self.logits(scores)
        logits = logits - xp.max(logits, axis=-1, keepdims=True)
        losses = xp.log(xp.sum(xp.exp(logits), axis=-1))
        losses = losses - xp.sum(self._targets(logits, y) * logits, axis=-1)
        return xp.stack([weights.sum(), (weights * xp.mean(losses, axis=1)).sum()])

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        p = self.probabilities(scores)
        share = weights[:, None, None] / (sums[0] * p.shape[1])
        return self._by_output(share * (p - self._targets(p, y)))

    @property
    def hints(self) -> SolverHints:
        return SolverHints(self._curvature, is_supervised=True)

    def _targets(self, like: Array, y: Array) -> Array:
        xp = namespace(like)
        codes = y.reshape(len(y), -1)[:, -like.shape[1] :, None]
        classes = xp.arange(self.n_classes, device=like.device)
        is_class = xp.astype(codes == classes, like.dtype)
        return (1 - self.doubt) * is_class + self.doubt / self.n_classes
