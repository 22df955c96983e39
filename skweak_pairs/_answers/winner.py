"""Which item has more of it: a winner, a tie or a margin of votes."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import digamma

from .._pairs import SHARE, Mentions, Pairs, Rows, recurring_items
from .._utils import Floats
from .base import AnswerKind
from .reading import ROUNDING, describe_span

# Columns of `Rows`: whether a pair's order is that of two seats, and how many times too
# wide the log-odds of its answer's pairs are.
SEATED, STRETCH = "seated", "stretch"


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

    def within_answers(
        self, mentions: Mentions, rows: Rows, pairs: Pairs
    ) -> dict[str, Any]:
        """Pairs from an order of several items have no seats."""
        # Ties pull a little, so that an answer of nothing else still counts once.
        pulls = np.where(rows.y, rows.y, 1e-4) * (rows.weights > 0)
        k, shares = mentions.n_items(), mentions.shares(np.outer(pulls, [-1, 1]))
        has_id = np.not_equal(pairs.judgements, None)  # type: ignore[call-overload]
        is_one_way = len(np.unique(rows.y[has_id])) == 1
        # A best and a worst leave out the pairs between them, which are the close ones.
        # This is by how much, for equal items under Plackett-Luce: 1.1 for four.
        is_best_worst = np.isclose(shares * (k - 1) ** 2, 2 * k - 3)
        stretch = (k - 1) * (digamma(k) - digamma(1)) / (2 * k - 3)
        return {
            SHARE: shares,
            SEATED: (k < 3) & ~(has_id & is_one_way),
            STRETCH: np.where(is_best_worst, stretch, 1),
        }

    def standard_form(self, items: Any, rows: Rows) -> Rows:
        rows = rows[rows.weights > 0]
        return replace(rows, index=recurring_items(items, rows.index))
