"""How much more likely the second item is to be positive."""

import numpy as np
from scipy.special import expit

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import RARE, AnswerKind, Estimate, is_clearly_above, weight_share
from .reading import ROUNDING, describe_span

# Independent pairs differ in class at most half the time.
_TOO_MANY_CERTAIN = 0.8
# The papers' noise takes about a quarter of the differences past 1.
_TOO_MANY_BEYOND = 0.45
# A kurtosis. That of Gaussian answers is 3, and a rare class gives far more.
TAILED = 6
# The usual deviation of an answer from what a model implies.
_NOISE = 0.3


class Difference(AnswerKind):
    """``p(second) - p(first)``, in [-1, 1] apart from noise."""

    signal = "difference"
    antisymmetric: bool | tuple[bool, ...] = True

    def check(self, y: Floats) -> None:
        size = np.abs(y)
        if size.max() <= 1 + ROUNDING:
            return
        # Noise takes some differences past 1, but not most, and not to whole numbers.
        whole = np.all(y == np.round(y))
        if whole or size.min() >= 1 or np.median(size) > 1.5 or size.max() > 10:
            raise ValueError(
                "Confidence differences p(second) - p(first) lie in [-1, 1], apart "
                f"from noise, but {describe_span(y)}"
            )

    def implied(self, first: Floats, second: Floats) -> Floats:
        return second - first

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        """Use the mean difference between items predicted positive and negative."""
        share, share_influence, _ = Estimate.mean(predicted.mean(axis=1), rows.weights)
        step = 1.0 * predicted[:, 1] - predicted[:, 0]
        split = rows.weights @ step**2
        gap = float(rows.weights @ (_last(rows.y) * step) / split) if split else 0.0
        gap_influence = (
            rows.weights * step * (_last(rows.y) - gap * step) / (split or 1)
        )
        imbalance, spread = 2 * prior - 1, 2 * share * (1 - share)
        by_share = imbalance + 2 * (1 - 2 * share) * gap
        influence = by_share * share_influence + spread * gap_influence
        return Estimate(1 - prior + imbalance * share + spread * gap, influence)

    def sensitivity(self, scores: Floats) -> Floats:
        return expit(scores) * expit(-scores) / _NOISE

    def certainty(self, y: Floats) -> Floats:
        return np.abs(_last(y))

    def check_coding(self, rows: Rows) -> None:
        share = (
            weight_share(rows, np.abs(_last(rows.y)) == 1) if rows.weights.any() else 0
        )
        if share > _TOO_MANY_CERTAIN and is_clearly_above(share, 0.5, rows.weights, 4):
            raise ValueError(
                "The answers are bare signs, -1 or +1 with few ties, but a difference "
                "of 1 means that one item is surely positive and the other surely not. "
                "If they only say which item won, use BradleyTerryClassifier."
            )

    def scale_problem(self, rows: Rows) -> str | None:
        if weight_share(rows, np.abs(_last(rows.y)) > 1) <= _TOO_MANY_BEYOND:
            return None
        return (
            "lie outside [-1, 1] too often for noise. If they are averaged ratings, "
            "convert them with RatingScaler"
        )

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        """Look for near ties with a few far larger answers, unlike timid raters'."""
        squares = _last(rows.y) ** 2
        mean_square = np.average(squares, weights=rows.weights)
        has_tail = (
            np.average(squares**2, weights=rows.weights) > TAILED * mean_square**2
        )
        # This is the posteriors' variance, and no class's share is less.
        share = max(float(mean_square / 2), ROUNDING)
        return (share, 1 - share) if has_tail and share < RARE else ()

    def alternate_winners(self, rows: Rows) -> Rows:
        """Put the winner first and second in turn, leaving ties as given."""
        decided = rows.y != 0
        wanted_first = np.logical_xor.accumulate(decided)
        return self.swap(rows, decided & (wanted_first != (rows.y < 0)))


def _last(y: Floats) -> Floats:
    """Give the differences, which `Both` holds in its last column."""
    return y if y.ndim == 1 else y[:, -1]
