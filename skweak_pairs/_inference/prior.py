"""Estimating the class prior, and settling which class is positive."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._answers import AnswerKind
from .._pairs import Rows
from .._utils import Finding, Floats, check_prior
from ..backbones import Linear
from ..backbones._base import Backbone
from ..backbones._problem import Problem
from ..exceptions import PriorWarning
from ..objectives import MatchingLoss, Objective
from .findings import CLEARLY, standard_error, why_more_classes
from .fitting import POOR_R2, Fit, fit_backbone, fit_link, linear_view

_SOME_R2 = 0.02
_WIDE, _NEAR_BALANCE = 0.1, 0.05
_REFERENCE_PAIRS = 3000


class Prior(NamedTuple):
    """The share of positive items, and the range of those that fit as well."""

    value: float
    low: float
    high: float
    # What `score` uses in its place, so that a search measures all candidates alike.
    reference: float | None = None
    # The fit that it was read off, if that is also the classifier's own.
    fit: Fit | None = None
    findings: tuple[Finding, ...] = ()

    @classmethod
    def exactly(cls, value: float) -> "Prior":
        return cls(value, value, value)

    def flipped(self) -> "Prior":
        """Give the prior of the other class."""
        other = self.reference and 1 - self.reference
        return Prior(1 - self.value, 1 - self.high, 1 - self.low, other, *self[4:])


def given_prior(prior: object) -> float | None:
    """Check the `prior` parameter, giving None for "auto"."""
    return None if isinstance(prior, str) and prior == "auto" else check_prior(prior)


def stated_majority(prior: float | None, positive_class: str | None) -> bool | None:
    """Say if the parameters make the positives the majority, or None if silent."""
    if prior is not None and prior != 0.5:
        return prior > 0.5
    return None if positive_class is None else positive_class == "majority"


def mean_posterior(scores: Floats, weights: Floats) -> float:
    """Average the posteriors of the items of each row, staying off 0 and 1."""
    mean = np.average(expit(scores).mean(axis=1), weights=weights)
    return float(np.clip(mean, 1e-6, 1 - 1e-6))


def matching_at(matching: Problem, kind: AnswerKind, prior: float) -> Problem:
    """Start every item at the prior, and pull towards it unless pairs were chosen."""
    loss = MatchingLoss(kind.signal, prior if matching.pool is None else None)
    return replace(matching.with_main(objective=loss), base_score=float(logit(prior)))


def from_matching(backbone: Backbone, kind: AnswerKind, matching: Problem) -> Prior:
    """Read the prior off a model that matches the confidences."""
    fit = _match_without_prior(backbone, kind, matching)
    if kind.signal != "difference":
        return Prior.exactly(mean_posterior(*fit.population))._replace(fit=fit)
    return from_differences(*fit.population, fit.r2)._replace(fit=fit)


def reference_prior(
    backbone: Backbone, kind: AnswerKind, matching: Problem, is_own: bool
) -> float | None:
    """Read the prior off default linear matching on a sample of the pairs.

    None stands for the classifier's own, which is no worse or is that very model's.
    `is_own` says whether the classifier took its prior from these answers.
    """
    is_default = backbone.get_params() == Linear().get_params()
    if is_default and is_own and len(matching) <= _REFERENCE_PAIRS:
        return None
    sample = matching.sample(_REFERENCE_PAIRS)
    sample = sample.compact() if sample.pool is None else sample
    if (items := linear_view(backbone, sample)) is None:
        return None
    try:
        fit = _match_without_prior(Linear(), kind, replace(sample, items=items))
    except ValueError:  # values too large to scale, which trees do not mind
        return None
    return mean_posterior(*fit.population) if fit.r2 >= POOR_R2 else None


def _match_without_prior(backbone: Backbone, kind: AnswerKind, given: Problem) -> Fit:
    """Match the confidences, starting from a rare class if the answers point to one.

    From an even start, a model would leave the common class near one half, as moving
    all its items together changes few answers.
    """
    priors = kind.rare_priors(given.rows)
    fits = [fit_backbone(backbone, matching_at(given, kind, p)) for p in priors]
    # Ties that come from unsure raters, not a rare class, suit both sides alike.
    if fits:
        best, worst = (pick(fits, key=lambda fit: fit.r2) for pick in (max, min))
        if best.r2 > _SOME_R2 and (len(fits) == 1 or worst.r2 < best.r2 / 2):
            return best
    anchor = partial(_at_held_out_prior, kind) if kind.signal == "difference" else None
    fits.append(fit_backbone(backbone, replace(given, anchor=anchor), judge=given))
    # If nothing was learnt, the first stands: positives are the usual rarity.
    return max(fits, key=lambda fit: max(fit.r2, _SOME_R2))


def _at_held_out_prior(kind: AnswerKind, scores: Floats, rows: Rows) -> Objective:
    """Pull towards the mean posterior of a link that is fitted to held-out scores.

    A penalty would draw that to one half, where small weights move posteriors most.
    """
    start = mean_posterior(scores, rows.weights)
    link = fit_link(MatchingLoss(kind.signal), start, scores, rows)
    return MatchingLoss(kind.signal, mean_posterior(link(scores), rows.weights))


def from_differences(scores: Floats, weights: Floats, r2: float) -> Prior:
    """Read the prior off the log-odds of a model that explains `r2`."""
    value = mean_posterior(scores, weights)
    # Shifting every posterior changes no difference, until one leaves [0, 1].
    low = max(float(value - expit(scores.min())), 0.0)
    high = min(float(value + expit(-scores.max())), 1.0)
    cause = f"the model explains little of the confidences (R2 {r2:.2f})"
    if high - low > _WIDE:
        cause = (
            f"any prior from {low:.2g} to {high:.2g} fits equally well (sampling "
            "error aside), as the model is not near certain of items on both sides"
        )
    elif r2 >= POOR_R2:
        return Prior(value, low, high)
    finding = Finding(
        PriorWarning,
        f"These pairs cannot identify the prior: {cause}. The estimate, {value:.2g}, "
        "may be far off. Pass the share of positive items as prior, or label a few "
        "items of each class.",
    )
    return Prior(value, low, high, findings=(finding,))


def from_similarities(backbone: Backbone, matching: Problem) -> Prior:
    """Give the larger class's prior, from the mean similarity if that is clear.

    If not, read it off a matched model. Near balance that is far more precise, as the
    mean moves only with the square of the imbalance, but only as good as the model.
    """
    rows = matching.rows
    if (mean := np.average(rows.y, weights=rows.weights)) > 1 - 1e-6:
        raise ValueError(
            "Cannot identify the prior: every pair is said to share a class. Add "
            "pairs drawn at random, or pass prior."
        )
    if mean - 0.5 > CLEARLY * standard_error(rows.y, rows.weights):
        return Prior.exactly(float(1 + np.sqrt(2 * mean - 1)) / 2)
    fit = fit_backbone(backbone, matching)
    imbalance = abs(mean_posterior(*fit.population) - 0.5)
    error = standard_error(expit(fit.scores).mean(axis=1), fit.rows.weights)
    cause = "the mean similarity is not clearly above 0.5"
    fix = "Use ConfidenceMatchingClassifier(signal='similarity'), or pass prior."
    if fit.r2 < POOR_R2 or imbalance < max(CLEARLY * error, _NEAR_BALANCE):
        if too_few := why_more_classes(rows):
            raise ValueError(f"Cannot identify the prior. {too_few}")
        raise ValueError(
            f"Cannot identify the prior: {cause}, so the classes are too balanced for "
            f"this risk. {fix}"
        )
    finding = Finding(
        PriorWarning,
        f"The classes are nearly too balanced for this risk: {cause}, so the larger "
        f"class's prior, {0.5 + imbalance:.2f}, was read off a model instead. {fix}",
    )
    return Prior.exactly(0.5 + imbalance)._replace(findings=(finding,))
