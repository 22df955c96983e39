"""Which item is more likely positive, in pairs that were drawn as Pcomp's are."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import AnswerKind, Estimate, score_moments
from .reading import RECODED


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
