"""Training a backbone on "same" and "different" answers."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from .._answers import (
    RATER,
    SameOrDifferent,
    chance_of_sharing,
    evened_out,
    match_classes,
)
from .._estimation.prior import POOR_R2
from .._estimation.rates import Rates, explained, fit_rates
from .._pairs import Rows
from .._utils import Floats, Positions
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._problem import Term
from ..objectives import ClassLoss, Objective, SameClassLoss
from ._first_guess import explained_by, guess_classes, refill_classes
from ._fitting import Fit, Task, fit_backbone
from ._pilots import Pilot, linear_pilot, own_pilot
from ._reference import for_linear_model

# How far scores may be stretched, as logarithms.
_LOG_STRETCHES, _PILOT_LOG_STRETCHES = (0, 2), (0, 3)
# Answers that are all alike must still leave the solvers a finite curvature above 0.
_LEAST_VARIANCE, _LEAST_SPREAD = 0.01, 1e-4
# A label counts as this many answers, which say less and are less often right.
_LABEL_WEIGHT = 5
_MOST_RESTARTS = 3


class ClassFit(NamedTuple):
    """A fit, the factor that calibrates its scores, and the rates it was made under."""

    fit: Fit
    scale: float
    rates: Rates
    # The likeliest class of each item that the fit used, and 0 for the others.
    classes: Positions


def train_on_same(backbone: Backbone, given: Task, n_classes: int) -> ClassFit:
    """Fit from a guess at the classes, and start again if that lost some."""
    has_raters = RATER in given.rows.columns
    rows = replace(evened_out(given.rows), columns={}) if has_raters else given.rows
    matrix = for_linear_model(backbone, given).items

    def fit_from(guess: Positions) -> ClassFit:
        guessed = guess[rows.index]
        rough = fit_rates(1.0 * np.equal(*guessed.T), rows)
        first = _task(backbone, given.with_main(rows=rows), n_classes, rough, guessed)
        rates = _find_rates(backbone, first, given.rows)
        return _fit(backbone, _task(backbone, given, n_classes, rates, guessed), rates)

    best = latest = fit_from(guess_classes(matrix, rows, n_classes))
    for _ in range(_MOST_RESTARTS):
        guess = refill_classes(matrix, rows, latest.classes, n_classes)
        if guess is None:
            break
        # With many classes, the way to a better fit can lead through a worse one.
        latest = fit_from(guess)
        best = max(best, latest, key=lambda found: explained_by(found.classes, rows))
    return best


def train_with_labels(
    backbone: Backbone, first: ClassFit, labels: Rows, n_classes: int
) -> ClassFit:
    """Match the labels to the classes found without them, and fit again from those."""
    task = first.fit.task
    scores = first.scale * first.fit.backbone._row_scores(task.items, labels)[:, 0]
    order = match_classes(ClassLoss(n_classes).probabilities(scores), labels.y)
    guessed = np.argsort(order)[first.classes[task.rows.index]]
    y = np.column_stack([task.rows.y[:, :-2], guessed])
    term = Term(labels, ClassLoss(n_classes), _LABEL_WEIGHT * len(labels) / len(task))
    task = replace(task, terms=[*task.terms, term])
    return _fit(backbone, task.with_main(rows=replace(task.rows, y=y)), first.rates)


def _task(
    backbone: Backbone, given: Task, n_classes: int, rates: Rates, guessed: Positions
) -> Task:
    rows, by_row = given.rows, rates.of(given.rows)
    share = np.average(rows.y, weights=rows.weights)
    spread = np.average(np.diff(by_row)[:, 0] ** 2, weights=rows.weights)
    variance = max(share * (1 - share), _LEAST_VARIANCE)
    information = max(spread, _LEAST_SPREAD) / variance / n_classes**2
    loss = SameClassLoss(n_classes, information)
    y = np.column_stack([rows.y, by_row, guessed])
    criterion = partial(_loss_left, loss, isinstance(backbone, Linear))
    terms = [Term(Rows(rows.index, y, rows.weights), loss)]
    return replace(given, terms=terms, criterion=criterion)


def _find_rates(backbone: Backbone, first: Task, given: Rows) -> Rates:
    """Take the rates from a linear pilot, or the backbone's own if that is poor."""
    found = []
    if pilot := linear_pilot(backbone, SameOrDifferent(), first):
        found.append(_rates_by(pilot, given))
    if not found or (found[0].r2 < POOR_R2 and not isinstance(backbone, Linear)):
        own = own_pilot(backbone, SameOrDifferent(), first)
        found.append(_rates_by(own, given))
    return max(found, key=lambda rates: rates.r2)


def _rates_by(pilot: Pilot, given: Rows) -> Rates:
    scores = pilot.scores(pilot.problem.rows)
    log_stretch = minimize_scalar(
        lambda log: -explained(chance_of_sharing(np.exp(log) * scores), given),
        bounds=_PILOT_LOG_STRETCHES,
        options={"xatol": 0.1},
    ).x
    return fit_rates(chance_of_sharing(np.exp(log_stretch) * scores), given)


def _fit(backbone: Backbone, task: Task, rates: Rates) -> ClassFit:
    fit, scale = fit_backbone(backbone, task), 1.0
    if isinstance(backbone, Linear):
        scale = _best_stretch(task.terms[0].objective, fit.scores, fit.rows)
    used = np.flatnonzero(task.item_weights)
    scores = fit.backbone._row_scores(task.items, Rows(used[:, None], None, None))[:, 0]
    classes = np.zeros(len(task.item_weights), dtype=np.intp)
    classes[used] = scores.argmax(axis=1) if task.outputs else scores > 0
    return ClassFit(fit, scale, rates, classes)


def _loss(loss: Objective, scores: Floats, rows: Rows) -> float:
    return float(loss.value(loss.sums(scores, rows.y, rows.weights)))


def _best_stretch(loss: Objective, scores: Floats, rows: Rows) -> float:
    best = minimize_scalar(
        lambda log: _loss(loss, np.exp(log) * scores, rows),
        bounds=_LOG_STRETCHES,
        options={"xatol": 0.1},
    )
    return float(np.exp(best.x))


def _loss_left(loss: Objective, stretches: bool, scores: Floats, rows: Rows) -> float:
    """Give the share of a constant score's loss that is left."""
    stretch = _best_stretch(loss, scores, rows) if stretches else 1.0
    return _loss(loss, stretch * scores, rows) / _loss(loss, 0 * scores, rows)
