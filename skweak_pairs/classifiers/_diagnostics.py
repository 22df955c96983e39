"""Warnings about confidences and fits that are valid but probably not as meant."""

import warnings

import numpy as np

from .._utils import Floats, Mask
from ..exceptions import ConfidenceScaleWarning, WeakFitWarning

_SHORT_OF_ONE = 0.6
# Independent pairs differ in class at most half the time.
_TOO_MANY_CERTAIN = 0.8
# The papers' noise takes about a quarter of the differences past 1.
_TOO_MANY_BEYOND = 0.45


def check_scale(y: Floats, weights: Floats, supervision: str) -> None:
    """Warn if graded confidences do not look calibrated."""
    if supervision in ("order", "same_class"):
        return
    column = y[:, 1] if supervision == "both" else y
    size = np.abs(2 * column - 1 if supervision == "similarity" else column)
    total = weights.sum()

    def share(rows: Mask) -> float:
        return weights.sum(where=rows) / total

    if share(size > _SHORT_OF_ONE) < 0.005:
        problem = (
            f"seem to use only part of the scale (from {column.min():.2g} to "
            f"{column.max():.2g}). Unless the task is very hard, stretch them with "
            "RatingScaler"
        )
    elif supervision == "similarity":
        return
    elif np.all((column == 0) | (column == 1)):
        problem = (
            "hold only 0 and 1. If 0 means that the first item won, rather than a tie, "
            "recode them as 2 * y - 1 and use PcompClassifier"
        )
    elif share(size == 1) > _TOO_MANY_CERTAIN:
        problem = (
            "are bare signs, -1 or +1 with few ties. If they only say which item is "
            "more likely positive, use PcompClassifier"
        )
    elif share(size > 1) > _TOO_MANY_BEYOND:
        problem = (
            "lie outside [-1, 1] too often for noise. If they are averaged ratings, "
            "convert them with RatingScaler"
        )
    else:
        return
    warnings.warn(
        f"The confidences {problem}: probabilities, the estimated prior and the "
        "estimated accuracy all assume calibrated confidences.",
        ConfidenceScaleWarning,
        stacklevel=2,
    )


def check_learnt(r2: float, n_pairs: int) -> None:
    """Warn if the model explains no more of the confidences than luck would."""
    if r2 < min(0.03 + 50 / n_pairs, 0.25):
        warnings.warn(
            f"Little was learnt: the model explains {max(r2, 0):.0%} of the variation "
            "in the confidences. Check that they line up with the pairs, and that the "
            "features bear on the class; else add pairs or try another backbone.",
            WeakFitWarning,
            stacklevel=2,
        )


def check_two_classes(scores: Floats) -> None:
    """Warn if every training item gets the same class."""
    if scores.min() > 0 or scores.max() <= 0:
        warnings.warn(
            "The model predicts one class for every training item. Check prior and "
            "keep calibrate=True; for CRCR, lower alpha; or try another backbone.",
            WeakFitWarning,
            stacklevel=2,
        )
