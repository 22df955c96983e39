"""Answers that pick one item of a pair."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import digamma, expit

from .._pairs import SHARE, Mentions, Pairs, Rows, recurring_items
from .._utils import Floats, Mask
from .base import AnswerKind, Estimate, score_moments
from .reading import RECODED, ROUNDING, describe_span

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


class Order(AnswerKind):
    """+1 if the second item is the likelier positive, and -1 if the first is."""

    signal, sampling = "difference", "pcomp"
    antisymmetric, is_confidence = True, False

    def check(self, y: Floats) -> None:
        if len(others := y[np.abs(y) != 1]):
            raise ValueError(
                "y must be +1 where the second item is more likely positive and -1 "
                f"where the first is, but it holds {others[0]:g}. Recode 0/1 as 2 * y "
                "- 1. People's choices, ties and margins suit BradleyTerryClassifier, "
                f"and graded differences ConfidenceMatchingClassifier. {RECODED}"
            )

    def standard_form(self, items: Any, rows: Rows) -> Rows:
        """Put the winner second. The method has no use for raters."""
        rows = self.swap(replace(rows, columns={}), rows.y < 0)
        return super().standard_form(items, rows)

    def implied(self, first: Floats, second: Floats) -> Floats:
        """Give the mean answer: an order is drawn unless the classes contradict it."""
        return (second - first) / (2 - first * (1 - second) - second * (1 - first))

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        """Use Pcomp's unbiased risk under the 0-1 loss."""
        loser, winner = np.where(rows.y[:, None] > 0, predicted, predicted[:, ::-1]).T
        missed = (1 - winner) - (1 - prior) * (1 - loser)
        false_alarms = loser - prior * winner
        return Estimate.mean(1 - missed - false_alarms, rows.weights)

    def held_out_loss(self, scores: Floats, rows: Rows) -> float:
        """Give the Brier score of the order, at the best of a few scales."""
        _, spread = score_moments(scores, rows.weights)
        means = (self.implied(*expit(s / spread * scores).T) for s in (1, 2, 4, 8))
        error = min(rows.weights @ (mean - rows.y) ** 2 for mean in means)
        return float(error / 4 / rows.weights.sum())
