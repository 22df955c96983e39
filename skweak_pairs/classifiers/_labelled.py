"""Learning from a few labels, once the pairs alone have been fitted.

That first fit has seen no label, so the labels can judge it fairly: its sign, its
boundary and its confidence. Then they join the loss for a second fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._answers import Rows, score_moments, votes_against
from .._estimation.calibration import fit_offset
from .._estimation.labels import (
    are_reversed,
    check_similarities,
    fit_stretch_and_shift,
    warn_of_renamed_classes,
)
from .._estimation.prior import (
    POOR_R2,
    given_prior,
    mean_posterior,
    prior_from_differences,
    stated_majority,
    why_unsettled,
)
from .._pairs import standard_form
from .._utils import Floats
from ..backbones import Linear
from ..backbones._problem import Term
from ..objectives import SupervisedRisk
from ._fitting import PAIRS_TO_FIT_ON, Fit, fit_backbone

# Even answers that are matched exactly leave the labels some say.
_LEAST_UNEXPLAINED = 0.05
_LITTLE_R2 = 0.1


def learn_labels(model: Any, fit: Fit, labels: Rows, answers: Rows) -> Fit:
    """Correct a pair classifier's `fit` by labels, and fit it again with them."""
    items = fit.task.items
    labels = standard_form(items, labels)
    scores = fit.backbone._row_scores(items, labels)[:, 0]
    log_odds, fair = _log_odds(model, scores), _log_odds(model, fit.fair[0])
    is_reversed = are_reversed(
        log_odds, labels.y, fair, may_be_noise=fit.r2 < _LITTLE_R2
    )
    if model._answer_kind.names_classes:
        if is_reversed and _follows(fit, answers):
            raise ValueError(
                "The labels contradict the answers, which put the items labelled "
                "positive below the others. The sign may be reversed: y must be above "
                "zero where the second item is the more positive. Pass -y, or check "
                "which label is 1."
            )
    else:
        check_similarities(answers, labels, items.shape[0])
        if stated_majority(given_prior(model.prior), model.positive_class) is None:
            if votes_against(log_odds, labels.y):
                model._flip()
        elif is_reversed:
            warn_of_renamed_classes()
            model._flip()
    if _is_boundary_open(model, fit):
        _settle_boundary(model, fit, scores, labels.y)
    again = _refit(model, fit, labels)
    model.backbone_ = again.backbone
    if not model._is_as_published:
        _carry_calibration(model, fit, again, _say(labels, fit))
    return again._replace(raters=fit.raters)


def _follows(fit: Fit, answers: Rows) -> bool:
    """Whether the model clearly sides with the answers, and so speaks for them."""
    rows = answers.sample(PAIRS_TO_FIT_ON)
    gaps = np.diff(fit.backbone._row_scores(fit.task.items, rows))[:, 0]
    votes = gaps * rows.y.reshape(len(rows), -1)[:, -1]
    return bool(votes.sum() > 3 * np.sqrt(votes @ votes))


def _log_odds(model: Any, scores: Floats) -> Floats:
    return model._scale * scores + model._offset


def _say(labels: Rows, fit: Fit) -> float:
    """Give 0 if the labels are a few beside the pairs, up to 1 if they are far more."""
    return len(labels) ** 2 / (len(labels) ** 2 + len(fit.task) ** 2)


def _is_boundary_open(model: Any, fit: Fit) -> bool:
    """Whether labels know better. They are few, and seldom drawn at random."""
    if model._is_as_published or not fit.task.has_both_labels:
        return False
    if not model._answer_kind.names_classes:  # similarities place it themselves
        return fit.r2 < POOR_R2
    scores, weights = fit.fair
    _, low, high = prior_from_differences(_log_odds(model, scores), weights)
    is_unsettled = why_unsettled(low, high, fit.r2) is not None
    return is_unsettled or not model._answer_kind.is_confidence


def _settle_boundary(model: Any, fit: Fit, scores: Floats, labels: Floats) -> None:
    fair, weights = fit.fair
    before = model._scale
    # The labels could not move a model that the pairs have left flat.
    model._scale /= min(score_moments(before * fair, weights)[1], 1)
    model._offset = fit_offset(model.prior_, model._scale * fair)
    stretch, shift = fit_stretch_and_shift(_log_odds(model, scores), labels)
    if not given_prior(model.prior):
        corrected = stretch * (_log_odds(model, fair) + shift)
        model._set_prior(mean_posterior(corrected, weights))
        model._reference_prior = None
    model._scale *= stretch
    model._offset = fit_offset(model.prior_, model._scale * fair)
    model._label_stretch = model._scale / before


def _refit(model: Any, first: Fit, labels: Rows) -> Fit:
    task, backbone = first.task, first.backbone
    unexplained = float(np.clip(1 - first.r2, _LEAST_UNEXPLAINED, 1))
    # Twice a row's usual loss is the unit that makes a sum of losses a likelihood.
    unit = 2 * task.null_loss * unexplained
    ratio = len(labels) / len(task)
    weight = model._label_weight * unit * ratio
    risk = SupervisedRisk(scale=model._scale, offset=model._offset)
    task = replace(task, terms=[*task.terms, Term(labels, risk, weight)])
    if isinstance(backbone, Linear):
        start = backbone._measured_on(task)
        # A penalty that suits noisy answers is too weak for a few labels beside them.
        start.l2_ *= 1 + 2 * unexplained * min(10 * ratio, 1)
        # As labels come to outnumber the pairs, move to logistic regression's penalty.
        theirs, say = weight * model._scale**2 / len(labels), _say(labels, first)
        start.l2_ = start.l2_ ** (1 - say) * theirs**say
        return fit_backbone(backbone, task, len(first.rows), start)
    # Going on from the first fit would stop early at once, so start afresh.
    fit = fit_backbone(backbone, task, len(first.rows))
    has_turned = np.vdot(fit.scores - fit.scores.mean(), first.scores) < 0
    if has_turned and not model._answer_kind.names_classes:
        # It named the classes the other way, and only learnt the labels by heart.
        return fit_backbone(backbone, task, len(first.rows), backbone)
    return fit


def _carry_calibration(model: Any, first: Fit, second: Fit, say: float) -> None:
    """Keep the first spread and mean posterior, as a few labels flatter the second."""
    (before, weights), after = first.fair, second.fair[0]
    share, own = (mean_posterior(_log_odds(model, s), weights) for s in (before, after))
    if first.task.has_both_labels and not given_prior(model.prior):
        share, *prior_and_bounds = (
            p + say * (own - p) for p in (share, model.prior_, *model.prior_bounds_)
        )
        model._set_prior(*prior_and_bounds)
    growth = score_moments(after, weights)[1] / score_moments(before, weights)[1]
    model._scale /= growth ** (1 - say)
    model._offset = fit_offset(share, model._scale * after)
