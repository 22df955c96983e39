"""Who answered and from which seat, and what is reported of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .._answers import Estimate
from .._pairs import JUDGEMENT, Pairs, Rows
from .._tables import number_raters, quote
from .._utils import Finding, Floats, Mask, Positions
from ..exceptions import RaterWarning
from .findings import CLEARLY
from .fitting import ENOUGH_ROWS

# The column of `Rows` that holds each rater's position among the sorted names.
RATER = "rater"
# The chance that a crowd in which nobody answers backwards draws the warning.
_FALSE_ALARM = 0.025
_BY_LUCK = 0.01
_Z = ndtri(0.975)  # standard errors in half of a 95% interval


class RaterFit(NamedTuple):
    """Arrays with an entry for each rater, by code."""

    gain: Floats
    gain_std: Floats
    bias: Floats
    weight: Floats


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
    names, codes = number_raters(pairs.raters)
    return _places(names, table["rater"])[codes]


def rater_table(
    raters: Any, rows: Rows, counted: NDArray[Any], fit: RaterFit
) -> tuple[dict[str, Any], Positions]:
    """Give `raters_`, and each one's place among the `counted`, or -1 for none."""
    (names, codes), has_weight = number_raters(raters), rows.weights > 0
    answers = rows.columns.get(JUDGEMENT, np.arange(len(rows)))
    firsts = np.unique(answers[has_weight], return_index=True)[1]
    present, n_answers = np.unique(codes[has_weight][firsts], return_counts=True)
    places = _places(names[present], counted)
    gain, std, bias, weight = (np.where(places < 0, 0, each[places]) for each in fit)
    table = {"rater": names[present], "n_answers": n_answers, "gain": gain}
    table |= {"gain_low": gain - _Z * std, "gain_high": gain + _Z * std}
    return table | {"bias": bias, "weight": weight}, places


def _places(names: NDArray[Any], among: NDArray[Any]) -> Positions:
    known = {name: place for place, name in enumerate(among.tolist())}
    return np.array([known.get(name, -1) for name in names.tolist()])


def are_backwards(table: dict[str, Any]) -> Mask:
    """Mark those whose gain is below zero by more than luck among so many raters."""
    margin = (table["gain_high"] - table["gain"]) / _Z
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


def apparent_lean(rows: Rows) -> float:
    """Give the mean answer if it is clearly off zero, and some answers go each way."""
    rows = rows.sample(ENOUGH_ROWS)
    mean = Estimate.mean(rows.y, rows.weights)
    is_clear = mean.statistic**2 > CLEARLY**2 * mean.variance(rows.index)
    return mean.statistic if is_clear and rows.y.min() < 0 < rows.y.max() else 0.0


def proven_lean(expected: Floats, y: Floats, weights: Floats) -> float:
    """Give the intercept of answers on held-out gaps, unless sorting could cause it.

    Sorting pairs by worth shifts the part that a model sees and the part that it
    misses, each in proportion to its variance (Altonji, Elder and Taber, 2005).
    """
    seen, by_seen, _ = Estimate.mean(expected, weights)
    (spread, shared), (_, total) = np.cov(expected, y, aweights=weights, ddof=0)
    if shared**2 <= 1e-12 * spread * total or spread < 1e-12:
        return 0.0
    lean = np.average(y, weights=weights) - shared / spread * seen
    at_most = np.sign(lean * shared) * seen + 2 * np.sqrt(by_seen @ by_seen)
    by_sorting = at_most * (total - shared**2 / spread) / abs(shared)
    return float(lean) if by_sorting < abs(lean) / 2 else 0.0
