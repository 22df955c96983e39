"""Which item has more of it: a winner, a tie or a margin of votes."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._pairs import Rows, recurring_items
from .._utils import Floats
from .base import AnswerKind
from .reading import ROUNDING, describe_span


class Winner(AnswerKind):
    """+1 if the second item wins, -1 if the first does, and a margin in between."""

    family, signal = "winners", "difference"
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

    def standard_form(self, items: Any, rows: Rows) -> Rows:
        rows = rows[rows.weights > 0]
        return replace(rows, index=recurring_items(items, rows.index))
