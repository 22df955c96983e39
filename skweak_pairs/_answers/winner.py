"""Which item has more of it: a winner, a tie or a margin of votes."""

import numpy as np
from scipy.special import logit

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import ROUNDING, AnswerKind, Estimate


class Winner(AnswerKind):
    """+1 if the second item wins, -1 if the first does, and a margin in between."""

    signal = "difference"
    antisymmetric, is_confidence = True, False

    def check(self, y: Floats) -> None:
        if np.abs(y).max() > 1 + ROUNDING:
            raise ValueError(
                "y must be +1 where the second item wins, -1 where the first does and "
                f"0 for a tie, but it runs from {y.min():g} to {y.max():g}. Divide a "
                "margin by the number of votes. For ids or codes of the winner use "
                "encode_winners, and for ratings RatingScaler, in skweak_pairs.signals."
            )

    def implied(self, first: Floats, second: Floats) -> Floats:
        """Give the mean answer, if the log-odds of the classes were the worths."""
        return np.tanh((logit(second) - logit(first)) / 2)

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        raise NotImplementedError("Winners give an accuracy only through a consensus.")

    def part_of_scale(self, rows: Rows) -> str | None:
        return None

    def may_be_shares(self, rows: Rows) -> bool:
        return 0 <= rows.y.min() < 0.5 < rows.y.max()
