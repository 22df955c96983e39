"""Learning from a few labels, once the pairs alone have been fitted.

That first fit has seen no label, so the labels can judge it fairly: its sign, its
boundary and its confidence. Then they join the loss for a second fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, log_softmax, logit
from scipy.stats import mannwhitneyu

from .._answers import match_classes, score_moments
from .._pairs import Rows
from .._utils import Finding, Floats
from ..backbones._problem import Problem, Term, Tuning
from ..exceptions import LabelWarning
from ..objectives import ClassLoss, Objective, SupervisedRisk
from .answer_model import Fitted
from .cross_fitting import out_of_fold
from .findings import CLEARLY
from .fitting import (
    ENOUGH_ROWS,
    POOR_R2,
    Fit,
    Link,
    fit_backbone,
    fit_platt,
    fit_temperature,
    link_at_prior,
)
from .prior import Prior, from_differences, mean_posterior, stated_majority

_N_FOLDS, _LEAST_OF_A_CLASS = 4, 4
# The standard errors by which held-out labels must favour another fit than the usual:
# the answers alone, the labels alone, and both with the labels in the lead.
_AHEAD = np.array([0, 1.0, 1.25, 0.5])
# In the lead, the labels count as if there were this many of them for each pair.
_LEAD = 10


def learn_labels(first: Fitted, labels: Rows) -> Fitted:
    """Correct a fit by labels, and fit it again with them."""
    fit, link, method = first.fit, first.link, first.model.method
    scores = fit.backbone._scores_at(fit.problem.items, labels.index)[:, 0]
    is_reversed = not fit.problem.outputs and _are_reversed(
        link(scores), labels.y, link(fit.population[0]), may_be_noise=fit.r2 < 0.1
    )
    _refuse_if_backwards(first, labels, is_reversed)
    if method.kind.family == "classes":
        probabilities = ClassLoss(method.n_classes).activate(link(scores))
        found = match_classes(probabilities, labels.y)[labels.y.astype(np.intp)]
        return _best_source(first, replace(labels, y=1.0 * found))

    if not method.kind.names_classes:
        first = _named(first, link(scores), labels.y, is_reversed)
    if not method.calibrate:
        return _with_labels(first, labels)
    first = _placed(first, scores, labels.y) if np.ptp(labels.y) else first
    return _best_source(first, labels)


def _with_labels(first: Fitted, labels: Rows, boost: float = 1.0) -> Fitted:
    """Fit again, with each label counting `boost` times as much as usual."""
    link, method = first.link, first.model.method
    again = _refit(first, link, labels, boost)
    if method.kind.family == "classes":
        return first._replace(fit=again, learnt_from="both")
    if not method.kind.names_classes and _has_turned(again, first.fit):
        # It named the classes the other way, and only learnt the labels by heart.
        turned = Link(-link.scale, link.offset)
        again = _refit(first, turned, labels, boost)
        link = turned if _has_turned(again, first.fit) else link
    second = first._replace(fit=again, link=link, learnt_from="both")
    return _recalibrated(first, second, labels, boost) if method.calibrate else second


def votes_against(log_odds: Floats, labels: NDArray[Any]) -> bool:
    """Whether labels of 0 and 1 side with the opposite of a model's classes."""
    signs = 2 * labels - 1
    # The items vote; their confidence only breaks a tie.
    return bool((signs @ np.sign(log_odds) or signs @ np.tanh(log_odds / 2)) < 0)


def _are_reversed(
    scores: Floats, labels: Any, others: Floats, *, may_be_noise: bool = False
) -> bool:
    """Whether positives score clearly lower. `others` stand in for an absent class."""
    groups = scores[labels == 1], scores[labels == 0]
    positives, negatives = (g if len(g) else others.ravel() for g in groups)
    in_order, chance = mannwhitneyu(positives, negatives, alternative="less")
    is_stark = in_order < len(positives) * len(negatives) / 4 and not may_be_noise
    # Three labels of each class, all in the wrong order, just reach the first. Scores
    # that say nothing of the labels would reach it one time in twenty.
    return chance < (0.051 if is_stark else 0.001)


def _refuse_if_backwards(first: Fitted, labels: Rows, is_reversed: bool) -> None:
    rows, items = first.model.given.rows, first.fit.problem.items
    if not first.model.method.kind.names_classes:
        by_item = np.full(items.shape[0], np.nan)
        by_item[labels.index[:, 0]] = labels.y
        known = ~np.isnan(gaps := np.diff(by_item[rows.index])[:, 0])
        if known.any() and _are_reversed(rows.y[known], gaps[known] == 0, rows.y):
            raise ValueError(
                "The labels contradict the answers, which call items of one class less "
                "alike than the others. The scale may be reversed: y must be 1 for the "
                "same class. Pass 1 - y, or check the labels."
            )
    elif is_reversed:
        # Only a model that clearly sides with the answers speaks for them.
        rows = rows.sample(ENOUGH_ROWS)
        gaps = np.diff(first.fit.backbone._scores_at(items, rows.index))[:, 0]
        votes = gaps * rows.y.reshape(len(rows), -1)[:, -1]
        if votes.sum() > CLEARLY * np.sqrt(votes @ votes):
            raise ValueError(
                "The labels contradict the answers, which put the items labelled "
                "positive below the others. The sign may be reversed: y must be above "
                "zero where the second item is the more positive. Pass -y, or check "
                "which label is 1."
            )


