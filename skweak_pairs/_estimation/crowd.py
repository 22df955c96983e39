"""Regressing each rater's answers on a model's, shrunk towards the crowd.

An answer is ``gain * expected + bias + error``, with zero for a tie. Gains come from a
mixture of three Gaussians of one width, biases from a Gaussian about zero. Their
shares and widths are fitted to the crowd (empirical Bayes).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .._utils import Floats, Positions

# The mean gains of those who answer forwards, who guess, and who answer backwards.
_CENTRES = np.array([[1.0], [0.0], [-1.0]])
# What is assumed of a crowd before it is seen, and how many raters that is worth.
_SHARES, _GAIN_WIDTH, _BIAS_WIDTH, _PRIOR_RATERS = (0.94, 0.04, 0.02), 0.2, 0.05, 2
# The number of answers at which a rater's own error counts as much as the crowd's.
_PRIOR_ANSWERS = 10
_LEAST_ERROR = 1e-3
_BOLD = 1.4  # standard deviations
_N_STEPS = 10
_TINY = 1e-12


class Crowd(NamedTuple):
    """Arrays with an entry for each rater, and a last one for a rater not yet seen."""

    gain: Floats
    gain_variance: Floats
    bias: Floats
    # The inverse variance of ``(answer - bias) / gain`` about what was expected.
    precision: Floats
    # The lean that all share. It may be real, and so is left out of `bias`.
    lean: float
    # The variance of the typical gain, as a mean over only so many raters.
    unit_variance: float
    # The gain of the boldest tenth or so, if gains were as shrinking left them.
    boldest: float


class _Sums(NamedTuple):
    """Each rater's number of answers, and sums of expected (x) and given (y) ones."""

    n: Floats
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats

    def mapped(self, slope: float, shift: float) -> "_Sums":
        """Give the sums with ``slope * x + shift`` for x."""
        n, x, y, xx, xy, yy = self
        xx = slope**2 * xx + 2 * slope * shift * x + shift**2 * n
        return _Sums(n, slope * x + shift * n, y, xx, slope * xy + shift * y, yy)

    def squared_error(self, gain: Floats, bias: Floats) -> Floats:
        n, x, y, xx, xy, yy = self
        fitted = gain * (gain * xx + 2 * bias * x) + bias**2 * n
        return np.maximum(yy - 2 * (gain * xy + bias * y) + fitted, 0)


def fit_crowd(
    expected: Floats, given: Floats, weights: Floats, raters: Positions, *, leans: bool
) -> Crowd:
    """Fit every rater's gain and error, and bias if `leans`.

    `expected` must owe nothing to the answer beside it. Its scale and sign are free:
    gains are relative to the mean of the raters who answer as most do.
    """
    raw = _sum_by_rater(expected, given, weights, raters)
    slope, lean = _first_slope(raw), 0.0
    shares = np.array(_SHARES)[:, None]
    gain_spread, bias_spread = _GAIN_WIDTH**2, _BIAS_WIDTH**2 * leans
    error = np.full(len(raw.n), raw.yy.sum() / (raw.n.sum() + _TINY) + _LEAST_ERROR)
    say = raw.n / (raw.n + 2)

    for _ in range(_N_STEPS):
        sums = raw.mapped(slope, lean)
        # The likelihood of each gain, with the bias integrated out.
        bias_variance = bias_spread * error / (bias_spread * sums.n + error)
        pull = bias_variance / error
        information = np.maximum(sums.xx - pull * sums.x**2, 0) / error
        evidence = (sums.xy - pull * sums.x * sums.y) / error

        doubt = 1 / (1 + gain_spread * information)
        means = doubt * (_CENTRES + gain_spread * evidence)
        log_odds = doubt * _CENTRES * (evidence - _CENTRES * information / 2)
        chances = shares * np.exp(log_odds - log_odds.max(axis=0))
        chances /= chances.sum(axis=0)
        gain = (chances * means).sum(axis=0)
        variance = doubt * gain_spread + (chances * (means - gain) ** 2).sum(axis=0)
        bias = pull * (sums.y - gain * sums.x)

        squares = sums.squared_error(gain, bias) + sums.n * bias_variance
        squares += variance * information * error
        usual = (say @ (squares / (sums.n + _TINY)) + _TINY) / (say.sum() + _TINY)
        error = (squares + _PRIOR_ANSWERS * usual) / (sums.n + _PRIOR_ANSWERS)
        error = np.maximum(error, _LEAST_ERROR)

        shares = (chances @ say + _PRIOR_RATERS * np.array(_SHARES))[:, None]
        attentive = chances[0] + chances[2]
        deviations = (chances * (means - _CENTRES) ** 2)[::2].sum()
        gain_spread = _spread(deviations, attentive @ (1 - doubt), _GAIN_WIDTH)
        if leans:
            bias_spread = _spread(bias @ bias, pull @ sums.n, _BIAS_WIDTH)
            by_lean = gain / (bias_spread * sums.n + error)
            unexplained = by_lean @ (sums.y - gain * sums.x)
            lean += unexplained / (by_lean @ (gain * sums.n) + 1)

        # Rescale what is expected so that the typical gain is 1.
        unit_information = attentive @ (doubt * information)
        unit_evidence = (chances[0] - chances[2]) @ (doubt * evidence)
        unit = (unit_evidence + _TINY) / (unit_information + _TINY)
        if shares[2] > shares[0]:
            unit, shares = -unit, shares[::-1]
        slope, lean = slope * unit, lean * unit

    mean_square = sums.xx.sum() / (sums.n.sum() + _TINY)
    precision = gain**2 / (error + variance * mean_square + bias_variance)
    unit_variance = gain_spread / attentive[:-1].sum()
    boldest = 1 + _BOLD * np.sqrt(deviations / attentive.sum())
    return Crowd(gain, variance, bias, precision, lean, unit_variance, boldest)


def _sum_by_rater(x: Floats, y: Floats, weights: Floats, raters: Positions) -> _Sums:
    def total(values: Floats) -> Floats:
        return np.append(np.bincount(raters, values), 0.0)

    weights = weights / weights.max()
    weight, by_x, by_y = total(weights), weights * x, weights * y
    # Kish's number of answers, less one: a lone odd answer may be the model's error.
    n = np.maximum(weight**2 / np.maximum(total(weights**2), 1e-300) - 1, 0)
    per_weight = n / np.maximum(weight, 1e-300)
    products = (by_x, by_y, by_x * x, by_x * y, by_y * y)
    return _Sums(n, *(per_weight * total(values) for values in products))


def _first_slope(sums: _Sums) -> float:
    """Guess the typical slope of the answers on x. Each rater has one vote."""
    votes = 2 * ndtr(sums.xy * np.sqrt(sums.n / (sums.xx * sums.yy + _TINY))) - 1
    per_answer = np.abs(votes) / (sums.n + _PRIOR_ANSWERS)
    size = per_answer @ np.abs(sums.xy) / (per_answer @ sums.xx + _TINY)
    return float(np.copysign(size, votes.sum()))


def _spread(squares: float, n_known: float, prior_width: float) -> float:
    """Give a variance from the squares of shrunk effects, by MacKay's update."""
    return (squares + _PRIOR_RATERS * prior_width**2) / (n_known + _PRIOR_RATERS)
