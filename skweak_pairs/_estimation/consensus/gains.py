"""The gain and the bias of each rater who picks winners."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ..._answers import RATER, RaterFit, Rows
from ..._utils import Floats
from .judgements import SIDE

# A rater is careful, guesses or answers backwards. Their gains centre on these values.
_CENTRES = np.array([[1.0], [0.0], [-1.0]])
_SPREAD_OF_GUESSERS = 0.15
# What is believed of a crowd before its answers are seen, and as of how many raters.
_SHARES, _SHARES_WORTH = np.array([0.85, 0.1, 0.05]), 4
_GAIN_SPREAD, _BIAS_SPREAD, _SPREADS_WORTH = 0.3, 0.2, 2
# Any wider, and the careful kind swallows the guessers, which shifts the unit of gain.
_WIDEST_GAIN_SPREAD = 0.4
_LONGEST_STEP = 0.5


def damping(variance: Floats) -> Floats:
    """Give the k for which sigmoid(k mean) is about the mean sigmoid of a Gaussian."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)


class _Likelihood(NamedTuple):
    """A log-likelihood, with its slopes and curvatures, for each kind of rater."""

    value: Floats
    by_gain: Floats
    by_bias: Floats
    gain_curvature: Floats
    bias_curvature: Floats


class Crowd:
    """Beliefs about each rater, and about the crowd that they are drawn from."""

    def __init__(self, rows: Rows, n_raters: int) -> None:
        self._codes, self._sides = rows.columns[RATER], rows.columns[SIDE]
        self._wins = (1 + rows.y) / 2
        # For each kind of rater: the likeliest gain, its variance, and the chance of
        # being of that kind.
        self._modes = np.repeat(_CENTRES, n_raters, axis=1)
        self._variances = np.zeros(self._modes.shape)
        self._chances = np.repeat(_SHARES[:, None], n_raters, axis=1)
        self._bias = np.zeros(n_raters)
        self._gain_prior, self._bias_prior = _GAIN_SPREAD**2, _BIAS_SPREAD**2

    def summary(self) -> RaterFit:
        """Give what is reported. An answer informs as the square of its gain."""
        gain = (self._chances * self._modes).sum(axis=0)
        spreads = self._variances + (self._modes - gain) ** 2
        deviation = np.sqrt((self._chances * spreads).sum(axis=0))
        return RaterFit(gain, deviation, self._bias, gain**2)

    def update(self, weights: Floats, gap: Floats, doubt: Floats) -> list[Floats]:
        """Take a step, from the mean and variance of each gap without its own answer.

        Gives each row a gain and a bias from its rater's other answers. With its own
        among them, a rater's one answer would always be explained.
        """
        rows = [self._likelihood(modes, weights, gap, doubt) for modes in self._modes]
        sums = [[self._by_rater(term) for term in kind] for kind in rows]
        totals = _Likelihood(*np.swapaxes(sums, 0, 1))
        evidence = self._update_gains(totals)
        bias_variance = self._update_biases(totals)

        codes = self._codes
        chances = softmax(evidence[:, codes] - [kind.value for kind in rows], axis=0)
        gain, by_bias = np.zeros((2, len(codes)))
        for k, kind in enumerate(rows):
            own_part = self._variances[k, codes] * kind.by_gain
            gain += chances[k] * (self._modes[k, codes] - own_part)
            by_bias += self._chances[k, codes] * kind.by_bias
        return [gain, self._bias[codes] - bias_variance[codes] * by_bias]

    def normalise(self) -> float:
        """Make most raters answer forwards at a mean gain of 1. Give the divisor."""
        chances, sizes = self._chances[::2], (self._modes * _CENTRES)[::2]
        size = ((chances * sizes).sum() + 0.01) / (chances.sum() + 0.01)
        forwards, backwards = chances.sum(axis=1)
        sign = -1 if backwards > forwards + 0.5 else 1
        divisor = sign * float(np.clip(size, 0.5, 2))
        self._modes = self._modes[::sign] / divisor
        self._variances = self._variances[::sign] / divisor**2
        self._chances = self._chances[::sign]
        return divisor

    def _by_rater(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._codes, values, len(self._bias)), float)

    def _likelihood(
        self, gains: Floats, weights: Floats, gap: Floats, doubt: Floats
    ) -> _Likelihood:
        gain = gains[self._codes]
        damp = damping(gain**2 * doubt)
        odds = damp * (gain * gap + self._bias[self._codes] * self._sides)
        chance = expit(odds)
        error, spread = weights * (self._wins - chance), weights * chance * (1 - chance)
        by_gain = damp * (gap - np.pi / 8 * damp * gain * doubt * odds)
        by_bias = damp * self._sides
        softplus = np.maximum(odds, 0) - np.log(np.maximum(chance, 1 - chance))
        return _Likelihood(
            weights * (self._wins * odds - softplus),
            error * by_gain,
            error * by_bias,
            spread * by_gain**2,
            spread * by_bias**2,
        )

    def _update_gains(self, totals: _Likelihood) -> Floats:
        """Take Newton's step for each kind, and give the log-odds between the kinds."""
        priors = np.array([self._gain_prior, _SPREAD_OF_GUESSERS**2, self._gain_prior])
        priors, away = priors[:, None], self._modes - _CENTRES
        slope = totals.by_gain - away / priors
        variances = self._variances = 1 / (totals.gain_curvature + 1 / priors)
        step = np.clip(slope * variances, -_LONGEST_STEP, _LONGEST_STEP)
        self._modes = self._modes + step
        evidence = totals.value - away**2 / priors / 2 + np.log(variances / priors) / 2
        evidence += step * slope - step**2 / variances / 2
        for _ in range(5):
            counts = self._chances.sum(axis=1) + _SHARES_WORTH * _SHARES
            odds = evidence + np.log(counts)[:, None]
            self._chances = softmax(odds, axis=0)

        chances = self._chances[::2]
        squares = (chances * (away + step)[::2] ** 2).sum()
        n_known = (chances * (1 - variances / priors)[::2]).sum()
        fitted = _variance(squares, n_known, _GAIN_SPREAD)
        self._gain_prior = min(fitted, _WIDEST_GAIN_SPREAD**2)
        return odds

    def _update_biases(self, totals: _Likelihood) -> Floats:
        """Take Newton's step towards a common bias, and give the variances."""
        slope = (self._chances * totals.by_bias).sum(axis=0)
        curvature = (self._chances * totals.bias_curvature).sum(axis=0)
        variances = 1 / (curvature + 1 / self._bias_prior)
        n_known, pull = curvature @ variances, slope + curvature * self._bias
        common = pull @ variances / (n_known + self._bias_prior / _BIAS_SPREAD**2)
        step = (pull + common / self._bias_prior) * variances - self._bias
        self._bias = self._bias + step.clip(-2 * _LONGEST_STEP, 2 * _LONGEST_STEP)
        squares = np.sum((self._bias - common) ** 2)
        self._bias_prior = _variance(squares, n_known, _BIAS_SPREAD)
        return variances


def _variance(squares: float, n_known: float, guess: float) -> float:
    """Estimate a variance from shrunk values, which count as `n_known` exact ones."""
    return (squares + _SPREADS_WORTH * guess**2) / (n_known + _SPREADS_WORTH)
