"""Grouping numeric ratings by who gave them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._utils import Floats, Mask, Positions
from .raters import read_raters, refuse_nameless


class Ratings(NamedTuple):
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
    column = read_raters(raters, len(numbers), "rating", rows)
    refuse_nameless(column, "rating", answered)
    return Ratings(answered, numbers[rows], *column)
