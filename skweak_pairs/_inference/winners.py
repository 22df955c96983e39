"""Winners, ties and margins: a worth for each item, part of which only raters see."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from .._answers import score_moments
from .._pairs import Rows, are_names, assign_folds
from .._utils import Finding, Floats, Positions
from ..backbones._problem import Problem, Term
from ..backbones._scaling import standardised
from ..exceptions import WeakFitWarning
from ..objectives import Objective, WinnerLoss, WorthLoss
from .answer_model import AnswerModel
from .consensus import LOGITS_PER_DEVIATION, Consensus, as_shown, tally
from .crowd import damping
from .fitting import Fit, Link, linear_view, link_at_prior, loss_left
from .raters import apparent_lean, proven_lean

# The spread of the worths that a backbone is asked for: that of usual log-odds.
_SPREAD = 2.0
_SOME_ANSWERS = 3000
# With fewer rows, folds would say less than a flattering fit does.
_FEW_ROWS = 15


class WinnerAnswers(AnswerModel):
    """Trains beside a consensus, which tells how good the scores are.

    That rests on scores for held-out items. A model's scores for its own training
    items would leave the residuals too small, and flatter every rater.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        rows, self._positions = self.given.rows, self.given.some_items()
        places = np.zeros(self.given.items.shape[0], dtype=np.intp)
        places[self._positions] = np.arange(len(self._positions))
        rows = tally(replace(rows, index=places[rows.index]))
        self._start(rows, self._first_lean(as_shown(rows)))
        self.backbone = self.backbone._chosen(self.pilot_problem())

    def _first_lean(self, shown: Rows) -> float:
        """Fit a lean beside a linear model, or it is put down to the seated items."""
        if not (share := apparent_lean(shown)):
            return 0.0
        shown = shown.sample(_SOME_ANSWERS)
        rows = replace(shown, index=self._positions[shown.index])
        some = self.given.with_main(rows=rows).compact()
        if (matrix := linear_view(self.backbone, some)) is None:
            return 3 * np.arctanh(share)
        first, second = map(standardised(matrix).__getitem__, some.rows.index.T)
        twice = np.tile(np.arange(len(shown)), 2)
        model = LogisticRegression(C=10 / matrix.shape[1], tol=1e-3, max_iter=1000)
        weights = shown.weights[twice] * np.append(1 - shown.y, 1 + shown.y) / 2
        model.fit((second - first)[twice], np.repeat([0, 1], len(shown)), weights)
        # A consensus starts with residuals of variance 1, which hide part of it too.
        return float(model.intercept_[0] / damping(np.array(2.0)))

    def _start(self, rows: Rows, lean: float) -> None:
        self.consensus = Consensus(rows, len(self._positions), lean)
        self._by_item = self.consensus.items_recur
        if self._by_item:
            self.consensus.fit(np.zeros(len(self._positions)), rough=True)

    def pilot_problem(self) -> Problem:
        return self.problem(0.5)

    def folds(self, problem: Problem) -> Positions:
        """Deal out the items. More folds come nearer to the final model, if cheap."""
        is_cheap = self._by_item or not self.backbone._is_flexible
        n_folds, rng = 5 if is_cheap else 3, np.random.default_rng(0)
        self._scored = problem.rows.index
        if len(problem) < _FEW_ROWS:
            return 0 * self._scored
        return assign_folds(problem.distinct_index(), [1 / n_folds] * n_folds, rng)

    def aligned(self, scores: Floats, own: Floats, first: Floats) -> Floats:
        """The models are judged by their order alone."""
        return _standardised(scores, own)

    def fit_raters(self, scores: Floats) -> None:
        self.held_out = np.zeros(self.given.items.shape[0])
        if not are_names(self.given.items, self._positions):
            self.held_out[self._scored] = _standardised(scores, scores)
        found, scores = self.consensus, self.held_out[self._positions]
        self.is_settled = found.cycles_show_lean or not found.lean
        if not self.is_settled:
            shown = as_shown(found.rows)
            gaps = np.diff(scores[shown.index])[:, 0]
            self.is_settled = bool(proven_lean(gaps, shown.y, shown.weights))
        if not self.is_settled:
            return self._start(found.rows, 0.0)
        raters = found.fit(scores).raters
        self.held_out[self._positions] = found.scores
        self.raters = raters.summary(found.lean) if raters else None

    def problem(self, prior: float) -> Problem:
        rows = self._worths() if self._by_item else self._answers()
        loss = WorthLoss() if self._by_item else WinnerLoss()
        terms, criterion = [Term(rows, loss)], partial(_order_loss, loss)
        return replace(self.given, terms=terms, criterion=criterion, tuning=self.tuning)

    def _worths(self) -> Rows:
        """Ask for the worth that each item's answers point to, given its rivals'."""
        used = self.consensus.n_answers > 0
        worths, weights = (values[used] for values in self.consensus.measurements())
        worths = worths - np.average(worths, weights=weights)
        worths *= _SPREAD / (np.sqrt(np.average(worths**2, weights=weights)) or 1)
        return Rows(self._positions[used, None], worths, weights / weights.mean())

    def _answers(self) -> Rows:
        """Ask for the answers themselves, with the residuals as part of their noise."""
        found, rows = self.consensus, self.consensus.rows
        damp: Any = damping(2 * found.variance * found.gain**2)
        damp = damp if self.raters or found.lean else 1
        y = np.column_stack([(1 + rows.y) / 2, damp * found.gain, damp * found.offsets])
        return Rows(self._positions[rows.index], y, rows.weights)

    def calibrate(self, fit: Fit, prior: float) -> Link:
        """Spread the scores as far as held-out ones deserved, against the residuals."""
        # Even a model that explains nothing keeps its ranking, to be looked at.
        ratio = max(self.consensus.scale / self.consensus.variance**0.5, 0.01)
        _, spread = score_moments(fit.scores)
        scale = float(LOGITS_PER_DEVIATION * ratio / spread)
        return link_at_prior(scale, prior, fit.population[0])

    def excess_variance(self) -> float:
        """Give what the fit's own errors add to the residuals' variance."""
        found = self.consensus
        by_variance = found.variance * np.expm1(found.log_variance_std**2)
        by_flattery = found.scale**2 / 2 * (len(self._scored) < _FEW_ROWS)
        return float(by_variance + found.scale_std**2 + by_flattery)

    def label_weight(self, unit: float) -> float:
        return unit  # the loss already allows for what only the raters can see

    def findings(self, fit: Fit) -> Iterator[Finding]:
        if self.consensus.scale < 2 * self.consensus.scale_std:
            yield Finding(
                WeakFitWarning,
                "Little was learnt: on held-out items the model picks winners no "
                "better than luck. Check that the answers line up with the pairs, and "
                "that the features bear on them; else add pairs or try another "
                "backbone.",
            )


def _standardised(scores: Floats, like: Floats, weights: Any = None) -> Floats:
    centre, spread = score_moments(like, weights)
    return (scores - centre) / spread


def _order_loss(objective: Objective, scores: Floats, rows: Rows) -> float:
    """The scale is set afterwards, so a strong penalty may shrink it for nothing."""
    standard = _standardised(scores, scores, rows.weights)
    return loss_left(objective, (-2, 4), standard, rows)
