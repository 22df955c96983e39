"""Whether two items share a class, or how likely that is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import RARE, AnswerKind, Estimate
from .reading import ROUNDING, describe_span


@dataclass(frozen=True)
class Similarity(AnswerKind):
    """The probability of sharing a class, perhaps from only pairs that do, or don't."""

    sampling: str = "all"

    signal = "similarity"
    antisymmetric = names_classes = False

    def check(self, y: Floats) -> None:
        if y.min() < -ROUNDING or y.max() > 1 + ROUNDING:
            cause = "so clip it: np.clip(y, 0, 1)." if y.max() < 2 else ""
            if y.min() < -ROUNDING:
                cause = (
                    "which looks like differences. Use ConfDiffClassifier, "
                    "CRCRClassifier or signal='difference' for those; clip noisy "
                    "similarities to [0, 1]."
                )
            span = describe_span(y, cause)
            raise ValueError(f"Similarities lie in [0, 1], but {span}")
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

    def certainty(self, y: Floats) -> Floats:
        return np.abs(2 * y - 1)

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        """Use that random pairs differ in class about twice as often as that."""
        share = float(1 - np.average(rows.y, weights=rows.weights)) / 2
        return (share,) if ROUNDING < share < RARE else ()

    def random_similarities(self, rows: Rows) -> Rows | None:
        return rows if self.sampling == "all" else None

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
        if y.min() < -ROUNDING or y.max() > 1 + ROUNDING:
            cause = (
                "so divide the votes for 'same' by the number of votes, or recode it."
            )
            if y.min() < -ROUNDING:
                cause = (
                    "so recode it: if -1 means 'different', pass (y + 1) / 2, and if "
                    "it means no answer, drop those pairs."
                )
            raise ValueError(
                "y must lie in [0, 1], with 1 for 'same' and 0 for 'different', but "
                f"{describe_span(y, cause)}"
            )


def chance_of_sharing(scores: Floats) -> Floats:
    """Give each pair's chance of sharing a class, from log-odds or from logits."""
    p = softmax(np.stack([0 * scores, scores], -1) if scores.ndim == 2 else scores, -1)
    return np.einsum("nk,nk->n", p[:, 0], p[:, 1])
