"""Grouping numeric ratings by who gave them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._pairs import read_distinct, refuse_lookalikes, renumber
from .._utils import Floats, Mask, Positions


@dataclass(frozen=True)
class Ratings:
    """The answers that are not blank, and their raters in order of first answer."""

    answered: Mask
    answers: Floats
    names: list[Any]
    # Each answer's position in `names`. If no raters are given, all are by None.
    codes: Positions | None

    def ends(self) -> tuple[Floats, Floats]:
        """Give each rater's lowest and highest answer."""
        if self.codes is None:
            return self.answers.min(keepdims=True), self.answers.max(keepdims=True)
        low, high = np.full(len(self.names), np.inf), np.full(len(self.names), -np.inf)
        np.minimum.at(low, self.codes, self.answers)
        np.maximum.at(high, self.codes, self.answers)
        return low, high

    def counts(self) -> Positions:
        """Count each rater's answers."""
        if self.codes is None:
            return np.array([len(self.answers)])
        return np.bincount(self.codes)

    def sums(self, values: Floats) -> Floats:
        """Add up one value for each answer, by rater."""
        if self.codes is None:
            return values.sum(keepdims=True)
        return np.asarray(np.bincount(self.codes, values), dtype=np.float64)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each answer its rater's value, in a form that broadcasts."""
        return values if self.codes is None else values[self.codes]


def group_by_rater(numbers: Floats, raters: ArrayLike | None) -> Ratings:
    """Match ratings, with NaN for blanks, to their raters row by row."""
    answered = ~np.isnan(numbers)
    rows = slice(None) if answered.all() else answered
    if raters is None:
        return Ratings(answered, numbers[rows], [None], None)
    cells, codes = read_distinct(raters, "raters")
    if len(codes) != len(numbers):
        raise ValueError(
            f"raters must name one rater for each rating; got {len(codes)} for "
            f"{len(numbers)} ratings."
        )
    names, codes = renumber(cells, codes[rows])
    if None in names:
        nameless = np.flatnonzero(answered)[codes == names.index(None)]
        raise ValueError(
            f"{len(nameless)} rating(s) have no rater, the first at position "
            f"{nameless[0]}. Fill in the rater or drop those rows."
        )
    refuse_lookalikes(names)
    return Ratings(answered, numbers[rows], names, codes)
