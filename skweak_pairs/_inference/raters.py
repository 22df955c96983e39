"""The one model of the raters, whatever they were asked, and how it is reported."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, softmax

from .._pairs import JUDGEMENT, Pairs, Rows
from .._tables import number_raters, quote
from .._utils import Finding, Floats, Mask, Positions
from ..exceptions import RaterWarning

# The column of `Rows` that holds each rater's position among the sorted names.
RATER = "rater"

# A rater is careful, guesses or answers backwards. Their gains centre on these values.
_CENTRES = np.array([[1.0], [0.0], [-1.0]])
_SPREAD_OF_GUESSERS = 0.15
# Any wider, and the careful kind swallows the guessers, which shifts the unit of gain.
_WIDEST_SPREAD = 0.4
_LONGEST_STEP = 0.5
# The chance that a crowd in which nobody answers backwards draws the warning.
_FALSE_ALARM = 0.025
_BY_LUCK = 0.01


class RaterFit(NamedTuple):
    """Arrays with an entry for each rater, by code."""

    gain: Floats
    gain_std: Floats
    bias: Floats
    weight: Floats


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
        fitted = mackay(self._squares, n_known, self._first_spread)
        self.prior_variance = min(fitted, _WIDEST_SPREAD**2)
        return odds

    def normalise(self) -> float:
        """Make most raters answer forwards at a mean gain of 1. Give the divisor."""
        excess = (self.chances * (self.modes - _CENTRES) * _CENTRES).sum()
        forwards, _, backwards = self.chances.sum(axis=1)
        sign = -1 if backwards > forwards + 0.5 else 1
        divisor = sign * float(
            np.clip(1 + excess / (forwards + backwards + 1e-9), 0.5, 2)
        )
        self.modes = self.modes[::sign] / divisor
        self.variances = self.variances[::sign] / divisor**2
        self.chances = self.chances[::sign]
        return divisor

    def boldest(self) -> float:
        """Give the gain of the boldest tenth or so, as shrinking has left it."""
        return 1 + 1.4 * np.sqrt(self._squares / self.chances[::2].sum())


def mackay(squares: float, n_known: float, prior_spread: float) -> float:
    """Estimate a variance from shrunk effects, which count as `n_known` exact ones."""
    return (squares + 2 * prior_spread**2) / (n_known + 2)


def with_raters(rows: Rows, pairs: Pairs, tie: Any) -> tuple[Rows, NDArray[Any] | None]:
    """Put the codes of the pairs' raters beside their rows, and give the names.

    Whoever only ever gives the answer `tie` is given no weight.
    """
    if pairs.raters is None:
        return rows, None
    names, codes = number_raters(pairs.raters)
    weights = rows.weights * ~_only_tie(rows, codes, tie)[codes]
    # Whoever has only answers of no weight takes no part.
    counted = np.bincount(codes, weights > 0) > 0
    columns = rows.columns | {RATER: np.maximum(np.cumsum(counted) - 1, 0)[codes]}
    return replace(rows, weights=weights, columns=columns), names[counted]


def _only_tie(rows: Rows, codes: Positions, tie: Any) -> Mask:
    """Mark raters with nothing but ties, and too many for luck at the others' rate."""
    is_tie, counts = (rows.y == tie).reshape(len(rows), -1).all(axis=1), rows.counts
    n_answers, n_ties = np.bincount(codes, counts), np.bincount(codes, counts * is_tie)
    decides = n_ties < n_answers
    # Each of the others was picked for one decided answer, which must not count.
    rate = (n_ties @ decides + 1) / ((n_answers - 1).clip(0) @ decides + 2)
    return decides.any() & ~decides & (min(rate, 1) ** n_answers < _BY_LUCK)


def rater_codes(rows: Rows) -> Positions:
    """Give each row's rater. Unnamed raters are one, in the place for strangers."""
    return rows.columns.get(RATER, np.full(len(rows), -1))


def evened_out(rows: Rows) -> Rows:
    """Weight a first fit so that no busy rater can outvote the others."""
    if (raters := rows.columns.get(RATER)) is None:
        return rows
    loads = np.bincount(raters, rows.weights)
    shares = np.minimum(1, loads.mean() / loads)
    return Rows(rows.index, rows.y, rows.weights * shares[raters])


def known_raters(table: dict[str, Any] | None, pairs: Pairs) -> Positions:
    """Give each pair's rater's position in a fit's `raters_`, and -1 for a stranger."""
    if table is None or pairs.raters is None:
        return np.full(len(pairs), -1)
    known = {name: place for place, name in enumerate(table["rater"].tolist())}
    names, codes = number_raters(pairs.raters)
    return np.array([known.get(name, -1) for name in names.tolist()])[codes]


def rater_table(
    raters: Any, rows: Rows, counted: NDArray[Any], fit: RaterFit
) -> tuple[dict[str, Any], Positions]:
    """Give `raters_`, and each one's place among the `counted`, or -1 for none."""
    names, codes = number_raters(raters)
    answers = rows.columns.get(JUDGEMENT, np.arange(len(rows)))
    firsts = np.unique(np.where(rows.weights > 0, answers, -1), return_index=True)[1]
    n_answers = np.bincount(codes[firsts[rows.weights[firsts] > 0]], None, len(names))
    names, n_answers = names[n_answers > 0], n_answers[n_answers > 0]
    known = {name: place for place, name in enumerate(counted.tolist())}
    places = np.array([known.get(name, -1) for name in names.tolist()])
    gain, std, bias, weight = (np.where(places < 0, 0, each[places]) for each in fit)
    return {
        "rater": names,
        "n_answers": n_answers,
        "gain": gain,
        "gain_low": gain - ndtri(0.975) * std,
        "gain_high": gain + ndtri(0.975) * std,
        "bias": bias,
        "weight": weight,
    }, places


def are_backwards(table: dict[str, Any]) -> Mask:
    """Mark those whose gain is below zero by more than luck among so many raters."""
    margin = (table["gain_high"] - table["gain"]) / ndtri(0.975)
    return table["gain"] < ndtri(_FALSE_ALARM / len(margin)) * margin


def check_raters(table: dict[str, Any]) -> Iterator[Finding]:
    """Name those who clearly answer backwards."""
    if len(backwards := table["rater"][are_backwards(table)]):
        yield Finding(
            RaterWarning,
            f"Rater(s) {quote(backwards.tolist())} answer backwards, against the "
            "other raters. Check that they understood the question and its scale; "
            "raters_ has each one's gain.",
        )
