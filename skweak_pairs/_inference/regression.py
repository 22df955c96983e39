"""The Gaussian likelihood of a rater: ``answer = gain * expected + bias + error``."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .._pairs import Rows
from .._utils import Floats, Positions
from .raters import Crowd, mackay

_COUNTS, _GAIN_SPREAD, _BIAS_SPREAD = [1.88, 0.08, 0.04], 0.2, 0.05
# The number of answers at which a rater's own error counts as much as the crowd's.
_PRIOR_ANSWERS = 10
_LEAST_ERROR = 1e-3
_N_STEPS = 10
_TINY = 1e-12


class Lines(NamedTuple):
    """Arrays with an entry for each rater, and a last one for a rater not yet seen."""

    gain: Floats
    gain_std: Floats
    bias: Floats
    # The inverse variance of ``(answer - bias) / gain`` about what was expected.
    precision: Floats
    # The lean that all share. It may be real, and so is left out of `bias`.
    lean: float
    boldest: float


ONE_RATER = Lines(np.ones(2), np.zeros(2), np.zeros(2), np.ones(2), 0.0, 1.0)


def regress(
    expected: Floats, given: Floats, rows: Rows, raters: Positions, *, leans: bool
) -> Lines:
    """Fit every rater's gain and error, and bias if `leans`, with zero for a tie.

    `expected` must owe nothing to the answer beside it. Its scale and sign are free:
    gains are relative to the mean of the raters who answer as most do.
    """
    n, raw_x, y, raw_xx, raw_xy, yy = _sum_by_rater(expected, given, rows, raters)
    crowd, bias_prior = Crowd(len(n), _COUNTS, _GAIN_SPREAD), _BIAS_SPREAD**2 * leans
    slope, lean = _first_slope(n, raw_xx, raw_xy, yy), 0.0
    error = np.full(len(n), yy.sum() / (n.sum() + _TINY) + _LEAST_ERROR)
    for _ in range(_N_STEPS):
        # The sums, with ``slope * expected + lean`` for x.
        x, xy = slope * raw_x + lean * n, slope * raw_xy + lean * y
        xx = slope**2 * raw_xx + lean * (slope * raw_x + x)
        # The likelihood of each gain, with the bias integrated out.
        shrinkage = bias_prior / (bias_prior * n + error)
        information = np.maximum(xx - shrinkage * x**2, 0) / error
        evidence = (xy - shrinkage * x * y) / error
        by_gain = evidence - crowd.modes * information
        crowd.update(crowd.modes * (evidence + by_gain) / 2, by_gain, information)
        gain, variance = crowd.gains()
        bias = shrinkage * (y - gain * x)

        squares = (
            yy + gain * (gain * xx + 2 * (bias * x - xy)) + bias * (bias * n - 2 * y)
        )
        squares = squares.clip(0) + (n * shrinkage + variance * information) * error
        usual = (np.sum(squares / (n + 2)) + _TINY) / (np.sum(n / (n + 2)) + _TINY)
        error = (squares + _PRIOR_ANSWERS * usual) / (n + _PRIOR_ANSWERS)
        error = np.maximum(error, _LEAST_ERROR)
        if leans:
            bias_prior = mackay(bias @ bias, shrinkage @ n, _BIAS_SPREAD)
            by_lean = gain / (bias_prior * n + error)
            lean += by_lean @ (y - gain * x) / (by_lean @ (gain * n) + 1)
        unit = crowd.normalise()
        slope, lean = slope * unit, lean * unit

    spread = error * (1 + shrinkage) + variance * xx.sum() / (n.sum() + _TINY)
    # The unit of gain is itself a mean over only so many raters.
    variance += gain**2 * crowd.prior_variance / crowd.chances[::2, :-1].sum()
    return Lines(gain, variance**0.5, bias, gain**2 / spread, lean, crowd.boldest())


def correlation(a: Floats, b: Floats, weights: Floats, *, centred: bool) -> float:
    """Give the weighted correlation, about the means if `centred` and else zero."""
    if centred:
        a, b = (v - np.average(v, weights=weights) for v in (a, b))
    sizes = np.sum(weights * a * a) * np.sum(weights * b * b)
    return float(np.sum(weights * a * b) / np.sqrt(sizes + _TINY))


def _sum_by_rater(x: Floats, y: Floats, rows: Rows, raters: Positions) -> list[Floats]:
    """Give each rater's number of answers, and sums of x, y, xx, xy and yy."""

    def total(values: Floats) -> Floats:
        return np.append(np.bincount(raters, values), 0.0)

    weights = rows.weights / rows.weights.max()
    weight, by_x, by_y = total(weights), weights * x, weights * y
    # Kish's number of answers, less one: a lone odd answer may be the model's error.
    squares = np.maximum(total(weights**2 / rows.shares), 1e-300)
    n = np.maximum(weight**2 / squares - 1, 0)
    per_weight = n / np.maximum(weight, 1e-300)
    products = (by_x, by_y, by_x * x, by_x * y, by_y * y)
    return [n, *(per_weight * total(values) for values in products)]


def _first_slope(n: Floats, xx: Floats, xy: Floats, yy: Floats) -> float:
    """Guess the typical slope of the answers on x. Each rater has one vote."""
    votes = 2 * ndtr(xy * np.sqrt(n / (xx * yy + _TINY))) - 1
    per_answer = np.abs(votes) / (n + _PRIOR_ANSWERS)
    size = per_answer @ np.abs(xy) / (per_answer @ xx + _TINY)
    return float(np.copysign(size, votes.sum()))
