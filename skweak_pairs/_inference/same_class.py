"""Answers of "same" and "different", about any number of classes."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._answers import chance_of_sharing
from .._pairs import Rows
from .._utils import Floats, Positions
from ..backbones._problem import Problem, Term
from ..objectives import SameClassLoss
from .answer_model import AnswerModel, Fitted
from .crowd import correlation, regress
from .first_guess import count_distinct, guess_classes, refill_classes
from .fitting import ENOUGH_ROWS, Fit, Link, fit_temperature, linear_view, loss_left
from .raters import RaterFit, evened_out, rater_codes

# The share of answers that even a flawless rater is taken to give at random. It bounds
# what one answer can cost.
_LAPSES = 0.02
# The least that a typical rater's rates are apart, so that training has a slope.
_LEAST_GAP = 0.1
_TINY = 1e-12


class Rates(NamedTuple):
    """How often each rater says "same". The last entry is for a typical one."""

    wrongly: Floats
    rightly: Floats
    # The share of the answers' variation that they explain.
    r2: float
    raters: RaterFit


class SameClassAnswers(AnswerModel):
    """Trains from a guess at the classes, made again if the pilot loses some."""

    most_rounds = 4

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._n_classes, self._even = self.method.n_classes, evened_out(self.given.rows)
        self._matrix = linear_view(self.backbone, self.given, always=True)
        self._next_guess = guess_classes(self._matrix, self._even, self._n_classes)
        # A penalty shrinks the scores. Another model's would only be flattered.
        self._log_stretches = (0, 2 if self.backbone._is_penalised else 0)

    def pilot_problem(self) -> Problem:
        shared = 1.0 * np.equal(*self._next_guess[self._even.index.T])
        rates = _fit_rates(shared, self._even)
        return self._problem(self._even, rates, self._next_guess)

    def fit_raters(self, scores: Floats) -> None:
        rows = self.given.rows
        some = slice(None, None, 1 + len(rows) // ENOUGH_ROWS)

        def loss(scores: Floats) -> float:
            chances, weights = chance_of_sharing(scores), rows.weights[some]
            return -correlation(chances, rows.y[some], weights, centred=True)

        stretch, _ = fit_temperature(loss, scores[some], (0, 3))
        self.rates = _fit_rates(chance_of_sharing(stretch * scores), rows)
        self.r2, self.raters, self._guess = *self.rates[2:], self._next_guess
        classes = self._guess.copy()
        found = scores.argmax(axis=2) if scores.ndim > 2 else 1 * (scores > 0)
        classes[rows.index] = self._held_out_classes = found
        refilled = refill_classes(self._matrix, self._even, classes, self._n_classes)
        self.is_settled = refilled is None
        self._next_guess = self._guess if refilled is None else refilled

    def problem(self, prior: float) -> Problem:
        return self._problem(self.given.rows, self.rates, self._guess)

    def _problem(self, rows: Rows, rates: Rates, guess: Positions) -> Problem:
        codes = rater_codes(rows)
        wrongly, rightly = rates.wrongly[codes], rates.rightly[codes]
        share = np.average(rows.y, weights=rows.weights)
        spread = np.average((rightly - wrongly) ** 2, weights=rows.weights)
        # Answers that are all alike must still leave the solvers a finite curvature.
        information = max(spread, 1e-4) / max(share * (1 - share), 0.01)
        loss = SameClassLoss(self._n_classes, information / self._n_classes**2)
        y = np.column_stack([rows.y, wrongly, rightly, guess[rows.index]])
        terms = [Term(Rows(rows.index, y, rows.weights), loss)]
        criterion = partial(loss_left, loss, self._log_stretches)
        return replace(self.given, terms=terms, criterion=criterion)

    def calibrate(self, fit: Fit, prior: float) -> Link:
        return Link()

    def recalibrate(self, fitted: Fitted, held_out: Floats | None) -> Fitted:
        """Fit a temperature with the rates, as a sure model makes raters look poor."""
        rows, (backbone, problem, *_) = self.given.rows, fitted.fit
        if held_out is None:
            scores = backbone._scores_at(problem.items, rows.index)
        else:
            scores = held_out[rows.index]
        some = slice(None, None, 1 + len(rows) // ENOUGH_ROWS)
        unnamed = replace(rows[some], columns={})

        def loss(scores: Floats) -> float:
            shared = chance_of_sharing(scores)
            wrongly, rightly = (ends[-1] for ends in _fit_rates(shared, unnamed)[:2])
            chance = wrongly + (rightly - wrongly) * shared
            each = unnamed.y * np.log(chance) + (1 - unnamed.y) * np.log1p(-chance)
            # Of temperatures that fit alike, take the least sure.
            return float(np.log(scores.std() + _TINY) - unnamed.counts @ each)

        stretch = 1.0
        if fitted.learnt_from != "labels":
            is_flattered = held_out is None and backbone._is_flexible
            stretch, _ = fit_temperature(loss, scores[some], (-2, 2 - 2 * is_flattered))
        self.rates = _fit_rates(chance_of_sharing(stretch * scores), rows)
        self.raters = self.rates.raters
        return fitted._replace(link=Link(stretch))

    def n_classes_found(self) -> int:
        """Count the classes of the last pilot that its held-out answers tell apart."""
        return count_distinct(self._held_out_classes, self._even)

    def label_weight(self, unit: float) -> float:
        return 5.0  # the loss is a likelihood's already


def _fit_rates(shared: Floats, rows: Rows) -> Rates:
    """Regress the answers on the chance that each pair shares a class.

    Each rater's line is shrunk towards the crowd's, and its ends are their rates.
    """
    centre, share = (np.average(v, weights=rows.weights) for v in (shared, rows.y))
    x, y = shared - centre, rows.y - share
    codes, lines = rater_codes(rows), regress(x, y, rows, leans=True)
    gain, bias = lines.gain, lines.bias + lines.gain * lines.lean
    x, y = gain[codes] * x, y - bias[codes]
    slope = rows.weights @ (x * y) / (rows.weights @ x**2 + _TINY)
    r2 = correlation(x, y, rows.weights, centred=False) ** 2

    ends = share + bias + np.outer([-centre, 1 - centre], gain * max(slope, _LEAST_GAP))
    lapse = _LAPSES * np.clip(share, 0.01, 0.99)
    wrongly, rightly = ends.clip(lapse, 1 - _LAPSES + lapse)
    usual = wrongly + centre * (rightly - wrongly)
    weight = (rightly - wrongly) ** 2 / (usual * (1 - usual))
    weight /= np.average(weight[codes], weights=rows.weights) + _TINY
    return Rates(wrongly, rightly, r2, RaterFit(gain, lines.gain_std, bias, weight))
