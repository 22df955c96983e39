"""Putting graded answers on one scale, whoever gave them."""

from dataclasses import dataclass, replace

import numpy as np

from .._answers import RATER, AnswerKind, Rows
from .._utils import Floats, Positions

# How many times a certain answer a corrected one may be. Clipping at 1 would cut off
# the noise on one side only, and so shrink the answers.
_LIMIT = 3.0


@dataclass(frozen=True)
class RaterCorrection:
    """A rater answers ``gain * confidence + offset``, on average.

    Row r is for the rater of code r, and the last for any other.
    """

    gain: Floats  # (n_raters + 1, n_columns)
    offset: Floats  # (n_raters + 1, n_columns)
    weight: Floats  # (n_raters + 1,)

    def correct(self, kind: AnswerKind, rows: Rows) -> Rows:
        """Give the confidences that the answers point to, weighted by their worth."""
        raters = rows.columns[RATER]
        given = rows.y.reshape(len(rows), -1)
        y = (given - self.offset[raters]) / self.gain[raters]
        tie = np.where(kind.antisymmetric, 0, 0.5)
        y = np.clip(y, tie - _LIMIT * (1 - tie), tie + _LIMIT * (1 - tie))
        y = y.reshape(rows.y.shape)
        if kind.sampling != "all":
            y = _drawable(y, rows.y, kind.sampling)
        columns = {name: rows.columns[name] for name in rows.columns if name != RATER}
        weights = rows.weights * self.weight[raters]
        return replace(rows, y=y, weights=weights, columns=columns)

    def as_answered(self, confidences: Floats, raters: Positions) -> Floats:
        """Give what some raters would say to these confidences, on average."""
        columns = confidences.reshape(len(raters), -1)
        answers = self.gain[raters] * columns + self.offset[raters]
        return answers.reshape(confidences.shape)


def _drawable(y: Floats, given: Floats, sampling: str) -> Floats:
    """Keep similarities off the end where their inverse weights a selected pair."""
    if sampling == "similar":
        return np.maximum(y, np.minimum(given, 0.2))
    return np.minimum(y, np.maximum(given, 0.8))
