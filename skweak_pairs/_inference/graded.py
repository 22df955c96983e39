"""Graded answers: differences and similarities, and Pcomp's orders."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from .._answers import AnswerKind, Difference, Similarity, score_moments
from .._pairs import Rows
from .._utils import Finding, Floats, Positions
from ..backbones._problem import Problem
from ..exceptions import WeakFitWarning
from ..objectives import MatchingLoss
from .answer_model import AnswerModel
from .crowd import correlation
from .findings import check_learnt, check_scale
from .fitting import Fit, Link, fit_link, link_at_prior, solve_offset
from .prior import Prior, from_matching, from_similarities, matching_at, reference_prior
from .question import Question
from .raters import RATER, RaterFit, evened_out, rater_codes

# Answers that correlate this well with the last round's would teach a pilot no more.
_SETTLED = 0.97
_SOME_ANSWERS = 2000


class RaterCorrection(NamedTuple):
    """A rater answers ``gain * confidence + offset``. The last row is for strangers."""

    gain: Floats  # (n_raters + 1, n_columns)
    offset: Floats  # (n_raters + 1, n_columns)
    weight: Floats  # (n_raters + 1,)

    def expected(self, confidences: Floats, raters: Positions) -> Floats:
        """Give the mean answers of raters who hold these confidences."""
        columns = confidences.reshape(len(raters), -1)
        answers = self.gain[raters] * columns + self.offset[raters]
        return answers.reshape(confidences.shape)

    def correct(self, kind: AnswerKind, rows: Rows, raters: Positions) -> Rows:
        """Give the confidences that the answers point to, weighted by their worth."""
        y = (rows.y.reshape(len(rows), -1) - self.offset[raters]) / self.gain[raters]
        # Clipping at a certain answer would cut off the noise on one side only.
        reach = 3.0 * (1 - kind.tie)
        y = y.clip(kind.tie - reach, kind.tie + reach).reshape(rows.y.shape)
        # Keep similarities off the end where their inverse weights a selected pair.
        if kind.sampling == "similar":
            y = np.maximum(y, np.minimum(rows.y, 0.2))
        if kind.sampling == "dissimilar":
            y = np.minimum(y, np.maximum(rows.y, 0.8))
        return Rows(rows.index, y, rows.weights * self.weight[raters])


class GradedAnswers(AnswerModel):
    """Trains by matching or by a published risk, on answers put on one scale."""

    most_rounds = 5

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.kind, rows = self.method.kind, self.given.rows
        if RATER not in rows.columns:
            # A sample shows one rater's habits.
            rows = rows.sample(max(_SOME_ANSWERS, 3 * self.given.items.shape[1]))
        # A rater may understand one question and not the other.
        kinds = (Similarity(), Difference()) if self.kind.columns else (self.kind,)
        columns = zip(kinds, rows.y.reshape(len(rows), -1).T, strict=True)
        self._questions = [Question(kind, replace(rows, y=y)) for kind, y in columns]
        # One rater whose answers look calibrated is left alone.
        self.needs_pilot = self.kind.is_confidence and (
            RATER in rows.columns or any(q.is_in_doubt for q in self._questions)
        )
        y = np.column_stack([question.first_guess() for question in self._questions])
        self._asked = rows
        self._taught = evened_out(replace(rows, y=y.reshape(rows.y.shape)))

    def pilot_problem(self) -> Problem:
        return self.given.with_main(rows=self._taught)

    def aligned(self, scores: Floats, own: Floats, first: Floats) -> Floats:
        """Each model of similarities has named the classes as it likes."""
        has_turned = not self.kind.names_classes and np.vdot(own, first) < 0
        return -scores if has_turned else scores

    def fit_raters(self, scores: Floats) -> None:
        self._questions = [question.fitted(scores) for question in self._questions]
        rows, last = self._asked, self._questions[-1]
        rough = self._correction([1 / q.lines.boldest for q in self._questions])
        self.r2 = last.r2
        self.raters = RaterFit(*last.lines[:2], last.size * last.bias, rough.weight)
        if RATER not in rows.columns:
            return  # nobody can outvote anybody, so the first guess stands
        taught = self._taught, rough.correct(self.kind, rows, rater_codes(rows))
        before, after = ((r.y - self.kind.tie).T * r.weights for r in taught)
        likeness = correlation(before, after, np.ones(1), centred=False)
        self._taught, self.is_settled = taught[1], likeness > _SETTLED

    def _correction(self, common_gains: list[float]) -> RaterCorrection:
        gain = np.column_stack([q.gain for q in self._questions]) * common_gains
        bias = np.column_stack([q.bias for q in self._questions])
        weight = 1 / np.mean([1 / q.weight for q in self._questions], axis=0)
        tie = self.kind.tie
        return RaterCorrection(gain, tie * (1 - gain) + (1 - tie) * bias, weight)

    @cached_property
    def correction(self) -> RaterCorrection:
        """What undoes each rater's gain and bias, once those are known."""
        return self._correction([q.common_gain() for q in self._questions])

    @cached_property
    def _corrected(self) -> Problem:
        if not self.raters:
            return self.given
        rows = self.given.rows
        rows = self.correction.correct(self.kind, rows, rater_codes(rows))
        return self.given.with_main(rows=rows)

    @cached_property
    def _matching(self) -> Problem:
        """Only now may pairs be swapped, which would have hidden a lean to one side."""
        rows = (self._corrected if self.method.calibrate else self.given).rows
        return self.given.with_main(rows=self.method.arrange(replace(rows, columns={})))

    def settle_prior(self) -> Prior:
        kind, given, positive_class, _, risk, calibrate, _ = self.method
        if risk:  # whose gradient is too noisy to choose features by
            self.backbone = self.backbone._chosen(self._matching)
        # Until matching has named the classes, a prior could pull the wrong way.
        if given and (risk or kind.names_classes):
            return Prior.exactly(given)
        problem = replace(self._matching, is_trial=bool(risk))
        if risk and not kind.names_classes:
            prior = from_similarities(self.backbone, problem)
            return prior.flipped() if positive_class == "minority" else prior
        prior = from_matching(self.backbone, kind, problem)
        if kind.names_classes:
            is_own = calibrate or not self.raters
            shared = reference_prior(self.backbone, kind, self._corrected, is_own)
            prior = prior._replace(reference=shared)
        return prior._replace(fit=None) if risk else prior

    def problem(self, prior: float) -> Problem:
        problem = matching_at(self._matching, self.kind, prior)
        if not self.method.risk:
            return problem
        problem = problem.with_main(objective=self.method.risk(prior))
        link = partial(self._link, problem.hints.saddle_at_zero, prior)
        return replace(problem, criterion=partial(self._calibrated_loss, link))

    def _calibrated_loss(self, link: Callable, scores: Floats, rows: Rows) -> float:
        """Judge scores as they would be delivered. A risk itself is too noisy."""
        return self.kind.held_out_loss(link(scores, rows)(scores), rows)

    def _link(self, is_even: bool, prior: float, scores: Floats, rows: Rows) -> Link:
        """A risk that is even in the scores leaves their sign to the prior."""
        link = self._rising_link(prior, scores, rows)
        if not is_even:
            return link
        scale, offset, _ = self._rising_link(prior, -scores, rows)
        loss = MatchingLoss(self.kind.signal, prior).on(rows)
        return min(link, Link(-scale, offset), key=lambda each: loss(each(scores)))

    def _rising_link(self, prior: float, scores: Floats, rows: Rows) -> Link:
        if not self.method.calibrate:
            return Link()
        if self.kind.sampling == "pcomp":
            # Scores far smaller than log-odds would all be pushed to one side.
            scale = max(1, 3 / score_moments(scores, rows.weights)[1])
            # All items are `prior` times the losers, plus the rest times the winners.
            offset = solve_offset(scale * scores, rows.weights, prior, prior)
            return Link(1.0, offset / scale)
        # The items of selected pairs are not a sample of all items.
        is_fair = self.kind.sampling == "all" and self.given.pool is None
        pull = prior if is_fair else None
        return fit_link(MatchingLoss(self.kind.signal, pull), prior, scores, rows)

    def calibrate(self, fit: Fit, prior: float) -> Link:
        kind, given, _, _, risk, calibrate, _ = self.method
        is_even = fit.problem.hints.saddle_at_zero
        link = self._link(is_even, prior, fit.scores, fit.rows) if risk else Link()
        can_pull = given and calibrate and kind.names_classes and kind.is_confidence
        if fit.problem.pool is None or not can_pull:
            return link
        # The prior could not pull on chosen pairs, so it pulls on the pool now.
        loss, scores = MatchingLoss(kind.signal).on(fit.rows), link(fit.scores)
        pool = link(fit.population[0])
        best = minimize_scalar(
            lambda s: loss(scores + s) + (expit(pool + s).mean() - prior) ** 2,
            bounds=sorted([0, link_at_prior(1, prior, pool).offset]),
        )
        return link._replace(offset=link.offset + float(best.x))

    def findings(self, fit: Fit) -> Iterator[Finding]:
        # Correcting stretches timid answers, but only hides what else is wrong.
        is_hidden = self.kind.scale_problem(self.given.rows)
        rows = (self.given if is_hidden else self._matching).rows
        yield from check_scale(self.kind, rows, self.method.prior)
        # Uncalibrated scores may classify well and still match badly.
        if self.method.calibrate and self.kind.is_confidence:
            yield from check_learnt(fit.r2, len(rows))
        if (sampling := self.kind.sampling) in ("similar", "dissimilar"):
            yield Finding(
                WeakFitWarning,
                f"With only {sampling} pairs, the Sconf risk is known to collapse to "
                "one class. If you can, draw pairs at random (sampling='all').",
            )
