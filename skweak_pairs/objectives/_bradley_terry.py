"""Bradley-Terry: on the answers themselves, or on what they say of each item."""

from ._base import Array, Objective, SolverHints, namespace, sigmoid
from ._losses import LOSSES

# A winner says little, so few of them can call for a very strong penalty.
_STRONGEST_PENALTY = 10.0


class WinnerLoss(Objective):
    """The mean cross-entropy of ``sigmoid(gain * (second - first) + bias)``.

    The columns of `y` are the second item's share of the win, the gain and the bias.
    """

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        won, lost = LOSSES["logistic"].values(_log_odds(scores, y))
        losses = y[:, 0] * won + (1 - y[:, 0]) * lost
        return namespace(scores).stack([weights.sum(), (weights * losses).sum()])

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0]

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        error = sigmoid(_log_odds(scores, y)) - y[:, 0]
        by_gap = weights * y[:, 1] * error / sums[0]
        return namespace(scores).stack([-by_gap, by_gap], axis=1)

    @property
    def hints(self) -> SolverHints:
        # An item's curvature depends on its rival's score, so take a usual one.
        return _hints(0.4)


class WorthLoss(Objective):
    """Half the mean squared error of scores of shape (n_items, 1)."""

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        loss = (weights * (scores[:, 0] - y) ** 2).sum() / 2
        return namespace(scores).stack([weights.sum(), loss])

    def value(self, sums: Array) -> Array:
        return sums[1] / sums[0]

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        return (weights * (scores[:, 0] - y) / sums[0])[:, None]

    @property
    def hints(self) -> SolverHints:
        return _hints(1.0)


def _log_odds(scores: Array, y: Array) -> Array:
    return y[:, 1] * (scores[:, 1] - scores[:, 0]) + y[:, 2]


def _hints(curvature: float) -> SolverHints:
    return SolverHints(
        lambda scores: namespace(scores).full_like(scores, curvature),
        safe_to_refit=True,
        strongest_penalty=_STRONGEST_PENALTY,
    )
