"""Turning people's ratings of pairs into confidences."""

from collections import defaultdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._pairs import normal_form, quote, read_cells
from .._utils import Floats, check_choice, warn
from ..exceptions import ConfidenceScaleWarning
from ._scales import place_on_scale, read_numbers, read_scale

Groups = dict[Any, list[int]]


class RatingScaler(BaseEstimator):
    """Turn ratings of pairs, in numbers or words, into confidences.

    Blank answers become NaN. Any other answer that is not on the scale is an error.

    Parameters
    ----------
    signal : {"difference", "similarity"}, default="difference"
        What was asked. For a difference the scale runs from "surely the first" (-1)
        through a tie (0) to "surely the second" (+1); for a similarity, from "surely
        different classes" (0) to "surely the same" (1).
    scale : (low, high), list of answers or None, default=None
        The two ends of a numeric scale, which may run downwards; or every answer in
        order, taken as evenly spaced and matched whatever their letter case and
        spacing. None takes each rater's lowest and highest numbers as the ends, which
        suits raters who each judged many pairs, shown in random order.

    Attributes
    ----------
    range_ : tuple of (float, float) or None
        Lowest and highest of all the ratings; None if `scale` is given.
    rater_ranges_ : dict
        The same for each rater who gave more than one distinct answer. Other raters
        are scaled by ``range_``, with a warning. Empty if `scale` is given.

    Examples
    --------
    >>> from skweak_pairs.signals import RatingScaler
    >>> RatingScaler(scale=(1, 5)).fit_transform([1, 4, None])
    array([-1. ,  0.5,  nan])
    >>> RatingScaler(scale=["first", "tie", "second"]).fit_transform([" Tie", "FIRST"])
    array([ 0., -1.])
    >>> RatingScaler().fit_transform([0, 75, 100, 30, 60, 70], raters=list("aaabbb"))
    array([-1. ,  0.5,  1. , -1. ,  0.5,  1. ])
    """

    def __init__(self, signal: str = "difference", *, scale: Any = None) -> None:
        self.signal = signal
        self.scale = scale

    def fit(self, ratings: ArrayLike, raters: ArrayLike | None = None) -> Self:
        """Find the range that each rater uses, unless `scale` is given.

        Parameters
        ----------
        ratings : array-like of shape (n,)
            One answer for each judgement.
        raters : array-like of shape (n,), optional
            Who gave each, row by row. Not used if `scale` is given.

        Returns
        -------
        self
        """
        check_choice(self.signal, "signal", ["difference", "similarity"])
        self.range_: tuple[float, float] | None
        self.rater_ranges_: dict[Any, tuple[float, float]]
        if self.scale is not None:
            read_scale(self.scale)
            self.range_, self.rater_ranges_ = None, {}
            return self

        numbers = read_numbers(read_cells(ratings, "ratings"))
        groups = _group_by_rater(numbers, raters)
        given = numbers[~np.isnan(numbers)]
        if not len(given) or given.min() == given.max():
            raise ValueError(
                "The ratings hold fewer than two distinct answers, so their range is "
                "unknown. Give it as scale=(low, high)."
            )
        if self.signal == "difference":
            _warn_if_lopsided(numbers, groups)
        self.range_ = _ends(given)
        self.rater_ranges_ = {
            rater: _ends(numbers[rows])
            for rater, rows in groups.items()
            if rater is not None and np.ptp(numbers[rows]) > 0
        }
        return self

    def transform(self, ratings: ArrayLike, raters: ArrayLike | None = None) -> Floats:
        """Give the confidence for each rating.

        Parameters
        ----------
        ratings : array-like of shape (n,)
            One answer for each judgement.
        raters : array-like of shape (n,), optional
            Who gave each, row by row. Needed if `fit` found raters' ranges.

        Returns
        -------
        ndarray of shape (n,)
            In [-1, 1] for differences and [0, 1] for similarities, NaN for blanks.
            A rating beyond the range that `fit` found is clipped to it.
        """
        check_is_fitted(self, "range_")
        cells = read_cells(ratings, "ratings")
        if self.range_ is None:
            places = place_on_scale(cells, self.scale)
        else:
            places = self._place_in_ranges(read_numbers(cells), raters, self.range_)
        return 2 * places - 1 if self.signal == "difference" else places

    def fit_transform(
        self, ratings: ArrayLike, raters: ArrayLike | None = None
    ) -> Floats:
        """Fit, then transform the same ratings.

        Parameters
        ----------
        ratings : array-like of shape (n,)
            One answer for each judgement.
        raters : array-like of shape (n,), optional
            Who gave each, row by row.

        Returns
        -------
        ndarray of shape (n,)
            As :meth:`transform` gives.
        """
        return self.fit(ratings, raters).transform(ratings, raters)

    def _place_in_ranges(
        self, numbers: Floats, raters: ArrayLike | None, overall: tuple[float, float]
    ) -> Floats:
        if raters is None and self.rater_ranges_:
            raise ValueError("fit found a range for each rater: pass raters here too.")
        groups = _group_by_rater(numbers, raters)
        unknown = [rater for rater in groups if rater not in self.rater_ranges_]
        if raters is not None and unknown:
            warn(
                f"fit saw fewer than two distinct answers from rater(s) "
                f"{quote(unknown)}, so the range of all ratings, {overall[0]:g} to "
                f"{overall[1]:g}, stands in for theirs. If everyone had the same "
                "scale, give it as scale=(low, high).",
                ConfidenceScaleWarning,
            )
        places = np.full(len(numbers), np.nan)
        for rater, rows in groups.items():
            low, high = self.rater_ranges_.get(rater, overall)
            places[rows] = (numbers[rows] - low) / (high - low)
        return places.clip(0, 1)


