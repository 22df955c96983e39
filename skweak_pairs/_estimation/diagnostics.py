"""Warnings about confidences and fits that are valid but probably not as meant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._answers import RARE, AnswerKind, Rows, ordered_rightly, quote
from .._utils import Floats, Mask, warn
from ..exceptions import ConfidenceScaleWarning, WeakFitWarning
from .prior import why_more_classes

_EMPTY = 0.03
_CLEARLY = 4  # standard errors
_BEYOND_LUCK = 2.5
_MANY_TIES = 0.25


def check_scale(kind: AnswerKind, rows: Rows, prior: float | None) -> None:
    """Warn if graded confidences do not look calibrated."""
    # If one class is rare, then rightly so are the decisive answers.
    is_rare = min(prior, 1 - prior) < RARE if prior else kind.rare_priors(rows)
    problem = None if is_rare else kind.part_of_scale(rows)
    if problem := problem or kind.scale_problem(rows):
        warn(
            f"The confidences {problem}: probabilities, the estimated prior and the "
            "estimated accuracy all assume calibrated confidences.",
            ConfidenceScaleWarning,
        )


def check_two_classes_suffice(similarities: Rows) -> None:
    """Warn if fewer pairs are "same" than two classes can give."""
    if cause := why_more_classes(similarities):
        warn(cause, WeakFitWarning)


def check_classes_used(shares: Floats, classes: NDArray[Any]) -> None:
    """Warn if next to no training item is predicted to be in some class."""
    if len(empty := classes[is_empty(shares)]):
        warn(
            f"Class(es) {quote(empty.tolist())} of {len(classes)} are empty: the model "
            "puts next to no training item there. The answers may tell fewer classes "
            "apart: lower n_classes, or search for it with refit=fewest_classes.",
            WeakFitWarning,
        )


def is_empty(shares: Floats) -> Mask:
    """Mark the classes that hold a tiny part of an even share of the items."""
    return shares < _EMPTY / len(shares)


def warn_of_wild_values(columns: str, example: float) -> None:
    """Warn that training did not take some values as they are."""
    warn(
        f"Values such as {example:g} lie far from all the others in {columns}. "
        "Training pulled them in, but predictions take items as they are. If they mark "
        "gaps, fill those with Pairwise(SimpleImputer(missing_values=...)); if they "
        "are right, take logarithms."
    )


def warn_of_unlinked_groups(columns: str) -> None:
    """Warn that no pair crosses between the values of some columns."""
    warn(
        f"The two items of every pair are equal in {columns}, although items differ "
        "there. The comparisons cannot place those groups against each other. Add "
        "pairs that cross between them, or compare scores only within a group.",
        WeakFitWarning,
    )


def check_learnt(r2: float, n_pairs: int) -> None:
    """Warn if the model explains no more of the confidences than luck would."""
    if r2 < min(0.03 + 50 / n_pairs, 0.25):
        warn(
            f"Little was learnt: the model explains {max(r2, 0):.0%} of the variation "
            "in the confidences. Check that they line up with the pairs, and that the "
            "features bear on the class; else add pairs or try another backbone.",
            WeakFitWarning,
        )


def check_order_learnt(scale: float, scale_std: float) -> None:
    """Warn if scores for held-out items foretell the winners no better than luck."""
    if scale < 2 * scale_std:
        warn(
            "Little was learnt: on held-out items the model picks winners no better "
            "than luck. Check that the answers line up with the pairs, and that the "
            "features bear on them; else add pairs or try another backbone.",
            WeakFitWarning,
        )


def check_not_zero_one(rows: Rows) -> None:
    """Warn if winners are only 0 and 1, with too many zeros to pass for ties."""
    is_zero = rows.y == 0
    if np.all(is_zero | (rows.y == 1)) and _MANY_TIES < is_zero.mean() < 1:
        warn(
            "y holds only 0 and 1, and 0 is read as a tie. If it means that the first "
            "item won, pass 2 * y - 1.",
            ConfidenceScaleWarning,
        )


def check_pcomp_sampling(
    kind: AnswerKind, scores: Floats, rows: Rows, prior: float
) -> None:
    """Warn if more pairs are ordered rightly than Pcomp's sampling would allow.

    It orders two items of one class by a coin, which no model can foretell.
    """
    if kind.sampling != "pcomp":
        return
    most = 1 / (2 * (1 - prior * (1 - prior)))
    share = ordered_rightly(scores, rows).statistic
    n_pairs = rows.weights.sum() ** 2 / (rows.weights @ rows.weights)
    if share > most + _BEYOND_LUCK * np.sqrt(most * (1 - most) / n_pairs):
        warn(
            f"The model orders {share:.0%} of these pairs rightly, and under Pcomp's "
            f"sampling none could pass {most:.0%}. They look like people's choices, "
            "for which this estimate is too high. Use BradleyTerryClassifier.",
            ConfidenceScaleWarning,
        )


def check_not_shares(scores: Floats, rows: Rows) -> None:
    """Warn if the first item tends to score higher wherever `y` is below one half.

    True differences with no negative value would have the second ahead throughout.
    """
    gaps = (scores[:, 1] - scores[:, 0])[rows.y < 0.5]
    if gaps.sum() < -_CLEARLY * np.sqrt(gaps @ gaps):
        warn(
            "The confidences look like shares of votes, with 0.5 for a tie, but a tie "
            "must be 0. Pass 2 * y - 1, where y is the second item's share.",
            ConfidenceScaleWarning,
        )


def check_two_classes(scores: Floats, prior: float) -> None:
    """Warn if every training item gets the same class."""
    if scores.min() <= 0 < scores.max():
        return
    advice = (
        "Check prior and keep calibrate=True; for CRCR, lower alpha; or try another "
        "backbone."
    )
    if min(prior, 1 - prior) < RARE:
        advice = (
            f"With a prior of {prior:.3g} that can be right, and the scores may still "
            "rank the items well: move the threshold on predict_proba. More pairs "
            "that hold an item of the rare class would help most."
        )
    warn(
        f"The model predicts one class for every training item. {advice}",
        WeakFitWarning,
    )
