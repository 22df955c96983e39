"""How much of the scale the typical rater uses. Here a tie is 0, and certainty 1."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import leastsq
from scipy.special import expit

from .._answers import TAILED, AnswerKind, score_moments
from .._pairs import Rows
from .._utils import Floats

# Calibrated answers about an easy task reach this far. Timid ones may be this small.
_WHOLE, _LEAST = 0.83, 0.1
# Answers without noise end this soon after most of their size is accounted for.
_SHARP, _MANY = 1.12, 20
# Answers may have been exaggerated if this share of so many lie at the very ends.
_PILED_UP, _ENOUGH = 0.15, 100
# Shares of an error: what a gain must leave to overrule the answers' own look.
_BETTER, _FAR_BETTER = 0.98, 0.87


class _Curve(NamedTuple):
    """How answers follow the confidences that the best link implies."""

    error: float
    slope: float


def first_gain(rows: Rows) -> float:
    """Guess the gain from the look of the answers alone."""
    reach = max(_reach(rows)[0], _LEAST)
    return reach if reach < _WHOLE else 1.0


def may_be_off_scale(kind: AnswerKind, rows: Rows) -> bool:
    """Whether the answers look timid or exaggerated enough to call for a pilot."""
    return first_gain(rows) < 1 or _may_be_bold(kind, rows)


def common_gain(kind: AnswerKind, scores: Floats, rows: Rows, least: float) -> float:
    """Give the factor by which answers differ from calibrated ones.

    Decisive answers are taken for certain ones, unless the held-out `scores` then match
    them clearly worse, as on a hard task. A gain that was simply fitted would mistake
    weak features for timid raters. At `least`, the boldest raters are calibrated.
    """
    reach, better = _reach(rows)
    reach = min(max(reach, _LEAST), 1)
    whole = min(_WHOLE, 0.9 * least)
    if reach >= whole and not _may_be_bold(kind, rows):
        return max(reach, least)
    free, plain = (_fit_curve(kind, scores, rows, gain) for gain in (None, least))
    if reach >= whole:
        is_bold = free.slope > 1 and free.error < _FAR_BETTER * plain.error
        return free.slope if is_bold else max(reach, least)
    if free.error > better * _fit_curve(kind, scores, rows, reach).error:
        return reach
    is_plain = free.error > _BETTER * plain.error or free.slope > whole
    return least if is_plain else max(free.slope, reach)


def _reach(rows: Rows) -> tuple[float, float]:
    """Give the size of a decisive answer, however rare, and what could overrule it.

    Answers count by their squares. So does the weight, as that of a guesser only just
    cancels a huge answer.
    """
    order = np.argsort(np.abs(rows.y))
    sizes, squares = np.abs(rows.y[order]), (rows.weights * rows.y)[order] ** 2
    if not squares.any():
        return 1.0, _BETTER
    top = sizes[np.searchsorted(np.cumsum(squares), 0.9 * squares.sum())]
    typical = np.average(sizes.clip(max=top) ** 2, weights=squares)
    # A rare class may have no item that surely belongs to it, unless many look alike.
    if typical > TAILED * np.average(rows.y**2, weights=rows.weights**2):
        return float(top) if np.sum(sizes * _SHARP > top) > _MANY else 1.0, _BETTER
    # The end of a scale of points, or of clipped noise, is no sign of an end to these.
    if sizes[-1] < _SHARP * top and sizes[-1] > sizes[-2:][0]:
        return float(top), _FAR_BETTER
    return float(typical**0.5), _BETTER


def _may_be_bold(kind: AnswerKind, rows: Rows) -> bool:
    """Whether differences pile up at their ends, with none beyond."""
    size = np.abs(rows.y)
    at_ends = np.average(size >= size.max(), weights=rows.weights)
    return kind.antisymmetric is True and len(rows) >= _ENOUGH and at_ends > _PILED_UP


def _fit_curve(kind: AnswerKind, scores: Floats, rows: Rows, gain: Any) -> _Curve:
    """Fit a link by ``clip(gain * confidence)``, and the gain too if it is None."""
    centre, spread = score_moments(scores, rows.weights)
    standard, roots = (scores - centre).T / spread, np.sqrt(rows.weights)
    tie, end = float(kind.tie), max(np.abs(rows.y).max(), 1)

    def implied(point: Any) -> Floats:
        return (kind.implied(*expit(point[0] * standard + point[1])) - tie) / (1 - tie)

    def errors(point: Any) -> Floats:
        answers = np.clip((gain or point[2]) * implied(point), -end, end)
        # The weak pull settles whatever the answers leave open.
        return np.append(roots * (answers - rows.y), 1e-3 * roots[0] * (point - start))

    start = np.array([max(spread, 1), centre, 1.0][: 2 if gain else 3])
    point, _, info, *_ = leastsq(errors, start, full_output=True, ftol=1e-4)
    fitted = roots * implied(point)
    slope = fitted @ (roots * rows.y) / (fitted @ fitted + 1e-300)
    return _Curve(float(info["fvec"] @ info["fvec"]), float(slope))
