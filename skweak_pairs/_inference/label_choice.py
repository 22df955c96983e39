"""Letting held-out labels say whether the answers or the labels do better alone."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import log_expit, log_softmax, logit

from .._pairs import Rows
from .._utils import Finding, Floats
from ..backbones._problem import Term
from ..exceptions import LabelWarning
from ..objectives import ClassLoss, Objective, SupervisedRisk
from .answer_model import Fitted
from .fitting import judge
from .link import Link, fit_platt, fit_temperature, link_at_prior
from .out_of_fold import out_of_fold
from .prior import Prior, mean_posterior

_N_FOLDS, _LEAST_OF_A_CLASS = 4, 4
# The standard errors by which held-out labels must favour another fit than the usual:
# the answers alone, the labels alone, and both with the labels in the lead.
_AHEAD = np.array([0, 1.0, 1.25, 0.5])
# In the lead, the labels count as if there were this many of them for each pair.
_LEAD = 10


def best_source(answers: Fitted, with_labels: Callable, labels: Rows) -> Fitted:
    """Give the usual fit to both, unless held-out labels favour another.

    `with_labels` fits both, with the labels' weight multiplied by its argument.
    """
    both, model, codes = with_labels(1), answers.model, labels.y.astype(np.intp)
    is_few = np.bincount(codes, None, model.method.n_classes).min() < _LEAST_OF_A_CLASS
    if is_few or both.fit.backbone._capacity is None:
        return both
    known, folds = labels.index[:, 0], np.full(model.given.items.shape[0], -1)
    folds[known[np.argsort(codes, kind="stable")]] = np.arange(len(known)) % _N_FOLDS
    used = np.union1d(known, answers.fit.rows.index)

    def held_out(fitted: Fitted) -> Floats:
        return _losses(fitted.link(out_of_fold(fitted.fit, folds, used)[known]), codes)

    fits = [both, answers, _labels_alone(both, labels)]
    losses = list(map(held_out, fits))
    boost = _LEAD * len(answers.fit.problem) / len(labels)
    if boost > 1 and _margin(losses[0] - losses[2], -1) > 0:
        fits.append(with_labels(boost))
        losses.append(held_out(fits[-1]))
    return fits[np.argmax(list(map(_margin, losses[0] - losses, _AHEAD)))]


def _margin(gains: Floats, n_errors: float) -> float:
    return float(gains.sum() - n_errors * gains.std() * len(gains) ** 0.5)


def _losses(scores: Floats, codes: Floats) -> Floats:
    """Give each label's log-loss, once the scores have been scaled to suit them all."""
    scores = (scores - scores.mean(axis=0)) / (scores.std() + 1e-12)
    if scores.ndim == 1:
        stretch, shift = fit_platt(scores, codes)
        return -log_expit((2 * codes - 1) * stretch * (scores + shift))

    def each(scores: Floats) -> Floats:
        return -log_softmax(scores, axis=1)[np.arange(len(codes)), codes]

    return each(fit_temperature(lambda s: each(s).sum(), scores, (-1, 3))[0] * scores)


def _labels_alone(both: Fitted, labels: Rows) -> Fitted:
    model, (backbone, problem, *_) = both.model, both.fit
    risk: Objective = (
        ClassLoss(*problem.outputs) if problem.outputs else SupervisedRisk()
    )
    alone = replace(
        problem,
        terms=[Term(labels, risk)],
        criterion=lambda scores, rows: risk.on(rows)(scores),
        base_score=0.0 if problem.outputs else float(logit(labels.y.mean())),
        tuning=None,
    )
    fit = judge(copy(backbone)._fit(alone), problem)
    link, prior = Link(), both.prior
    if model.method.prior:
        link = link_at_prior(1.0, prior.value, fit.population[0])
    elif not problem.outputs:
        prior = Prior.exactly(mean_posterior(*fit.population))
    finding = Finding(
        LabelWarning,
        "Held-out labels are predicted better without the answers, so only the labels "
        "were learnt from. Check that the raters were asked about the same classes.",
    )
    fit = fit._replace(problem=alone, r2=both.fit.r2)
    # Such scores say nothing of what the raters perceive.
    return Fitted(model, fit, link, prior, np.inf, (finding,), "labels")
