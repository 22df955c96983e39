"""Graded answers: differences and similarities, and Pcomp's orders."""

from collections.abc import Iterator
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
from ..objectives import MatchingLoss
from .answer_model import AnswerModel
from .findings import check_learnt, check_sampling, check_scale
from .fitting import Fit
from .link import Link, fit_link, link_at_prior, solve_offset
from .prior import (
    Prior,
    at_prior,
    from_matching,
    from_similarities,
    matching_at,
    mean_posterior,
    reference_prior,
)
from .raters import RATER, RaterFit, evened_out
from .regression import correlation, regress

# Answers that correlate this well with the last round's would teach a pilot no more.
_SETTLED = 0.97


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
        self.kind, self.needs_pilot = self.method.kind, RATER in self.given.rows.columns
        self._taught = evened_out(self.given.rows)

    def pilot_problem(self) -> Problem:
        return self.given.with_main(rows=self._taught)

    def aligned(self, scores: Floats, own: Floats, first: Floats) -> Floats:
        """Each model of similarities has named the classes as it likes."""
        has_turned = not self.kind.names_classes and np.vdot(own, first) < 0
        return -scores if has_turned else scores

    def fit_raters(self, scores: Floats) -> None:
        rows = self.given.rows
        # A rater may understand one question and not the other.
        kinds = (Similarity(), Difference()) if self.kind.columns else (self.kind,)
        columns = zip(kinds, rows.y.reshape(len(rows), -1).T, strict=True)
        self._questions = [_Question(k, scores, replace(rows, y=y)) for k, y in columns]
        last = self._questions[-1]
        rough = self._correction([1 / q.lines.boldest for q in self._questions])
        self.r2, self.raters = last.r2, last.report(rough.weight)
        taught = self._taught, rough.correct(self.kind, rows, rows.columns[RATER])
        before, after = ((r.y - self.kind.tie).T * r.weights for r in taught)
        self.is_settled = (
            correlation(before, after, np.ones(1), centred=False) > _SETTLED
        )
        self._taught = taught[1]

    def _correction(self, common_gains: list[float]) -> RaterCorrection:
        gain = np.column_stack([q.gain for q in self._questions]) * common_gains
        bias = np.column_stack([q.lines.bias for q in self._questions])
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
        rows = self.correction.correct(self.kind, rows, rows.columns[RATER])
        return self.given.with_main(rows=rows)

    @cached_property
    def _matching(self) -> Problem:
        """Only now may pairs be swapped, which would have hidden a lean to one side."""
        rows = (self._corrected if self.method.calibrate else self.given).rows
        return self.given.with_main(rows=self.method.arrange(replace(rows, columns={})))

    def settle_prior(self) -> Prior:
        kind, given, positive_class, _, risk, calibrate, _ = self.method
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
            shared = reference_prior(
                self.backbone, kind, self._corrected, is_own=is_own
            )
            prior = prior._replace(reference=shared)
        return prior._replace(fit=None) if risk else prior

    def problem(self, prior: float) -> Problem:
        if not self.method.risk:
            return matching_at(self._matching, self.kind, prior)
        problem = at_prior(self._matching, self.method.risk(prior), prior)
        return replace(problem, criterion=partial(self._calibrated_loss, prior))

    def _calibrated_loss(self, prior: float, scores: Floats, rows: Rows) -> float:
        """Judge scores as they would be delivered. A risk itself is too noisy."""
        return self.kind.held_out_loss(self._link(prior, scores, rows)(scores), rows)

    def _link(self, prior: float, scores: Floats, rows: Rows) -> Link:
        if not self.method.calibrate:
            return Link()
        if self.kind.sampling == "pcomp":
            # Scores far smaller than log-odds would all be pushed to one side.
            scale = max(1, 3 / score_moments(scores, rows.weights)[1])
            # All items are `prior` times the losers, plus the rest times the winners.
            offset = solve_offset(scale * scores, rows.weights, prior, prior)
            return Link(1.0, offset / scale)
        # The items of selected pairs are not a sample of all items.
        pull = prior if self.kind.sampling == "all" else None
        return fit_link(MatchingLoss(self.kind.signal, pull), prior, scores, rows)

    def calibrate(self, fit: Fit, prior: float) -> Link:
        if self.method.risk:
            return self._link(prior, fit.scores, fit.rows)
        if fit.problem.pool is None or not (
            self.method.prior and self.kind.names_classes
        ):
            return Link()
        # The prior could not pull on chosen pairs, so it pulls on the pool now.
        loss, pool = MatchingLoss(self.kind.signal).on(fit.rows), fit.population[0]
        best = minimize_scalar(
            lambda s: loss(fit.scores + s) + (expit(pool + s).mean() - prior) ** 2,
            bounds=sorted([0, link_at_prior(1, prior, pool).offset]),
        )
        return Link(1.0, float(best.x))

    def findings(self, fit: Fit) -> Iterator[Finding]:
        # Correcting stretches timid answers, but only hides what else is wrong.
        is_hidden = self.kind.scale_problem(self.given.rows)
        rows = (self.given if is_hidden else self._matching).rows
        yield from check_scale(self.kind, rows, self.method.prior)
        # Uncalibrated scores may classify well and still match badly.
        if self.method.calibrate and self.kind.is_confidence:
            yield from check_learnt(fit.r2, len(rows))
        yield from check_sampling(self.kind)


