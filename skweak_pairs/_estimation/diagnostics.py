"""Refusing answers that a fit shows to be miscoded, and warning of weak fits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._answers import (
    RARE,
    RECODED,
    AnswerKind,
    Rows,
    is_clearly_above,
    ordered_rightly,
    quote,
)
from .._utils import Floats, Mask, warn
from ..exceptions import ConfidenceScaleWarning, WeakFitWarning
from .prior import why_more_classes

_EMPTY = 0.03
_CLEARLY, _BEYOND_LUCK = 3, 3.5  # standard errors
_ENOUGH_ANSWERS, _FEW_ANSWERS = 30, 100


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


def check_two_classes_suffice(similarities: Rows, r2: float = 1.0) -> None:
    """Speak up if fewer pairs are "same" than two classes can give.

    Raters' lean or chosen pairs may be why, unless the fit also explains little.
    """
    if cause := why_more_classes(similarities):
        if r2 < 0.5 and len(similarities) >= _ENOUGH_ANSWERS:
            raise ValueError(
                f"{cause} If the pairs were not drawn at random, mark them with "
                "Pairs(..., suggested=...)."
            )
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


def warn_of_gap_code(columns: str, code: float) -> None:
    """Say that a value is not read as an amount."""
    warn(
        f"The value {code:.10g} lies far from all the others in {columns}, so it is "
        "read as a code for a gap, in training and in predictions. To fill it "
        f"yourself, use Pairwise(SimpleImputer(missing_values={code:.10g}))."
    )


def warn_of_wild_values(columns: str, example: float) -> None:
    """Say that training did not take some values as they are."""
    warn(
        f"Values such as {example:g} lie far from all the others in {columns}. "
        "Training pulled them in, so that they do not spoil the model of the other "
        "items. Check their units; if they are right, take logarithms."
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


def check_pcomp_sampling(
    kind: AnswerKind, scores: Floats, rows: Rows, prior: float
) -> None:
    """Raise if more pairs are ordered rightly than Pcomp's sampling would allow.

    It orders two items of one class by a coin, which no model can foretell.
    """
    if kind.sampling != "pcomp":
        return
    most = 1 / (2 * (1 - prior * (1 - prior)))
    share = ordered_rightly(scores, rows).statistic
    if is_clearly_above(share, most, rows.weights, _BEYOND_LUCK):
        raise ValueError(
            f"The model orders {share:.0%} of these pairs rightly, and under Pcomp's "
            f"sampling at prior={prior:g} none could pass {most:.0%}, so they give no "
            "accuracy. They look like people's choices: use BradleyTerryClassifier."
        )


def check_not_shares(kind: AnswerKind, scores: Floats, rows: Rows) -> None:
    """Raise if the first item tends to score higher wherever `y` is below one half.

    True answers with no negative value would have the second ahead, or neither.
    """
    if not kind.may_be_shares(rows):
        return
    gaps = scores[:, 1] - scores[:, 0]
    low, high = gaps[rows.y < 0.5], gaps[rows.y > 0.5]
    # In random order the gaps would cancel. Ties may lean too, but by far less.
    mirrors_wins = -2 * low.sum() > high.sum() > 0
    errors = _CLEARLY if len(rows) > _FEW_ANSWERS else _CLEARLY - 1
    if mirrors_wins and low.sum() < -errors * np.sqrt(low @ low):
        cause = "y looks like the second item's share of the votes, with 0.5 for a tie"
        if is_binary := not (rows.y % 1).any():
            cause = "y holds only 0 and 1, and 0 seems to mean that the first item won"
        raise ValueError(
            f"{cause}, but 0 must be a tie and -1 a win for the first. Pass 2 * y - 1"
            + (f" to BradleyTerryClassifier. {RECODED}" if is_binary else ".")
        )


def check_zeros_are_ties(rows: Rows) -> None:
    """Warn if answers of 0 and 1 are too few to show what their many zeros mean."""
    is_zero = rows.y == 0
    is_binary = np.all(is_zero | (rows.y == 1))
    if is_binary and len(rows) <= _FEW_ANSWERS and 0.25 < is_zero.mean() < 0.75:
        warn(
            "y holds only 0 and 1, and 0 is read as a tie. If it means that the first "
            "item won, which so few pairs may not show, pass 2 * y - 1.",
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
