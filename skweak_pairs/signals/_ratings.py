"""Turning people's ratings of pairs into confidences."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._tables import quote, read_column, read_raters, refuse_rows
from .._tables.marks import IF_NAMELESS
from .._tables.scales import place_on_scale, read_numbers, read_scale
from .._utils import Floats, check_choice, warn
from ..exceptions import ConfidenceScaleWarning

_ENOUGH_RATINGS = 10_000


class _Ratings:
    """The answers that are not blank, and their raters in order of first answer.

    `values[codes]` gives each answer its rater's value. Unnamed raters are one, None.
    """

    def __init__(self, numbers: Floats, raters: ArrayLike | None) -> None:
        self.answered = ~np.isnan(numbers)
        rows = slice(None) if self.answered.all() else self.answered
        self.answers = numbers[rows]
        self.names: list[Any] = [None]
        self.codes: Any = slice(None)
        if raters is not None:
            self.names, self.codes = read_raters(raters, len(numbers), "rating", rows)
            if None in self.names:
                nameless = read_column(raters, "raters").blank() & self.answered
                refuse_rows(nameless, "rating(s) have no rater", IF_NAMELESS)

    def by_rater(self, ufunc: np.ufunc, values: Floats, start: float = 0) -> Floats:
        """Reduce a value for each answer to one for each rater."""
        if self.names == [None]:
            return ufunc.reduce(values, keepdims=True, initial=start)
        totals = np.full(len(self.names), start, np.float64)
        ufunc.at(totals, self.codes, values)
        return totals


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
        spacing. Where several answers mean one step, give them as a list, tuple or
        set. None takes each rater's lowest and highest numbers as the ends, which
        suits raters who each judged many pairs, shown in random order. It is an error
        if an end stands far apart, or if differences do not centre between the ends.

    Attributes
    ----------
    range_ : tuple of (float, float) or None
        Lowest and highest of all the ratings; None if `scale` is given.
    rater_ranges_ : dict
        The same for each rater who gave more than one distinct answer. Other raters
        are scaled by ``range_``, with a warning. Empty if `scale` is given.

    See Also
    --------
    encode_winners : For a column that holds the id of the item that won.

    Examples
    --------
    >>> from skweak_pairs.signals import RatingScaler
    >>> RatingScaler(scale=(1, 5)).fit_transform([1, 4, None])
    array([-1. ,  0.5,  nan])
    >>> scale = ["left", ["tie", "both bad"], "right"]
    >>> RatingScaler(scale=scale).fit_transform(["both bad", "RIGHT", " Tie"])
    array([0., 1., 0.])
    >>> RatingScaler().fit_transform([0, 75, 100, 30, 60, 70], raters=list("aaabbb"))
    array([-1. ,  0.5,  1. , -1. ,  0.5,  1. ])
    """

    range_: tuple[float, float] | None
    rater_ranges_: dict[Any, tuple[float, float]]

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
        """
        self._fit(ratings, raters)
        return self

    def _fit(self, ratings: ArrayLike, raters: ArrayLike | None) -> _Ratings | None:
        """Fit, and give the ratings if that took reading them."""
        check_choice(self.signal, "signal", ["difference", "similarity"])
        if self.scale is not None:
            read_scale(self.scale)
            self.range_, self.rater_ranges_ = None, {}
            return None

        given = _Ratings(read_numbers(ratings, self.signal == "difference"), raters)
        low = given.by_rater(np.minimum, given.answers, np.inf)
        high = given.by_rater(np.maximum, given.answers, -np.inf)
        if not len(given.answers) or low.min() == high.max():
            raise ValueError(
                "The ratings hold fewer than two distinct answers, so their range is "
                "unknown. Give it as scale=(low, high)."
            )
        _check_ends(given, low, high)
        if self.signal == "difference":
            _check_middle(given, low, high)
        self.range_ = float(low.min()), float(high.max())
        ranges = zip(given.names, low.tolist(), high.tolist(), strict=True)
        self.rater_ranges_ = {
            rater: (lowest, highest)
            for rater, lowest, highest in ranges
            if rater is not None and lowest < highest
        }
        return given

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
        may_be_winners = self.signal == "difference"
        if self.range_ is None:
            places = place_on_scale(ratings, self.scale, may_be_winners)
            return self._confidences(places)
        if raters is None and self.rater_ranges_:
            raise ValueError("fit found a range for each rater: pass raters here too.")
        given = _Ratings(read_numbers(ratings, may_be_winners), raters)
        places = self._place_in_ranges(given, self.range_)
        return self._confidences(places.clip(0, 1, out=places))

    def fit_transform(
        self, ratings: ArrayLike, raters: ArrayLike | None = None
    ) -> Floats:
        """Fit, then transform the same ratings.

        Parameters
        ----------
        ratings, raters : array-like of shape (n,)
            As for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n,)
            As :meth:`transform` gives.
        """
        given = self._fit(ratings, raters)
        if given is None or self.range_ is None:
            return self.transform(ratings, raters)
        return self._confidences(self._place_in_ranges(given, self.range_))

    def _place_in_ranges(self, given: _Ratings, overall: tuple[float, float]) -> Floats:
        unknown = [rater for rater in given.names if rater not in self.rater_ranges_]
        if unknown and given.names != [None]:
            warn(
                f"fit saw fewer than two distinct answers from rater(s) "
                f"{quote(unknown)}, so the range of all ratings, {overall[0]:g} to "
                f"{overall[1]:g}, stands in for theirs. If everyone had the same "
                "scale, give it as scale=(low, high).",
                ConfidenceScaleWarning,
            )
        ranges = [self.rater_ranges_.get(rater, overall) for rater in given.names]
        low, high = np.reshape(ranges, (-1, 2)).T
        places = given.answers - low[given.codes]
        places /= (high - low)[given.codes]
        if len(places) == len(given.answered):
            return places
        with_blanks = np.full(len(given.answered), np.nan)
        with_blanks[given.answered] = places
        return with_blanks

    def _confidences(self, places: Floats) -> Floats:
        """Turn places between 0 and 1 into confidences, in the same array."""
        if self.signal == "difference":
            places *= 2
            places -= 1
        return places


def _check_ends(given: _Ratings, low: Floats, high: Floats) -> None:
    """Raise if an end of the ratings lies further out than all the others span."""
    values = np.unique(np.r_[low, high, given.answers[:_ENOUGH_RATINGS]])
    gaps = np.diff(values)
    far, usual = sorted(np.split(values, [gaps.argmax() + 1]), key=len)
    # Among a few ratings, wide gaps come by chance.
    span = np.ptp(usual) * max(1, 100 / len(given.answers))
    if gaps.max() < span or len(far) > 2 or not far.any():
        return
    # Raters may only differ in their units, so look at those who gave such a value.
    theirs = (np.isin(low, far) | np.isin(high, far))[given.codes]
    answers = given.answers[np.broadcast_to(theirs, len(given.answers))]
    if len(np.setdiff1d(answers, far)) > 2:
        raise ValueError(
            f"The ratings hold {quote(far.tolist())}, far from all the others, like a "
            "code for no answer. Blank it (na_values= in pandas.read_csv), or if it is "
            "a rating, give scale=(low, high)."
        )


def _check_middle(given: _Ratings, low: Floats, high: Floats) -> None:
    """Pairs in random order favour neither side, so answers centre on a tie."""
    counts = given.by_rater(np.add, np.broadcast_to(1.0, len(given.answers)))
    mean, middle = given.by_rater(np.add, given.answers) / counts, (low + high) / 2
    # A signed scale says itself where the tie is.
    lopsided = (abs(mean - middle) > (high - low) / 10) & (low < high) & (middle != 0)
    if lopsided.any():
        squares = given.by_rater(np.add, (given.answers - mean[given.codes]) ** 2)
        standard_error = np.sqrt(squares) / counts
        lopsided &= abs(mean - middle) > 4 * standard_error
    # One who leans but reaches the same ends as the others is still scaled rightly.
    if (sound := ~lopsided & (low < high)).sum() > lopsided.sum():
        lopsided &= ~(np.isin(low, low[sound]) & np.isin(high, high[sound]))
    if lopsided.any():
        first = lopsided.argmax()
        rater = given.names[first]
        whose = "The ratings" if rater is None else f"The ratings of {rater!r}"
        raise ValueError(
            f"{whose} run from {low[first]:g} to {high[first]:g} but average "
            f"{mean[first]:.3g}, so {middle[first]:g} may not mean a tie. This happens "
            "when the winner is kept in one column, or a code such as 0 or 99 marks no "
            "answer. Give scale=(low, high)."
        )