class _Question:
    """One column of the answers, and what a pilot's scores show of its raters."""

    def __init__(self, kind: AnswerKind, scores: Floats, given: Rows) -> None:
        self.kind, self.size, raters = kind, 1 - kind.tie, given.columns[RATER]
        answers = (given.y - kind.tie) / self.size
        expected = (kind.implied(*expit(scores).T) - kind.tie) / self.size
        # If the winner was always stored on one side, the sides shown are lost.
        leans = not kind.antisymmetric or answers.min() < 0 < answers.max()
        self.lines = regress(expected, answers, given.weights, raters, leans=leans)
        gain, _, bias, precision, *_ = self.lines
        self.gain = np.copysign(np.maximum(np.abs(gain), 0.01), gain)
        usual = np.average(precision[raters], weights=given.weights)
        self.weight = np.maximum((precision + 1e-12) / (usual + 1e-12), 1e-4)

        y = (answers - bias[raters]) / self.gain[raters]
        rows = Rows(given.index, y, given.weights * self.weight[raters])
        found = correlation(expected, y, rows.weights, centred=not kind.antisymmetric)
        # The pilot may have followed the raters who answer backwards.
        step, sign = -(-len(rows) // 3000), -1 if found < 0 else 1
        self.r2, self._rows, self._scores = (
            found**2,
            rows[::step],
            sign * scores[::step],
        )

    def report(self, weight: Floats) -> RaterFit:
        gain, gain_std, bias, _, lean, _ = self.lines
        # What all raters add to similarities cannot be told from a change in the prior.
        shared = lean * gain if self.kind.antisymmetric else 0.0
        return RaterFit(gain, gain_std, self.size * bias + shared, weight)

    def common_gain(self) -> float:
        """Say how much of the scale the typical rater uses.

        Decisive answers are taken for certain ones. On a hard task they are not, and
        the held-out scores then match them worse: if so, the boldest raters count as
        calibrated. A freely fitted gain would mistake weak features for timid raters.
        """
        rows, by_boldest = self._rows, 1 / self.lines.boldest
        # The size of a decisive answer, however rare, is the median by squares. The
        # weight is squared too, as that of a guesser only just cancels a huge answer.
        order = np.argsort(np.abs(rows.y))
        squares = np.cumsum((rows.weights * rows.y)[order] ** 2)
        reach = rows.y[order[np.searchsorted(squares, squares[-1] / 2)]]
        if (by_reach := float(np.clip(abs(reach), 0.2, 1))) > 0.9 * by_boldest:
            return max(by_reach, by_boldest)
        is_hard = self._error(by_reach) > 1.01 * self._error(by_boldest)
        return by_boldest if is_hard else by_reach

    def _error(self, gain: float) -> float:
        loss, scores = MatchingLoss(self.kind.signal), self._scores
        rows = replace(self._rows, y=self.kind.tie + self.size * self._rows.y / gain)
        link = fit_link(loss, mean_posterior(scores, rows.weights), scores, rows)
        return gain**2 * loss.on(rows)(link(scores))
