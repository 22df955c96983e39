"""One column of graded answers: its raters, and how much of the scale they use."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.optimize import leastsq
from scipy.special import expit

from .._answers import TAILED, AnswerKind, score_moments
from .._pairs import Rows
from .._utils import Floats
from .crowd import correlation, regress
from .raters import RATER, apparent_lean, proven_lean, rater_codes

_FEW_ROWS, _SOME_ROWS = 30, 3000
# Calibrated answers about an easy task reach this far. Timid ones may be this small.
_WHOLE, _LEAST = 0.83, 0.1
# Answers without noise end this soon after most of their size is accounted for.
_SHARP, _MANY = 1.12, 20
# Answers may have been exaggerated if this share of so many lie at the very ends.
_PILED_UP, _ENOUGH = 0.15, 100
# Shares of an error: what a gain must leave to overrule the answers' own look.
_BETTER, _FAR_BETTER = 0.98, 0.87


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
        """Whether the answers as a whole look one-sided, timid or exaggerated."""
        if len(some := self._given[self._some]) < _FEW_ROWS:
            return False
        is_timid = _reach(some)[0] < _WHOLE
        return bool(self.lean) or is_timid or _may_be_bold(self.kind, some)

    def first_guess(self) -> Floats:
        """Give the answers as a first pilot is to learn them, by their look alone."""
        rows = replace(self._given, y=self._given.y - self.lean)
        reach = 1 if RATER in rows.columns else max(_reach(rows)[0], _LEAST)
        return self.kind.tie + self.size * rows.y / (reach if reach < _WHOLE else 1)

    def fitted(self, scores: Floats) -> Self:
        """Give a copy that knows each rater's `gain`, `bias` and `weight`."""
        self, kind, given = copy(self), self.kind, self._given
        raters, expected = rater_codes(given), self._implied(scores.T)
        # If the winner was always stored on one side, the sides shown are lost.
        leans = not kind.antisymmetric or given.y.min() < 0 < given.y.max()
        self.lines = regress(expected, given.y, given, leans=leans)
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

    def common_gain(self) -> float:
        """Give the factor by which typical answers differ from calibrated ones.

        Decisive answers are taken for certain ones, unless the held-out scores then
        match them clearly worse, as on a hard task. A gain that was simply fitted would
        mistake weak features for timid raters.
        """
        least = 1 / self.lines.boldest  # at which the boldest raters are calibrated
        reach, better = _reach(self._rows)
        reach, whole = min(max(reach, _LEAST), 1), min(_WHOLE, 0.9 * least)
        if reach >= whole and not _may_be_bold(self.kind, self._rows):
            return max(reach, least)
        (error, slope), (plain_error, _) = self._fit_curve(None), self._fit_curve(least)
        if reach >= whole:
            is_bold = slope > 1 and error < _FAR_BETTER * plain_error
            return slope if is_bold else max(reach, least)
        if error > better * self._fit_curve(reach)[0]:
            return reach
        is_plain = error > _BETTER * plain_error or slope > whole
        return least if is_plain else max(slope, reach)

    def _fit_curve(self, gain: float | None) -> tuple[float, float]:
        """Fit a link by ``clip(gain * confidence)``, and the gain too if it is None.

        Gives the squared error, and the slope of the answers on the confidences.
        """
        y, weights = self._rows.y, self._rows.weights
        centre, spread = score_moments(self._scores, weights)
        standard, roots = (self._scores - centre).T / spread, np.sqrt(weights)
        start = np.array([max(spread, 1), centre, 1.0][: 2 if gain else 3])
        end = max(np.abs(y).max(), 1)

        def errors(point: Floats) -> Floats:
            implied = self._implied(point[0] * standard + point[1])
            answers = np.clip((gain or point[2]) * implied, -end, end)
            # The weak pull settles whatever the answers leave open.
            return np.append(roots * (answers - y), 1e-3 * roots[0] * (point - start))

        point, _, info, *_ = leastsq(errors, start, full_output=True, ftol=1e-4)
        fitted = roots * self._implied(point[0] * standard + point[1])
        slope = fitted @ (roots * y) / (fitted @ fitted + 1e-300)
        return float(info["fvec"] @ info["fvec"]), float(slope)

    def _implied(self, log_odds: Floats) -> Floats:
        return (self.kind.implied(*expit(log_odds)) - self.kind.tie) / self.size


def _reach(rows: Rows) -> tuple[float, float]:
    """Give the size of a decisive answer, however rare, and what could overrule it.

    Answers count by their squares. So does the weight, as that of a guesser only just
    cancels a huge answer.
    """
    order = np.argsort(np.abs(rows.y))
    sizes, squares = np.abs(rows.y[order]), (rows.weights * rows.y)[order] ** 2
    if not squares.any():
        return 1.0, _BETTER
    top = sizes[np.searchsorted(np.cumsum(squares), 0.9 * squares.sum())]
    typical = np.average(sizes.clip(max=top) ** 2, weights=squares)
    # A rare class may have no item that surely belongs to it, unless many look alike.
    if typical > TAILED * np.average(rows.y**2, weights=rows.weights**2):
        return float(top) if np.sum(sizes * _SHARP > top) > _MANY else 1.0, _BETTER
    # The end of a scale of points, or of clipped noise, is no sign of an end to these.
    if sizes[-1] < _SHARP * top and sizes[-1] > sizes[-2:][0]:
        return float(top), _FAR_BETTER
    return float(typical**0.5), _BETTER


def _may_be_bold(kind: AnswerKind, rows: Rows) -> bool:
    """Whether differences pile up at their ends, with none beyond."""
    size = np.abs(rows.y)
    at_ends = np.average(size >= size.max(), weights=rows.weights)
    return kind.antisymmetric is True and len(rows) >= _ENOUGH and at_ends > _PILED_UP
