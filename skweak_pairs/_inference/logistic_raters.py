"""The likelihood of a rater who picks winners: ``sigmoid(gain * gap + bias)``."""

import numpy as np
from scipy.special import softmax

from .._pairs import Rows
from .._utils import Floats, slices
from .raters import RATER, Crowd, RaterFit, mackay
from .tally import SIDE

_COUNTS, _GAIN_SPREAD, _BIAS_SPREAD = [3.4, 0.4, 0.2], 0.3, 0.2
_PIECE = 2**13  # rows whose temporaries stay in the cache


def damping(variance: Floats) -> Floats:
    """Give the k for which sigmoid(k mean) is about the mean sigmoid of a Gaussian."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)


class LogisticRaters:
    """The gains of a crowd, and how far each leans beyond the lean of all."""

    def __init__(self, rows: Rows, n_raters: int) -> None:
        self._codes, self._sides = rows.columns[RATER], rows.columns[SIDE]
        self._wins, self.crowd = (
            (1 + rows.y) / 2,
            Crowd(n_raters, _COUNTS, _GAIN_SPREAD),
        )
        self._own = 1 / np.maximum(rows.weights, 1)  # a row may stand for many answers
        self._bias, self._bias_prior = np.zeros(n_raters), _BIAS_SPREAD**2

    def summary(self, lean: float) -> RaterFit:
        """Give what is reported. An answer informs as the square of its gain."""
        gain, variance = self.crowd.gains()
        return RaterFit(gain, np.sqrt(variance), self._bias + lean, gain**2)

    def update(
        self, lean: float, weights: Floats, gap: Floats, variance: Floats
    ) -> Floats:
        """Take a step, from the mean and variance of each gap without its own answer.

        Gives each row a gain and a bias from its rater's other answers. With its own
        among them, a rater's one answer would always be explained.
        """
        crowd, pieces = self.crowd, list(slices(len(gap), _PIECE))
        terms = np.empty((5, 3, len(gap)), np.float32)
        for p in pieces:
            terms[..., p] = self._likelihood(p, lean, weights[p], gap[p], variance[p])
        n_raters, sums = len(self._bias), np.empty((5, 3, len(self._bias)))
        for total, values in zip(
            sums.reshape(15, -1), terms.reshape(15, -1), strict=True
        ):
            total[:] = np.bincount(self._codes, values, n_raters)
        value, by_gain, by_bias, *curvatures = sums
        odds = crowd.update(value, by_gain, curvatures[0])
        bias_variance = self._update_biases(by_bias, curvatures[1])

        found = np.empty((2, len(gap)))
        for p in pieces:
            codes, (value, by_gain, by_bias) = (
                self._codes[p],
                terms[:3, :, p] * self._own[p],
            )
            modes, variances, chances, evidence = (
                each.take(codes, axis=1)
                for each in (crowd.modes, crowd.variances, crowd.chances, odds)
            )
            gains = softmax(evidence - value, axis=0) * (modes - variances * by_gain)
            own_part = bias_variance[codes] * (chances * by_bias).sum(axis=0)
            found[:, p] = gains.sum(axis=0), self._bias[codes] - own_part
        return found

    def _likelihood(self, p: slice, lean: float, *rows: Floats) -> list[Floats]:
        """Give for each kind the value, then slopes and curvatures by gain and bias."""
        codes, sides = self._codes[p], self._sides[p]
        gain, offset = (
            self.crowd.modes.take(codes, axis=1),
            (self._bias[codes] + lean) * sides,
        )
        gain, offset, sides, wins, weights, gap, variance = (
            values.astype(np.float32)
            for values in (gain, offset, sides, self._wins[p], *rows)
        )
        damp = damping(gain**2 * variance)
        odds = damp * (gain * gap + offset)
        chance = 0.5 + 0.5 * np.tanh(odds / 2)
        error, spread = weights * (wins - chance), weights * chance * (1 - chance)
        by_gain = damp * (gap - np.pi / 8 * damp * gain * variance * odds)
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
        self._bias_prior = mackay(self._bias @ self._bias, n_known, _BIAS_SPREAD)
        return variances
