"""Learning about the raters of graded answers, before the classifier is trained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._answers import (
    RATER,
    AnswerKind,
    Both,
    Difference,
    RaterFit,
    Rows,
    Similarity,
    evened_out,
)
from .._estimation.common_scale import common_gain, tie_and_size
from .._estimation.crowd import Crowd, fit_crowd
from .._estimation.prior import POOR_R2
from .._estimation.rater_correction import RaterCorrection
from .._utils import Floats
from ..backbones import Linear
from ..backbones._base import Backbone
from ..objectives import MatchingLoss
from ._fitting import Task
from ._pilots import Pilot, linear_pilot, own_pilot

_MOST_ROUNDS = 5
# Answers that correlate this well with the last round's would teach a pilot no more.
_SETTLED = 0.97
_LEAST_GAIN, _LEAST_WEIGHT = 0.01, 1e-4


class _Question(NamedTuple):
    """One column of the answers, and what a pilot's scores show of its raters."""

    kind: AnswerKind
    scores: Floats
    crowd: Crowd
    gain: Floats  # the crowd's, kept off zero
    weight: Floats
    aligned: Rows  # on the typical rater's scale, with zero for a tie
    r2: float


def learn_raters(
    backbone: Backbone, kind: AnswerKind, matching: Task
) -> tuple[RaterCorrection, RaterFit]:
    """Alternate between scoring held-out pairs and fitting the raters to the scores.

    The pilot is one linear model whatever the classifier, so the candidates of a search
    share their corrections. Only if that explains little does `backbone` have a turn.
    """
    given, rows = matching.rows, evened_out(matching.rows)
    found: list[list[_Question]] = []
    if pilot := linear_pilot(backbone, kind, matching):
        questions, rows = _alternate(pilot, kind, given, rows)
        found.append(questions)
    if not found or (questions[-1].r2 < POOR_R2 and not isinstance(backbone, Linear)):
        scores = own_pilot(backbone, kind, matching).scores(rows)
        found.append(_fit_questions(kind, scores, given))
    questions = max(found, key=lambda questions: questions[-1].r2)
    correction = _correction(questions, [_common_gain(q) for q in questions])
    return correction, _report(questions[-1], correction)


def _alternate(
    pilot: Pilot, kind: AnswerKind, given: Rows, rows: Rows
) -> tuple[list[_Question], Rows]:
    for _ in range(_MOST_ROUNDS):
        questions, taught = _fit_questions(kind, pilot.scores(rows), given), rows
        gains = [question.crowd.boldest**-1 for question in questions]
        rows = _correction(questions, gains).correct(kind, given)
        if _cosine(_pull(kind, rows), _pull(kind, taught), 1.0) > _SETTLED:
            break
    return questions, rows


def _pull(kind: AnswerKind, rows: Rows) -> Floats:
    """Give how hard each answer pulls a model away from a tie."""
    return (rows.y - np.where(kind.antisymmetric, 0, 0.5)).T * rows.weights


def _fit_questions(kind: AnswerKind, scores: Floats, given: Rows) -> list[_Question]:
    if not isinstance(kind, Both):
        return [_fit_question(kind, scores, given)]
    # A rater may understand one question and not the other.
    columns = zip((Similarity(), Difference()), given.y.T, strict=True)
    return [_fit_question(each, scores, replace(given, y=y)) for each, y in columns]


def _fit_question(kind: AnswerKind, scores: Floats, given: Rows) -> _Question:
    tie, size = tie_and_size(kind)
    raters, answers = given.columns[RATER], (given.y - tie) / size
    expected = (kind.implied(*expit(scores).T) - tie) / size
    # If the winner was always stored on one side, the sides shown are lost.
    leans = not kind.antisymmetric or answers.min() < 0 < answers.max()
    crowd = fit_crowd(expected, answers, given.weights, raters, leans=leans)

    gain = np.copysign(np.maximum(np.abs(crowd.gain), _LEAST_GAIN), crowd.gain)
    precision = crowd.precision + 1e-12
    weight = precision / np.average(precision[raters], weights=given.weights)
    weight = np.maximum(weight, _LEAST_WEIGHT)
    y, weights = (answers - crowd.bias[raters]) / gain[raters], weight[raters]
    aligned = Rows(given.index, y, given.weights * weights)

    if not kind.antisymmetric:
        expected = expected - np.average(expected, weights=aligned.weights)
        y = y - np.average(y, weights=aligned.weights)
    correlation = _cosine(expected, y, aligned.weights)
    # The pilot may have followed the raters who answer backwards.
    scores = -scores if correlation < 0 else scores
    return _Question(kind, scores, crowd, gain, weight, aligned, correlation**2)


def _cosine(a: Floats, b: Floats, weights: Floats | float) -> float:
    lengths = np.sqrt(np.sum(weights * a * a)) * np.sqrt(np.sum(weights * b * b))
    return float(np.sum(weights * a * b) / lengths) if lengths else 0.0


def _common_gain(question: _Question) -> float:
    kind, by_boldest = question.kind, 1 / question.crowd.boldest
    loss = MatchingLoss(kind.signal)
    return common_gain(kind, loss, question.scores, question.aligned, by_boldest)


def _correction(questions: list[_Question], common: list[float]) -> RaterCorrection:
    tie, size = np.transpose([tie_and_size(question.kind) for question in questions])
    gain = np.column_stack([question.gain for question in questions]) * common
    bias = np.column_stack([question.crowd.bias for question in questions])
    weight = 1 / np.mean([1 / question.weight for question in questions], axis=0)
    return RaterCorrection(gain, tie * (1 - gain) + size * bias, weight)


def _report(question: _Question, correction: RaterCorrection) -> RaterFit:
    crowd, (_, size) = question.crowd, tie_and_size(question.kind)
    std = np.sqrt(crowd.gain_variance + crowd.gain**2 * crowd.unit_variance)
    # What all raters add to similarities cannot be told from a change in the prior.
    lean = crowd.lean * crowd.gain if question.kind.antisymmetric else 0.0
    columns = (crowd.gain, std, size * crowd.bias + lean, correction.weight)
    return RaterFit(*(column[:-1] for column in columns))
