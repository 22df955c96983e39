"""Bradley-Terry: on the answers themselves, or on what they say of each item."""

from ._base import Array, MeanLoss, SolverHints, namespace, sigmoid
from ._losses import LOSSES


class WinnerLoss(MeanLoss):
    """The mean cross-entropy of ``sigmoid(gain * (second - first) + bias)``.

    The columns of `y` are the second item's share of the win, the gain and the bias.
    """

    def losses(self, scores: Array, y: Array) -> Array:
        won, lost = LOSSES["logistic"].values(_log_odds(scores, y))
        return y[:, 0] * won + (1 - y[:, 0]) * lost

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        error = sigmoid(_log_odds(scores, y)) - y[:, 0]
        by_gap = weights * y[:, 1] * error / sums[0]
        return namespace(scores).stack([-by_gap, by_gap], axis=1)

    @property
    def hints(self) -> SolverHints:
        # An item's curvature depends on its rival's score, so take a usual one.
        return _hints(0.4)


class WorthLoss(MeanLoss):
    """Half the mean squared error of scores of shape (n_items, 1)."""

    def losses(self, scores: Array, y: Array) -> Array:
        return (scores[:, 0] - y) ** 2 / 2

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
        is_ordinal=True,
        # A winner says little, so few of them can call for a very strong penalty.
        strongest_penalty=10.0,
    )
