"""The worth of each item, from a model's scores and the item's own answers."""

import numpy as np
from scipy.special import expit, logit

from ..._answers import RATER, Rows
from ..._utils import Floats, one_blas_thread
from .gains import Crowd, damping
from .graph import Graph
from .judgements import BIAS, GAIN, SIDE

# The normal distribution function at x is within 0.01 of the sigmoid of this times x.
LOGITS_PER_DEVIATION = 1.702

_MOST_ROUNDS, _SETTLED = 60, 0.005
# Raters are judged once the worths are roughly right, and not to the very end: the two
# would otherwise trade their common scale back and forth.
_RATER_ROUNDS = range(2, 12)
# Priors, for where the answers leave these open: the scale is N(0, 10^2), and the
# logarithm of the residuals' variance N(0, 1.5^2).
_SCALE_PRECISION, _LOG_VARIANCE_PRECISION = 10**-2, 1.5**-2
# If the few items that recur always win or always lose, the variance would grow
# without end. At this one, nearly every answer is certain already.
_MOST_VARIANCE = 100.0
_LONGEST_STEP = 2.0
_LEAST_NOISE = 0.05


class Consensus:
    """A Gaussian belief about each item's worth, ``scale * score + residual``.

    `rows` are distinct judgements. The `scores` are standardised, and must owe nothing
    to these answers, unless `variance`, that of the residuals, is given: they are then
    worths already, and no scale is fitted.
    """

    def __init__(
        self, rows: Rows, scores: Floats, *, variance: float | None = None
    ) -> None:
        self.rows, self._scores = rows, scores
        self.graph = Graph(rows.index, len(scores))
        self.n_answers = np.bincount(rows.index.ravel(), minlength=len(scores))
        self._is_given = variance is not None
        self.scale, self.variance = (0.0, 1.0) if variance is None else (1.0, variance)
        self.scale_std = 0.0
        self._residuals, self.item_variances = np.zeros((2, len(scores)))
        self._doubt = np.zeros(len(rows))  # the variance of each row's gap
        self._wins, self._weights = (1 + rows.y) / 2, rows.weights

        # Each row's gain, and its bias towards the side that was shown second.
        self.gain, self.bias = np.ones(len(rows)), np.zeros(len(rows))
        self.crowd, self._is_new = None, np.full(len(rows), RATER in rows.columns)
        if GAIN in rows.columns:
            self._is_new = np.isnan(rows.columns[GAIN])
            self.gain = np.nan_to_num(rows.columns[GAIN], nan=1)
            self.bias = np.nan_to_num(rows.columns[BIAS])
        if self._is_new.any():
            self.crowd = Crowd(rows[self._is_new], rows.columns[RATER].max() + 1)
        with one_blas_thread():
            self._fit()

    @property
    def worths(self) -> Floats:
        """The mean of each item's worth."""
        return self.scale * self._scores + self._residuals

    @property
    def offsets(self) -> Floats:
        """Each row's bias towards the item that is stored second."""
        return self.bias * self.rows.columns.get(SIDE, 0.0)

    def measurements(self) -> tuple[Floats, Floats]:
        """Give the worth that each item's own answers point to, and its precision.

        That is as a measurement of the score, so the residual counts as noise. Many
        answers can therefore make an item no more than one exact example.
        """
        known = np.maximum(1 - self.item_variances / self.variance, 1e-9)
        return (
            self.scale * self._scores + self._residuals / known,
            known / self.variance,
        )

    def errors(self) -> Floats:
        """Give the deviation of each worth, which short cycles would hide otherwise."""
        precisions = self.graph.by_edge(self._derivatives()[1])
        return np.sqrt(self.graph.sampled_variances(precisions, self.variance))

    def _fit(self) -> None:
        for n_rounds in range(_MOST_ROUNDS):
            worths, gain = self.worths, self.gain.copy()
            if self.crowd and n_rounds in _RATER_ROUNDS:
                self._update_raters(self.crowd)
            self._update_worths()
            size = np.mean(worths**2) + 0.1
            changes = (
                np.sqrt(np.mean((self.worths - worths) ** 2) / size),
                np.sqrt(np.mean((self.gain - gain) ** 2)),
                abs(self._next_variance() - self.variance) / size,
            )
            has_settled = n_rounds > _RATER_ROUNDS[0] and max(changes) < _SETTLED
            if has_settled or n_rounds == _MOST_ROUNDS - 1:
                return
            self.variance = self._next_variance()

    def _derivatives(self) -> tuple[Floats, Floats, Floats]:
        """Give each row's slope and curvature by its gap, and the variance of a win."""
        damp = damping(self.gain**2 * self._doubt)
        gaps = self.graph.differences(self.worths)
        chance = expit(damp * (self.gain * gaps + self.offsets))
        noise, weights = damp * chance * (1 - chance), self._weights * self.gain
        return weights * (self._wins - chance), weights * self.gain * noise, noise

    def _update_worths(self) -> None:
        """Take one of Newton's steps for the residuals and the scale together."""
        graph, (pull, information, noise) = self.graph, self._derivatives()
        before = graph.differences(self.worths)
        curvature = np.maximum(information, self._secants(before, pull))
        precisions, ridge = graph.by_edge(curvature), 1 / self.variance
        forces = [graph.net(pull) - ridge * self._residuals]
        if self._is_given:
            step = graph.solve(precisions, ridge, forces)[0]
        else:
            gaps = graph.differences(self._scores)
            coupling = graph.net(curvature * gaps)
            step, shift = graph.solve(precisions, ridge, [*forces, coupling])
            slope = pull @ gaps - coupling @ step - _SCALE_PRECISION * self.scale
            precision = max(float(curvature @ gaps**2 - coupling @ shift), 0)
            precision += _SCALE_PRECISION
            self.scale += float(slope / precision)
            self.scale_std = precision**-0.5
            step -= slope / precision * shift
        self.item_variances, self._doubt = graph.variances(
            graph.by_edge(information), self.variance
        )
        # Leave each answer out of its gap. Only the step's own linear model is at its
        # minimum, and a precise margin would magnify any slope that is left over.
        after = graph.differences(self.worths + step)
        doubt = self._doubt / np.maximum(1 - information * self._doubt, 1e-6)
        self._foretold = after - doubt * (pull - curvature * (after - before)), doubt
        # An upset has much slope and no curvature, and would be overshot.
        reach = max(_LONGEST_STEP, self.variance**0.5)
        self._residuals += step.clip(-reach, reach)
        self._allow_for_margins(noise)

    def _secants(self, gaps: Floats, pull: Floats) -> Floats:
        """Give the curvature at which a step does not overshoot a tie or margin."""
        damp = damping(self.gain**2 * self._doubt)
        odds = self.gain * gaps + self.offsets
        away = logit(self._wins) / damp - odds  # infinite for a plain winner
        return pull * self.gain / np.where(np.abs(away) < 1e-6, np.inf, away)

    def _allow_for_margins(self, noise: Floats) -> None:
        """Count ties and margins for more, as they scatter less than winners do."""
        counts, wins = self.rows.weights, self._wins
        share = 1 - counts @ (wins * (1 - wins)) / (counts @ noise + 1e-12)
        self._weights = self._counted(share)

    def _counted(self, share: float) -> Floats:
        """Weight answers that have this share of the variance of plain winners."""
        counts = self.rows.weights
        # Weights that are the numbers of votes have said as much already.
        return counts / min(max(share, _LEAST_NOISE) * counts.mean(), 1)

    def _next_variance(self) -> float:
        """Take a step of Fisher scoring. Only items that recur can show a residual."""
        if self._is_given:
            return self.variance
        recurs = self.n_answers > 1
        known = 1 - self.item_variances[recurs] / self.variance
        slope = np.sum(self._residuals[recurs] ** 2 / self.variance - known) / 2
        slope -= _LOG_VARIANCE_PRECISION * np.log(self.variance)
        curvature = known @ known / 2 + 2 * _LOG_VARIANCE_PRECISION
        growth = np.clip(1 + slope / curvature, 0.5, 2)
        return min(self.variance * growth, _MOST_VARIANCE)

    def _update_raters(self, crowd: Crowd) -> None:
        gaps, doubt = self._foretold
        # A margin may be precise, but what is foretold of it has errors of its own.
        odds = damping(self.gain**2 * doubt) * (self.gain * gaps + self.offsets)
        counts, wins, new = self.rows.weights, self._wins, self._is_new
        missed = counts @ (wins - expit(odds)) ** 2
        weights = self._counted(missed / (missed + counts @ (wins * (1 - wins))))
        found = crowd.update(weights[new], gaps[new], doubt[new])
        self.gain[new], self.bias[new] = found
        if new.all() and not self._is_given:
            divisor = crowd.normalise()
            self.gain /= divisor
            self.scale *= divisor
            self._residuals = divisor * self._residuals
            self.variance *= divisor**2
            self._doubt = divisor**2 * self._doubt
