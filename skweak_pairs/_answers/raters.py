"""What a fit finds out about each rater, and how that is reported."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

from .._pairs import Pairs, Rows, number_raters, quote
from .._utils import Floats, Positions, warn
from ..exceptions import RaterWarning

# The column of `Rows` that holds each rater's position among the sorted names.
RATER = "rater"

_Z_95 = 1.959964
# The chance that a crowd in which nobody answers backwards draws the warning.
_FALSE_ALARM = 0.025


class RaterFit(NamedTuple):
    """Arrays with an entry for each rater, by code."""

    gain: Floats
    gain_std: Floats
    bias: Floats
    weight: Floats


def with_raters(rows: Rows, pairs: Pairs) -> tuple[Rows, NDArray[Any] | None]:
    """Put the codes of the pairs' raters beside their rows, and give the names."""
    if pairs.raters is None:
        return rows, None
    names, codes = number_raters(pairs.raters)
    # Whoever has only answers of no weight takes no part.
    counted = np.bincount(codes, rows.weights > 0) > 0
    codes = np.maximum(np.cumsum(counted) - 1, 0)[codes]
    return replace(rows, columns=rows.columns | {RATER: codes}), names[counted]


def evened_out(rows: Rows) -> Rows:
    """Weight a first fit so that no busy rater can outvote the others."""
    raters = rows.columns[RATER]
    loads = np.bincount(raters, rows.weights)
    shares = np.minimum(1, loads.mean() / loads)
    return replace(rows, weights=rows.weights * shares[raters])


def known_raters(table: dict[str, Any], raters: NDArray[Any]) -> Positions:
    """Give each rater's position in a fit's `raters_`, and -1 for one who is new."""
    known = {name: place for place, name in enumerate(table["rater"].tolist())}
    names, codes = number_raters(raters)
    return np.array([known.get(name, -1) for name in names.tolist()])[codes]


def report_raters(names: NDArray[Any], given: Rows, fit: RaterFit) -> dict[str, Any]:
    """Give the table `raters_`, and warn of those who clearly answer backwards."""
    clearly = norm.isf(_FALSE_ALARM / len(names))
    if len(backwards := names[fit.gain + clearly * fit.gain_std < 0]):
        warn(
            f"Rater(s) {quote(backwards.tolist())} answer backwards, against the "
            "other raters. Check that they understood the question and its scale; "
            "raters_ has each one's gain.",
            RaterWarning,
        )
    return {
        "rater": names,
        "n_answers": np.bincount(given.columns[RATER][given.weights > 0]),
        "gain": fit.gain,
        "gain_low": fit.gain - _Z_95 * fit.gain_std,
        "gain_high": fit.gain + _Z_95 * fit.gain_std,
        "bias": fit.bias,
        "weight": fit.weight,
    }
