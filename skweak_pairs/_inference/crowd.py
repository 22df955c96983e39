"""The one model of the raters, with a Gaussian and a logistic likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from .._pairs import Rows
from .._utils import Floats, slices
from .raters import RATER, RaterFit

# A rater is careful, guesses or answers backwards. Their gains centre on these values.
_CENTRES = np.array([[1.0], [0.0], [-1.0]])
_SPREAD_OF_GUESSERS = 0.15
# Any wider, and the careful kind swallows the guessers, which shifts the unit of gain.
_WIDEST_SPREAD = 0.4
_LONGEST_STEP = 0.5
# The number of answers at which a rater's own error counts as much as the crowd's.
_PRIOR_ANSWERS = 10
_LEAST_ERROR, _N_STEPS, _TINY = 1e-3, 10, 1e-12
# How far raters' biases spread before any answer: in answers, and in log-odds.
_BIAS_SPREAD, _LOGIT_BIAS_SPREAD = 0.05, 0.2
_PIECE = 2**13  # rows whose temporaries stay in the cache


class Crowd:
    """Each rater's gain under a mixture of three Gaussians, by empirical Bayes.

    Before any answer, the kinds have these `counts` of raters and this `spread`. The
    arrays have a row for each kind, and a column for each rater.
    """

    def __init__(self, n_raters: int, counts: list[float], spread: float) -> None:
        self._counts, self._first_spread = np.array(counts), spread
        self.modes = np.repeat(_CENTRES, n_raters, axis=1)
        self.variances = np.zeros(self.modes.shape)
        self.chances = np.outer(self._counts / sum(counts), np.ones(n_raters))
        self.prior_variance = spread**2

    def gains(self) -> tuple[Floats, Floats]:
        """Give the mean and the variance of each rater's gain."""
        mean = (self.chances * self.modes).sum(axis=0)
        spreads = self.variances + (self.modes - mean) ** 2
        return mean, (self.chances * spreads).sum(axis=0)

    def update(self, value: Floats, slope: Floats, curvature: Floats) -> Floats:
        """Take Newton's step on a log-likelihood that was measured at `modes`.

        Gives the log-odds between the kinds.
        """
        priors = np.where(_CENTRES, self.prior_variance, _SPREAD_OF_GUESSERS**2)
        away = self.modes - _CENTRES
        slope = slope - away / priors
        variances = self.variances = 1 / (curvature + 1 / priors)
        step = np.clip(slope * variances, -_LONGEST_STEP, _LONGEST_STEP)
        self.modes = self.modes + step
        evidence = value - away**2 / priors / 2 + np.log(variances / priors) / 2
        evidence += step * slope - step**2 / variances / 2
        for _ in range(5):
            odds = evidence + np.log(self.chances.sum(axis=1) + self._counts)[:, None]
            self.chances = softmax(odds, axis=0)

        n_known = (self.chances * (1 - variances / priors))[::2].sum()
        self._squares = (self.chances * (away + step) ** 2)[::2].sum()
        fitted = _mackay(self._squares, n_known, self._first_spread)
        self.prior_variance = min(fitted, _WIDEST_SPREAD**2)
        return odds

    def normalise(self) -> float:
        """Make most raters answer forwards at a mean gain of 1. Give the divisor."""
        excess = (self.chances * (self.modes - _CENTRES) * _CENTRES).sum()
        forwards, _, backwards = self.chances.sum(axis=1)
        sign = -1 if backwards > forwards + 0.5 else 1
        divisor = sign * min(max(1 + excess / (forwards + backwards + 1e-9), 0.5), 2)
        self.modes = self.modes[::sign] / divisor
        self.variances = self.variances[::sign] / divisor**2
        self.chances = self.chances[::sign]
        return divisor

    def boldest(self) -> float:
        """Give the gain of the boldest tenth or so, as shrinking has left it."""
        return 1 + 1.4 * np.sqrt(self._squares / self.chances[::2].sum())


def _mackay(squares: float, n_known: float, prior_spread: float) -> float:
    """Estimate a variance from shrunk effects, which count as `n_known` exact ones."""
    return (squares + 2 * prior_spread**2) / (n_known + 2)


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


def regress(expected: Floats, given: Floats, rows: Rows, *, leans: bool) -> Lines:
    """Fit each rater's ``given = gain * expected + bias + error``, with 0 for a tie.

    The bias is fitted only if `leans`. `expected` must owe nothing to the answer beside
    it. Its scale and sign are free: gains are relative to the mean of the raters who
    answer as most do.
    """
    if RATER not in rows.columns:
        return Lines(np.ones(2), np.zeros(2), np.zeros(2), np.ones(2), 0.0, 1.0)
    n, raw_x, y, raw_xx, raw_xy, yy = _sum_by_rater(expected, given, rows)
    crowd, bias_prior = Crowd(len(n), [1.88, 0.08, 0.04], 0.2), _BIAS_SPREAD**2 * leans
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

        squares = yy + gain * (gain * xx + 2 * (bias * x - xy))
        squares += bias * (bias * n - 2 * y)
        squares = squares.clip(0) + (n * shrinkage + variance * information) * error
        usual = (np.sum(squares / (n + 2)) + _TINY) / (np.sum(n / (n + 2)) + _TINY)
        error = (squares + _PRIOR_ANSWERS * usual) / (n + _PRIOR_ANSWERS)
        error = np.maximum(error, _LEAST_ERROR)
        if leans:
            bias_prior = _mackay(bias @ bias, shrinkage @ n, _BIAS_SPREAD)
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


