"""One column of graded answers, and what a pilot's scores show of its raters."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import expit

from .._answers import AnswerKind
from .._pairs import Rows
from .._utils import Floats
from .raters import RATER, RaterFit, rater_codes
from .regression import ONE_RATER, correlation, regress
from .scale import common_gain, first_gain, may_be_off_scale
from .seats import apparent_lean, proven_lean

_FEW_ROWS, _SOME_ROWS = 30, 3000


class Question:
    """Holds the answers with 0 for a tie and 1 for certain."""

    def __init__(self, kind: AnswerKind, given: Rows) -> None:
        self.kind, self.size = kind, 1 - kind.tie
        self._given = replace(given, y=(given.y - kind.tie) / self.size)
        self._some = slice(None, None, -(-len(given) // _SOME_ROWS))
        # What all raters add to similarities cannot be told from a change in the prior.
        self.lean = apparent_lean(self._given) if kind.antisymmetric else 0.0

    @property
    def is_in_doubt(self) -> bool:
        """Whether the answers as a whole may need correcting."""
        some = self._given[self._some]
        is_off = bool(self.lean) or may_be_off_scale(self.kind, some)
        return is_off and len(some) >= _FEW_ROWS

    def first_guess(self) -> Floats:
        """Give the answers as a first pilot is to learn them."""
        rows = replace(self._given, y=self._given.y - self.lean)
        gain = 1 if RATER in rows.columns else first_gain(rows)
        return self.kind.tie + self.size * rows.y / gain

    def fitted(self, scores: Floats) -> Self:
        """Give a copy that knows each rater's `gain`, `bias` and `weight`."""
        self, kind, given = copy(self), self.kind, self._given
        raters, self.lines = rater_codes(given), ONE_RATER
        expected = (kind.implied(*expit(scores).T) - kind.tie) / self.size
        if RATER in given.columns:
            # If the winner was always stored on one side, the sides shown are lost.
            leans = not kind.antisymmetric or given.y.min() < 0 < given.y.max()
            self.lines = regress(expected, given.y, given, raters, leans=leans)
        gain, _, bias, precision, *_ = self.lines
        self.gain = np.copysign(np.maximum(np.abs(gain), 0.01), gain)
        usual = np.average(precision[raters], weights=given.weights)
        self.weight = np.maximum((precision + 1e-12) / (usual + 1e-12), 1e-4)

        y = (given.y - bias[raters]) / self.gain[raters]
        weights = given.weights * self.weight[raters]
        lean = self.lean and proven_lean(expected, y, weights)
        self.bias, rows = bias + lean * self.gain, Rows(given.index, y - lean, weights)
        found = correlation(expected, rows.y, weights, centred=not kind.antisymmetric)
        # The pilot may have followed the raters who answer backwards.
        self._scores = np.copysign(1, found) * scores[self._some]
        self.r2, self._rows = found**2, rows[self._some]
        return self

    def report(self, weight: Floats) -> RaterFit:
        """Give what the user is told of the raters."""
        return RaterFit(*self.lines[:2], self.size * self.bias, weight)

    def common_gain(self) -> float:
        """Say how much of the scale the typical rater uses."""
        return common_gain(self.kind, self._scores, self._rows, 1 / self.lines.boldest)
