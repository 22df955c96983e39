"""Answers on the scale of probabilities: differences, similarities, or both."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import RARE, AnswerKind, Estimate, is_clearly_above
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
        if (size := np.abs(y)).max() <= 1 + ROUNDING:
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
        step, y = 1.0 * predicted[:, 1] - predicted[:, 0], _last(rows.y)
        leverage = rows.weights * step / (rows.weights @ step**2 or 1)
        gap = float(leverage @ y)
        imbalance, spread = 2 * prior - 1, 2 * share * (1 - share)
        by_share = imbalance + 2 * (1 - 2 * share) * gap
        influence = by_share * share_influence + spread * leverage * (y - gap * step)
        return Estimate(1 - prior + imbalance * share + spread * gap, influence)

    def sensitivity(self, scores: Floats) -> Floats:
        return expit(scores) * expit(-scores) / _NOISE

    def check_coding(self, rows: Rows) -> None:
        share = rows.weights @ (np.abs(_last(rows.y)) == 1) / (rows.weights.sum() or 1)
        if share > _TOO_MANY_CERTAIN and is_clearly_above(share, 0.5, rows.weights, 4):
            raise ValueError(
                "The answers are bare signs, -1 or +1 with few ties, but a difference "
                "of 1 means that one item is surely positive and the other surely not. "
                "If they only say which item won, use BradleyTerryClassifier."
            )

    def scale_problem(self, rows: Rows) -> str | None:
        if np.average(abs(_last(rows.y)) > 1, weights=rows.weights) <= _TOO_MANY_BEYOND:
            return None
        return (
            "lie outside [-1, 1] too often for noise. If they are averaged ratings, "
            "convert them with RatingScaler"
        )

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        """Look for near ties with a few far larger answers, unlike timid raters'."""
        squares, weights = _last(rows.y) ** 2, rows.weights
        mean_square = np.average(squares, weights=weights)
        has_tail = np.average(squares**2, weights=weights) > TAILED * mean_square**2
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


@dataclass(frozen=True)
class Similarity(AnswerKind):
    """The probability of sharing a class, perhaps from only pairs that do, or don't."""

    sampling: str = "all"

    signal = "similarity"
    antisymmetric = names_classes = False

    def check(self, y: Floats) -> None:
        _check_unit_interval(
            y,
            "Similarities lie in [0, 1]",
            if_below="which looks like differences. Use ConfDiffClassifier, "
            "CRCRClassifier or signal='difference' for those; clip noisy similarities "
            "to [0, 1].",
            if_above="so clip it: np.clip(y, 0, 1)." if y.max() < 2 else "",
        )
        if np.any(impossible := self._chance_of_being_kept(y) <= 0):
            raise ValueError(
                f"{impossible.sum()} pairs have a similarity of {y[impossible][0]:g}, "
                f"which sampling={self.sampling!r} could never draw and would weight "
                "infinitely. Drop them, or use np.clip(y, 0.01, 0.99)."
            )

    def implied(self, first: Floats, second: Floats) -> Floats:
        return first * second + (1 - first) * (1 - second)

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        """Use the agreement of both items at once, which is blind to classes' names."""
        agreement = (2 * rows.y - 1) * np.prod(2 * predicted - 1, axis=1)
        weights = rows.weights / self._chance_of_being_kept(rows.y)
        squared, influence, _ = Estimate.mean(agreement, weights)
        return Estimate(squared, influence, lambda s: (1 + max(s, 0) ** 0.5) / 2)

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        """Use that random pairs differ in class about twice as often as that."""
        share = float(1 - np.average(rows.y, weights=rows.weights)) / 2
        return (share,) if ROUNDING < share < RARE else ()

    def _chance_of_being_kept(self, y: Floats) -> Any:
        if self.sampling == "all":
            return 1.0
        return y if self.sampling == "similar" else 1 - y


class SameClass(Similarity):
    """1 for a pair of the same class, and 0 for different classes."""

    def check(self, y: Floats) -> None:
        if len(others := y[(y != 0) & (y != 1)]):
            raise ValueError(
                "y must be 1 for a pair of the same class and 0 for different classes, "
                f"but it holds {others[0]:g}. Recode it; graded similarities suit "
                "SconfClassifier."
            )


class SameOrDifferent(Similarity):
    """1 for "same", 0 for "different", or the share of the votes for "same"."""

    family = "classes"

    def check(self, y: Floats) -> None:
        _check_unit_interval(
            y,
            "y must lie in [0, 1], with 1 for 'same' and 0 for 'different'",
            if_below="so recode it: if -1 means 'different', pass (y + 1) / 2, and if "
            "it means no answer, drop those pairs.",
            if_above="so divide the votes for 'same' by the number of votes, or recode "
            "it.",
        )


def _check_unit_interval(y: Floats, rule: str, if_below: str, if_above: str) -> None:
    if (is_below := y.min() < -ROUNDING) or y.max() > 1 + ROUNDING:
        span = describe_span(y, if_below if is_below else if_above)
        raise ValueError(f"{rule}, but {span}")


def chance_of_sharing(scores: Floats) -> Floats:
    """Give each pair's chance of sharing a class, from log-odds or from logits."""
    p = softmax(np.stack([0 * scores, scores], -1) if scores.ndim == 2 else scores, -1)
    return np.einsum("nk,nk->n", p[:, 0], p[:, 1])


class Both(Difference):
    """Two columns. The differences give the accuracy, as they name the classes."""

    signal = "both"
    columns = ("similarity", "difference")
    antisymmetric = (False, True)

    def check(self, y: Floats) -> None:
        if y[:, 0].min() < -ROUNDING <= y[:, 1].min():
            raise ValueError(
                "The columns of y must be (similarity, difference), but the first "
                "holds negative values and the second none. Exchange them: y[:, ::-1]."
            )
        Similarity().check(y[:, 0])
        super().check(y[:, 1])

    def implied(self, first: Floats, second: Floats) -> Floats:
        kinds = Similarity(), Difference()
        return np.column_stack([kind.implied(first, second) for kind in kinds])