def _sum_by_rater(x: Floats, y: Floats, rows: Rows) -> list[Floats]:
    """Give each rater's number of answers, and sums of x, y, xx, xy and yy."""

    def total(values: Floats) -> Floats:
        return np.append(np.bincount(rows.columns[RATER], values), 0.0)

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


def damping(variance: Floats) -> Floats:
    """Give the k for which sigmoid(k mean) is about the mean sigmoid of a Gaussian."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)


class LogisticRaters:
    """Raters who pick winners by ``sigmoid(gain * gap + (bias + lean) * side)``.

    The `lean` is that of all raters, and each one's bias comes on top of it.
    """

    def __init__(self, rows: Rows, sides: Floats, n_raters: int) -> None:
        self.crowd = Crowd(n_raters, [3.4, 0.4, 0.2], 0.3)
        self._codes, self._sides = rows.columns[RATER], sides
        self._wins = (1 + rows.y) / 2
        self._own = 1 / np.maximum(rows.weights, 1)  # a row may stand for many answers
        self._bias, self._bias_prior = np.zeros(n_raters), _LOGIT_BIAS_SPREAD**2

    def summary(self, lean: float) -> RaterFit:
        """Give what is reported. An answer informs as the square of its gain."""
        gain, variance = self.crowd.gains()
        return RaterFit(gain, np.sqrt(variance), self._bias + lean, gain**2)

    def update(self, lean: float, weights: Floats, gap: Floats, var: Floats) -> Floats:
        """Take a step, from the mean and variance of each gap without its own answer.

        Gives each row a gain and a bias from its rater's other answers. With its own
        among them, a rater's one answer would always be explained.
        """
        crowd, pieces = self.crowd, list(slices(len(gap), _PIECE))
        terms, n_raters = np.empty((5, 3, len(gap)), np.float32), len(self._bias)
        for p in pieces:
            terms[..., p] = self._likelihood(p, lean, weights[p], gap[p], var[p])
        sums = [np.bincount(self._codes, t, n_raters) for t in terms.reshape(15, -1)]
        value, by_gain, by_bias, *curvatures = np.array(sums, float).reshape(5, 3, -1)
        odds = crowd.update(value, by_gain, curvatures[0])
        bias_variance = self._update_biases(by_bias, curvatures[1])

        found = np.empty((2, len(gap)))
        by_rater = crowd.modes, crowd.variances, crowd.chances, odds
        for p in pieces:
            codes = self._codes[p]
            value, by_gain, by_bias = terms[:3, :, p] * self._own[p]
            modes, variances, chances, evidence = (a.take(codes, 1) for a in by_rater)
            gains = softmax(evidence - value, axis=0) * (modes - variances * by_gain)
            own_part = bias_variance[codes] * (chances * by_bias).sum(axis=0)
            found[:, p] = gains.sum(axis=0), self._bias[codes] - own_part
        return found

    def _likelihood(self, p: slice, lean: float, *rows: Floats) -> list[Floats]:
        """Give for each kind the value, then slopes and curvatures by gain and bias."""
        codes, sides = self._codes[p], self._sides[p]
        offset = (self._bias[codes] + lean) * sides
        given = self.crowd.modes.take(codes, 1), offset, sides, self._wins[p], *rows
        gain, offset, sides, wins, weights, gap, var = (a.astype("f4") for a in given)
        damp = damping(gain**2 * var)
        odds = damp * (gain * gap + offset)
        chance = 0.5 + 0.5 * np.tanh(odds / 2)
        error, spread = weights * (wins - chance), weights * chance * (1 - chance)
        by_gain = damp * (gap - np.pi / 8 * damp * gain * var * odds)
        softplus = np.maximum(odds, 0) - np.log(np.maximum(chance, 1 - chance))
        slopes = [error * by_gain, error * damp * sides]
        curvatures = [spread * by_gain**2, spread * (damp * sides) ** 2]
        return [weights * (wins * odds - softplus), *slopes, *curvatures]

    def _update_biases(self, *by_kind: Floats) -> Floats:
        """Take Newton's step from the slope and curvature, and give the variances."""
        slope, curvature = ((self.crowd.chances * each).sum(axis=0) for each in by_kind)
        variances = 1 / (curvature + 1 / self._bias_prior)
        n_known, pull = curvature @ variances, slope + curvature * self._bias
        common = pull @ variances / (n_known + 1e-12)
        step = (pull - common * curvature) * variances - self._bias
        self._bias = self._bias + step.clip(-1, 1)
        self._bias_prior = _mackay(self._bias @ self._bias, n_known, _LOGIT_BIAS_SPREAD)
        return variances
