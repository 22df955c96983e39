"""Warnings about confidences and fits that are valid but probably not as meant."""

from .._answers import AnswerKind, Rows
from .._utils import Floats, warn
from ..exceptions import ConfidenceScaleWarning, WeakFitWarning


def check_scale(kind: AnswerKind, rows: Rows) -> None:
    """Warn if graded confidences do not look calibrated."""
    if problem := kind.scale_problem(rows):
        warn(
            f"The confidences {problem}: probabilities, the estimated prior and the "
            "estimated accuracy all assume calibrated confidences.",
            ConfidenceScaleWarning,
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


def check_two_classes(scores: Floats) -> None:
    """Warn if every training item gets the same class."""
    if scores.min() > 0 or scores.max() <= 0:
        warn(
            "The model predicts one class for every training item. Check prior and "
            "keep calibrate=True; for CRCR, lower alpha; or try another backbone.",
            WeakFitWarning,
        )