def _ends(numbers: Floats) -> tuple[float, float]:
    return float(numbers.min()), float(numbers.max())


def _group_by_rater(numbers: Floats, raters: ArrayLike | None) -> Groups:
    """List the answered rows of each rater, or of None if no raters are given."""
    names = [None] * len(numbers) if raters is None else read_cells(raters, "raters")
    if len(names) != len(numbers):
        raise ValueError(
            f"raters must name one rater for each rating; got {len(names)} for "
            f"{len(numbers)} ratings."
        )
    groups: Groups = defaultdict(list)
    for row in np.flatnonzero(~np.isnan(numbers)).tolist():
        groups[names[row]].append(row)
    if raters is not None and None in groups:
        raise ValueError(
            f"{len(groups[None])} rating(s) have no rater, the first at position "
            f"{groups[None][0]}. Fill in the rater or drop those rows."
        )
    spellings: dict[Any, Any] = {}
    for name in groups:
        other = spellings.setdefault(normal_form(name), name)
        if other != name:
            raise ValueError(
                f"Raters {other!r} and {name!r} may be one person. Spell them alike "
                "if so, and otherwise give them names that differ by more."
            )
    return groups


def _warn_if_lopsided(numbers: Floats, groups: Groups) -> None:
    """Pairs in random order favour neither side, so answers centre on a tie."""
    for rater, rows in groups.items():
        answers = numbers[rows]
        low, high = _ends(answers)
        middle = (low + high) / 2
        chance = 4 * answers.std() / np.sqrt(len(answers))
        if abs(answers.mean() - middle) > max(chance, (high - low) / 10) and low < high:
            whose = "The ratings" if rater is None else f"The ratings of {rater!r}"
            warn(
                f"{whose} run from {low:g} to {high:g} but average "
                f"{answers.mean():.3g}, so {middle:g} may not mean a tie. This happens "
                "when the winner is kept in one column, or a code such as 99 marks no "
                "answer. Give scale=(low, high).",
                ConfidenceScaleWarning,
            )
            return