def _named(first: Fitted, log_odds: Floats, y: Floats, is_reversed: bool) -> Fitted:
    """Let the labels name the classes. To overrule a parameter, they must be clear."""
    if stated_majority(*first.model.method[1:3]) is None:
        return first.flipped() if votes_against(log_odds, y) else first
    finding = Finding(
        LabelWarning,
        "The labels contradict prior or positive_class about which class is positive, "
        "and the labels were followed. Correct the parameter, or check which label "
        "is 1.",
    )
    return first.flipped()._replace(label_findings=(finding,)) if is_reversed else first


def _placed(first: Fitted, scores: Floats, y: Floats) -> Fitted:
    """Scale by Platt's method, if the answers leave the boundary open.

    Otherwise they know better, as labels are few and seldom drawn at random.
    """
    (model, fit, link, prior, *_), kind = first, first.model.method.kind
    population, weights = fit.population
    is_open = fit.r2 < POOR_R2
    if kind.names_classes:
        doubts = from_differences(link(population), weights, fit.r2).findings
        is_open = bool(doubts) or not kind.is_confidence
        prior = prior._replace(findings=())
    if not is_open:
        return first._replace(prior=prior)
    # The labels could not move a model that the pairs have left flat.
    scale = link.scale / min(score_moments(link(population), weights)[1], 1)
    start = link_at_prior(scale, prior.value, population)
    stretch, shift = fit_platt(start(scores), y)
    if not model.method.prior:
        share = mean_posterior(stretch * (start(population) + shift), weights)
        prior = Prior.exactly(share)._replace(findings=prior.findings)
    placed = link_at_prior(scale * stretch, prior.value, population)
    stretch = placed.scale / link.scale
    return first._replace(link=placed, prior=prior, label_stretch=stretch)


def _dominance(n_labels: float, fit: Fit) -> float:
    """Give 0 if the labels are a few beside the pairs, up to 1 if they are far more."""
    return n_labels**2 / (n_labels**2 + len(fit.problem) ** 2)


def _refit(first: Fitted, link: Link, labels: Rows, boost: float) -> Fit:
    fit, problem = first.fit, first.fit.problem
    # Even answers that are matched exactly leave the labels some weight.
    unexplained = float(np.clip(1 - fit.r2, 0.05, 1))
    ratio = boost * len(labels) / len(problem)
    # Twice a row's usual loss is the unit that makes a sum of losses a likelihood.
    weight = first.model.label_weight(2 * problem.null_loss * unexplained) * ratio
    term = Term(labels, _label_loss(problem, link), weight)
    problem = replace(problem, terms=[*problem.terms, term])
    if l2 := fit.backbone._chosen_l2:
        # A penalty that suits noisy answers is too weak for a few labels beside them.
        l2 *= 1 + 2 * unexplained * min(10 * ratio, 1)
        # As labels come to outnumber the pairs, move to logistic regression's penalty.
        theirs = weight * link.scale**2 / len(labels)
        share = _dominance(boost * len(labels), fit)
        problem = replace(problem, tuning=Tuning(l2 ** (1 - share) * theirs**share))
    return fit_backbone(fit.backbone, problem)._replace(r2=fit.r2)


def _label_loss(problem: Problem, link: Link) -> Objective:
    if problem.outputs:
        return ClassLoss(*problem.outputs)
    return SupervisedRisk(scale=link.scale, offset=link.offset)


def _has_turned(again: Fit, first: Fit) -> bool:
    return bool(np.vdot(again.scores - again.scores.mean(), first.scores) < 0)


def _recalibrated(first: Fitted, second: Fitted, labels: Rows, boost: float) -> Fitted:
    """Keep the first spread and mean posterior, as a few labels flatter the second."""
    (before, weights), after = first.fit.population, second.fit.population[0]
    share = mean_posterior(first.link(before), weights)
    prior, dominance = first.prior, _dominance(boost * len(labels), first.fit)
    if np.ptp(labels.y) and not first.model.method.prior:
        own = mean_posterior(second.link(after), weights)
        shares = share, *prior[:3]
        share, value, low, high = (p + dominance * (own - p) for p in shares)
        prior = prior._replace(value=value, low=low, high=high)
    growth = score_moments(after, weights)[1] / score_moments(before, weights)[1]
    link = link_at_prior(second.link.scale / growth ** (1 - dominance), share, after)
    return second._replace(link=link, prior=prior)


def _best_source(answers: Fitted, labels: Rows) -> Fitted:
    """Give the usual fit to both, unless held-out labels favour another."""
    both, model = _with_labels(answers, labels), answers.model
    codes = labels.y.astype(np.intp)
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
        fits.append(_with_labels(answers, labels, boost))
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
    risk = _label_loss(problem, Link())
    alone = replace(
        problem,
        terms=[Term(labels, risk)],
        criterion=lambda scores, rows: risk.on(rows)(scores),
        base_score=0.0 if problem.outputs else float(logit(labels.y.mean())),
        tuning=None,
    )
    fit = fit_backbone(backbone, alone, judge=problem)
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
