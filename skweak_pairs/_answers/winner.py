"""Which item has more of it: a winner, a tie or a margin of votes."""

import numpy as np
from scipy.special import logit

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import AnswerKind, Estimate
from .reading import ROUNDING, describe_span


class Winner(AnswerKind):
    """+1 if the second item wins, -1 if the first does, and a margin in between."""

    signal = "difference"
    antisymmetric, is_confidence = True, False

    def check(self, y: Floats) -> None:
        if np.abs(y).max() > 1 + ROUNDING:
            cause = (
                "so divide a margin by the number of votes. For ids or codes of the "
                "winner use encode_winners, and for ratings RatingScaler, in "
                "skweak_pairs.signals."
            )
            raise ValueError(
                "y must be +1 where the second item wins, -1 where the first does and "
                f"0 for a tie, but {describe_span(y, cause)}"
            )

    def implied(self, first: Floats, second: Floats) -> Floats:
        """Give the mean answer, if the log-odds of the classes were the worths."""
        return np.tanh((logit(second) - logit(first)) / 2)

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        raise NotImplementedError("Winners give an accuracy only through a consensus.")

    def part_of_scale(self, rows: Rows) -> str | None:
        return None
