"""The worth of each item, from a model's scores and the item's own answers."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from .._answers import SEATED, STRETCH, Winner
from .._pairs import JUDGEMENT, Mentions, Pairs, Rows
from .._utils import Floats, one_blas_thread
from .crowd import LogisticRaters, damping
from .graph import Graph
from .raters import RATER, known_raters, rater_codes, with_raters

# Columns: +1 if a pair was shown as it is stored, -1 if the other way round and 0 if
# that is lost; and its rater's gain and bias, where a fit has found those, else NaN.
SIDE, GAIN, BIAS = "side", "gain", "bias"
# The answers that each of a pair's items is in, if one answer can hold several pairs.
N_ANSWERS = "n_answers"
# If one side wins more often than this, the pairs were stored by winner.
_ONE_SIDED = 0.9

# The normal distribution function at x is within 0.01 of the sigmoid of this times x.
LOGITS_PER_DEVIATION = 1.702

# Once an answer's item is in this many answers on average, its residual would bend a
# fit to the pairs. Below that, such a fit is the more precise.
_OFTEN = 3.5
# The least share of the seats' variation that no worths of the items could mimic.
_IN_CYCLES = 0.2
_MOST_ROUNDS, _SETTLED, _ROUGHLY_SETTLED = 60, 0.005, 0.05
# Raters are judged once the worths are roughly right, and not to the very end: the two
# would otherwise trade their common scale back and forth.
_RATER_ROUNDS = range(2, 12)
# Priors, for where the answers leave these open: the scale is N(0, 10^2), and the
# logarithm of the residuals' variance N(0, 1.5^2).
_SCALE_PRECISION, _LOG_VARIANCE_PRECISION = 10**-2, 1.5**-2
_LEAN_PRECISION = 0.5**-2
# If the few items that recur always win or always lose, the variance would grow
# without end. At this one, nearly every answer is certain already.
_MOST_VARIANCE, _FLAT = 100.0, 1e4
_LONGEST_STEP = 2.0
_LEAST_NOISE = 0.05


def read_tally(
    rows: Rows, pairs: Pairs, known: dict[str, Any] | None = None, lean: float = 0.0
) -> Rows:
    """Tally the answers, with what is `known` of each rater beyond `lean`."""
    rows, names = with_raters(rows, pairs, 0)
    if names is not None and known is not None:
        places = known_raters(known, pairs)
        gain, bias = (np.append(known[key], np.nan)[places] for key in (GAIN, BIAS))
        rows = replace(rows, columns=rows.columns | {GAIN: gain, BIAS: bias - lean})
    return tally(rows)


def tally(rows: Rows) -> Rows:
    """Merge equal answers, in a sorted order, with weights that count them.

    The item of lower position comes first. A pair of an item with itself says nothing.
    """
    rows = rows[(rows.weights > 0) & (rows.index[:, 0] != rows.index[:, 1])]
    if not np.any(rows.y):
        raise ValueError(
            "No answer names a winner: each is a tie, or compares an item with itself."
        )
    is_swapped, counts = rows.index[:, 0] > rows.index[:, 1], rows.counts
    seated = counts * rows.columns.get(SEATED, 1)
    second_share = seated @ (rows.y > 0) / (seated @ (rows.y != 0) or 1)
    rows = Winner().swap(rows, is_swapped)

    keys = [rater_codes(rows) + 1, np.unique(rows.y).searchsorted(rows.y)]
    keys += [rows.index[:, 1], rows.index[:, 0]]
    # Integers of 16 bits sort several times as fast.
    keys = [key.astype(np.min_scalar_type(key.max())) for key in keys]
    order = np.lexsort(keys)
    is_new = np.any([np.diff(key[order]) for key in keys], axis=0)
    starts = np.flatnonzero(np.append(True, is_new))
    parts = seated * ~is_swapped, seated * is_swapped, counts - seated
    by_side = np.column_stack([np.add.reduceat(c[order], starts) for c in parts])
    # A table that is its own mirror image lists every answer twice.
    if is_mirrored := JUDGEMENT not in rows.columns and np.allclose(*by_side.T[:2]):
        by_side[:, 0] = 0
    if is_mirrored or not 1 - _ONE_SIDED < second_share < _ONE_SIDED:
        by_side = np.outer(by_side.sum(axis=1), [0, 0, 1])
    kept, side = np.nonzero(by_side)
    merged = rows[order[starts[kept]]]
    merged.columns[SIDE] = np.array([1.0, -1.0, 0.0])[side]
    if JUDGEMENT in rows.columns:
        mentions = Mentions(rows.columns[JUDGEMENT], rows.index)
        n_answers = mentions.count(counts / rows.shares)
        merged.columns[N_ANSWERS] = n_answers[merged.index]
        merged.columns[STRETCH][:] = np.average(rows.columns[STRETCH], weights=counts)
    return replace(merged, weights=by_side[kept, side])


def as_shown(rows: Rows) -> Rows:
    """Give a tally with its items in the seats that the raters saw."""
    side = rows.columns[SIDE]
    return Winner().swap(replace(rows, y=rows.y * abs(side)), side < 0)


class Consensus:
    """A Gaussian belief about each item's worth, ``scale * score + residual``.

    `rows` are a tally. `lean` is the log-odds in favour of the second seat,
    as far as known: if the answers' cycles show it, they have the last word.
    """

    def __init__(self, rows: Rows, n_items: int, lean: float = 0.0) -> None:
        self.rows, self.graph = rows, Graph(rows.index, n_items)
        mentions = rows.index.ravel(), rows.weights.repeat(2)
        self.n_answers = np.bincount(*mentions, minlength=n_items)
        if N_ANSWERS in rows.columns:
            self.n_answers[rows.index] = rows.columns[N_ANSWERS]
        self.scale, self.scale_std, self.variance = 0.0, 0.0, 1.0
        self.scores, self._residuals, self._shift = np.zeros((3, n_items))
        self._gap_variance = np.zeros(len(rows))
        self._wins, self._weights = (1 + rows.y) / 2, rows.weights
        self.items_recur = self.n_answers[rows.index].mean() >= _OFTEN
        # The part of each row's side that the lean is learnt from, once that is known.
        self.lean, self.cycles_show_lean = lean, False
        self._seats: Floats | None = None

        # Each row's gain, and its bias towards the side that was shown second.
        self.gain, self.bias = np.ones(len(rows)), np.zeros(len(rows))
        self.raters, self._is_new = None, np.full(len(rows), RATER in rows.columns)
        if GAIN in rows.columns:
            self._is_new = np.isnan(rows.columns[GAIN])
            self.gain = np.nan_to_num(rows.columns[GAIN], nan=1)
            self.bias = np.nan_to_num(rows.columns[BIAS])
        if self._is_new.any():
            new, n_raters = rows[self._is_new], rows.columns[RATER].max() + 1
            self.raters = LogisticRaters(new, new.columns[SIDE], n_raters)

    @one_blas_thread()
    def fit(
        self, scores: Floats, variance: float | None = None, *, rough: bool = False
    ) -> Self:
        """Take in standardised `scores` that owe nothing to these answers.

        If the residuals' `variance` is given, the scores are worths already, and no
        scale is fitted. Otherwise a second fit goes on from the first.
        """
        worths, self.scores, self._is_given = self.worths, scores, bool(variance)
        if variance:
            self.scale, self.variance = 1.0, variance
        else:
            self.scale = float(scores @ worths / (scores @ scores or 1))
            self._residuals = worths - self.scale * scores
            self.variance = max(self.variance - self.scale**2, self.variance / 10)
        is_first = self._seats is None
        self._settle(rough or is_first)
        if is_first:
            self._seats = self._seats_for_lean()
            self._settle(rough)
        return self

    def _settle(self, rough: bool) -> None:
        for n_rounds in range(_MOST_ROUNDS):
            worths, gain = self.worths, self.gain.copy()
            if self.raters and n_rounds in _RATER_ROUNDS:
                self._update_raters(self.raters)
            self._update_worths()
            size, variance = np.mean(worths**2) + 0.1, self._next_variance()
            change = max(
                np.sqrt(np.mean((self.worths - worths) ** 2) / size),
                np.sqrt(np.mean((self.gain - gain) ** 2)),
                abs(variance - self.variance) / size,
            )
            has_settled = change < (_ROUGHLY_SETTLED if rough else _SETTLED)
            if (has_settled and n_rounds > 2) or n_rounds == _MOST_ROUNDS - 1:
                break
            self.variance = variance

    def _seats_for_lean(self) -> Floats:
        """Use cycles where there are some: no ordering of the items can fake those."""
        graph, sides = self.graph, self.rows.columns[SIDE]
        are_known = GAIN in self.rows.columns and not self.raters
        if self.items_recur and sides.any() and not are_known:
            pull, information, *_ = self._derivatives(graph.differences(self.worths))
            gain, precisions = self._nonzero_gain, graph.by_edge(information)
            mimic = graph.solve(precisions, 1e-9, graph.net(information * sides / gain))
            seats = sides / gain - graph.differences(mimic)
            known = information @ seats**2
            if (share := known / (information @ gain**-2)) > _IN_CYCLES:
                # The more the seats follow the items, the more a false lean would cost.
                z = (self.lean + pull @ seats / known) * known**0.5
                is_clear = abs(z) > 4 * (1 - share)
                self.lean, self.cycles_show_lean = self.lean * is_clear, True
                return seats * gain * is_clear
        return sides * (bool(self.lean) and not (self._is_given or are_known))

    @property
    def _nonzero_gain(self) -> Floats:
        """What a lean is divided by to give a gap."""
        return np.where(self.gain == 0, 1e-9, self.gain)

    @property
    def worths(self) -> Floats:
        return self.scale * self.scores + self._residuals

    @property
    def offsets(self) -> Floats:
        """Each row's bias towards the item that is stored second."""
        return (self.bias + self.lean) * self.rows.columns[SIDE]

    def stretch(self, variance: float) -> float:
        """Give how much wider than in bare pairs worths of this variance come out."""
        at_most = self.rows.columns.get(STRETCH, [1])[0]
        return float(1 + (at_most - 1) * damping(np.array(2 * variance)))

    def measurements(self) -> tuple[Floats, Floats]:
        """Give the worth that each item's own answers point to, and its precision.

        That is as a measurement of the score, so the residual counts as noise. Many
        answers can therefore make an item no more than one exact example.
        """
        known = np.maximum(1 - self.item_variances / self.variance, 1e-9)
        return self.scale * self.scores + self._residuals / known, known / self.variance

    def forget_prior(self) -> None:
        """Leave the worths to the answers, with Firth's tie for each item."""
        n_used, total = np.count_nonzero(self.n_answers), self.rows.weights.sum()
        self._wins = 0.5 + self.rows.y / 2 * total / (total + n_used - 1)
        self.variance, self._is_given = _FLAT, True
        self._settle(rough=False)

    def precisions(self) -> Floats:
        """Give how much the answers say about the gap along each edge."""
        information = self._derivatives(self.graph.differences(self.worths))[1]
        return self.graph.by_edge(information)

    def _derivatives(self, gaps: Floats) -> tuple[Floats, ...]:
        """Give each row's slope and curvature by its gap, a step's, and its noise."""
        damp = damping(self.gain**2 * self._gap_variance * (self.variance < _FLAT))
        odds = self.gain * gaps + self.offsets
        chance = expit(damp * odds)
        noise, weights = damp * chance * (1 - chance), self._weights * self.gain
        pull, information = weights * (self._wins - chance), weights * self.gain * noise
        if not (self._wins % 1).any():
            return pull, information, information, noise
        # By the secant's curvature, a step does not overshoot a tie or a margin.
        away = logit(self._wins) / damp - odds  # infinite for a plain winner
        secant = pull * self.gain / np.where(np.abs(away) < 1e-6, np.inf, away)
        return pull, information, np.maximum(information, secant), noise

    def _update_worths(self) -> None:
        """Take one of Newton's steps for the residuals and the scale together."""
        graph, before = self.graph, self.graph.differences(self.worths)
        pull, information, curvature, noise = self._derivatives(before)
        precisions, ridge = graph.by_edge(curvature), 1 / self.variance
        step = graph.solve(precisions, ridge, graph.net(pull) - ridge * self._residuals)
        if not self._is_given and self.scores.any():
            gaps = graph.differences(self.scores)
            coupling = graph.net(curvature * gaps)
            self._shift = graph.solve(precisions, ridge, coupling, self._shift)
            slope = pull @ gaps - coupling @ step - _SCALE_PRECISION * self.scale
            precision = max(float(curvature @ gaps**2 - coupling @ self._shift), 0)
            precision += _SCALE_PRECISION
            # Held-out scores that run backwards are an artefact of the folds.
            change = max(float(slope / precision), -self.scale)
            self.scale, self.scale_std = self.scale + change, precision**-0.5
            step -= change * self._shift
        known = graph.by_edge(information)
        self.item_variances, self._gap_variance = graph.variances(known, self.variance)
        # The cavity: each gap without its own answer. Only the step's own linear model
        # is at its minimum, and a precise margin would magnify any slope left over.
        after, variance = graph.differences(self.worths + step), self._gap_variance
        own = 1 / np.maximum(self.rows.weights, 1)  # a row may stand for many
        variance = variance / np.maximum(1 - own * information * variance, 1e-6)
        left = pull - curvature * (after - before)
        mean = after - variance * own * left
        self._cavity = mean, variance
        if self._seats is not None and self._seats.any():
            seats = self._seats / self._nonzero_gain
            slope = seats @ left - _LEAN_PRECISION * self.lean
            self.lean += float(slope / (curvature @ seats**2 + _LEAN_PRECISION))
        # An upset has much slope and no curvature, and would be overshot.
        reach = max(_LONGEST_STEP, self.variance**0.5)
        if self.variance == _FLAT:  # a ladder's ends must go far, but no gap may
            step /= max(1, np.abs(self.gain * (after - before)).max() / _LONGEST_STEP)
        self._residuals = self._residuals + step.clip(-reach, reach)
        # Ties and margins count for more, as they scatter less than winners do.
        spared = self.rows.weights @ (1 - self.rows.y**2) / 4
        self._weights = self._counted(1 - spared / (self.rows.weights @ noise + 1e-12))

    def _counted(self, share: float) -> Floats:
        """Weight answers that have this share of the variance of plain winners."""
        counts = self.rows.weights
        # Weights that are the numbers of votes have said as much already.
        votes = np.mean(counts / self.rows.shares)
        return counts / min(max(share, _LEAST_NOISE) * votes, 1)

    def _next_variance(self) -> float:
        """Take a step of Fisher scoring. Only items that recur can show a residual."""
        if self._is_given:
            return self.variance
        recurs = self.n_answers > 1
        known = 1 - self.item_variances[recurs] / self.variance
        slope = np.sum(self._residuals[recurs] ** 2 / self.variance - known) / 2
        curvature = known @ known / 2 + 2 * _LOG_VARIANCE_PRECISION
        self.log_variance_std = curvature**-0.5
        # Near zero the answers' pull grows with the variance, and would be overshot.
        curvature += max(-slope, 0)
        slope -= _LOG_VARIANCE_PRECISION * np.log(self.variance)
        growth = np.clip(1 + slope / curvature, 0.5, 2)
        return min(self.variance * growth, _MOST_VARIANCE)

    def _update_raters(self, raters: LogisticRaters) -> None:
        gaps, variance = self._cavity
        # A margin may be precise, but what is expected of it has errors of its own.
        odds = damping(self.gain**2 * variance) * (self.gain * gaps + self.offsets)
        counts, wins = self.rows.weights, self._wins
        missed = counts @ (wins - expit(odds)) ** 2
        weights = self._counted(missed / (missed + counts @ (wins * (1 - wins))))
        new = slice(None) if (are_all_new := self._is_new.all()) else self._is_new
        found = raters.update(self.lean, weights[new], gaps[new], variance[new])
        self.gain[new], self.bias[new] = found
        if are_all_new and not self._is_given:
            divisor = raters.crowd.normalise()
            self.gain /= divisor
            # The scores may have followed the raters who answer backwards.
            self.scale *= abs(divisor)
            self.scores = np.sign(divisor) * self.scores
            self._residuals = divisor * self._residuals
            self.variance *= divisor**2
            self._gap_variance = divisor**2 * self._gap_variance
