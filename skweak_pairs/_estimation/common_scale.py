"""How much of the scale a crowd's typical rater uses."""

from collections.abc import Callable

import numpy as np

from .._answers import AnswerKind, Rows
from .._utils import Floats
from .calibration import fit_scale_and_offset
from .prior import mean_posterior

_LEAST_GAIN = 0.2
# Gains within this ratio are not worth telling apart.
_ALIKE = 0.9
# How much more error shows that stretched answers no longer look like confidences.
_CLEARLY_WORSE = 1.01
_N_PAIRS = 3000


def common_gain(
    kind: AnswerKind, loss: Callable, scores: Floats, rows: Rows, by_boldest: float
) -> float:
    """Give the gain, at most 1, of answers that are aligned, with zero for a tie.

    Decisive answers are taken for certain ones. On a hard task they are not, and the
    held-out `scores` then match them worse under `loss`: if so, the gain is
    `by_boldest`, at which the boldest raters are calibrated. A freely fitted gain
    would mistake weak features for timid raters.
    """
    step = -(-len(rows) // _N_PAIRS)
    scores, rows = scores[::step], rows[::step]
    by_reach = min(max(_reach(rows), _LEAST_GAIN), 1.0)
    if by_reach > _ALIKE * by_boldest:
        return max(by_reach, by_boldest)
    tie, size = tie_and_size(kind)

    def error(gain: float) -> float:
        stretched = Rows(rows.index, tie + size * rows.y / gain, rows.weights)
        prior = mean_posterior(scores, rows.weights)
        scale, offset = fit_scale_and_offset(loss, prior, scores, stretched)
        return gain**2 * loss(scale * scores + offset, stretched.y, rows.weights)[0]

    is_hard = error(by_reach) > _CLEARLY_WORSE * error(by_boldest)
    return by_boldest if is_hard else by_reach


def tie_and_size(kind: AnswerKind) -> tuple[float, float]:
    """Give the answer that says nothing, and the distance from it to a certain one."""
    return (0.0, 1.0) if kind.antisymmetric else (0.5, 0.5)


def _reach(rows: Rows) -> float:
    """Give the size of a decisive answer, however rare: the median by squares."""
    order = np.argsort(np.abs(rows.y))
    # The weight is squared too, as that of a guesser only just cancels a huge answer.
    squares = np.cumsum((rows.weights * rows.y)[order] ** 2)
    return float(abs(rows.y[order[np.searchsorted(squares, squares[-1] / 2)]]))
