"""Plotting the given confidences against those that a model implies."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import r2_score

from .._unwrap import given_and_implied
from .._utils import require

_N_BINS = 12


class ConfidenceFitDisplay:
    """Given confidences against those that a model implies.

    Each dot is a pair, and the line is the mean given confidence among pairs with a
    similar implied one. For a calibrated model it follows the diagonal, however noisy
    or coarse the ratings. Make one with :meth:`from_estimator`. Needs the ``plot``
    extra.

    Parameters
    ----------
    given, implied : ndarray of shape (n_pairs,) or (n_pairs, 2)
        The confidences; two columns are (similarity, difference).

    Attributes
    ----------
    r2 : float
        As :func:`~skweak_pairs.metrics.confidence_r2` gives.
    ax_ : matplotlib Axes
        The axes, once plotted.
    figure_ : matplotlib Figure
        Their figure.
    scatter_ : matplotlib PathCollection
        The pairs.
    line_ : matplotlib Line2D
        The binned means.

    Examples
    --------
    >>> from skweak_pairs.inspection import ConfidenceFitDisplay
    >>> display = ConfidenceFitDisplay(given=[-1, 0, 1], implied=[-0.9, 0.1, 0.8])
    >>> round(display.r2, 2)
    0.97
    """

    def __init__(self, *, given: ArrayLike, implied: ArrayLike) -> None:
        self.given = np.asarray(given)
        self.implied = np.asarray(implied)
        self.r2 = float(r2_score(self.given, self.implied))

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, *, ax: Any = None, **kwargs: Any
    ) -> Self:
        """Plot a fitted model's implied confidences against the given ones.

        Parameters
        ----------
        estimator : fitted pair classifier, or a Pipeline or search that ends in one
            The model to judge.
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs, ideally held out.
        y : array-like of shape (n_pairs,) or (n_pairs, 2)
            Their confidences.
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Passed to ``Axes.scatter``.

        Returns
        -------
        ConfidenceFitDisplay
        """
        given, implied = given_and_implied(estimator, X, y)
        return cls(given=given, implied=implied).plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Passed to ``Axes.scatter``.

        Returns
        -------
        self
        """
        if ax is None:
            _, ax = require("matplotlib.pyplot", "plot").subplots()
        given, implied = self.given.ravel(), self.implied.ravel()
        style = {"s": 10, "alpha": 0.3, "label": "Pairs"}
        if not kwargs.keys() & {"lw", "linewidth"}:  # matplotlib refuses two aliases
            style["linewidths"] = 0
        self.scatter_ = ax.scatter(implied, given, **(style | kwargs))

        ends = [-1 if min(given.min(), implied.min()) < 0 else 0, 1]
        ax.plot(ends, ends, "k--", linewidth=1, label="Perfect match")
        bins = np.digitize(implied, np.linspace(ends[0], 1, _N_BINS + 1)[1:-1])
        means = [
            (implied[bins == b].mean(), given[bins == b].mean())
            for b in np.unique(bins)
        ]
        label = f"Binned mean (R² = {self.r2:.2f})"
        (self.line_,) = ax.plot(*np.transpose(means), "o-", color="C1", label=label)
        ax.set(xlabel="Implied confidence", ylabel="Given confidence")
        ax.legend(loc="upper left")
        self.ax_, self.figure_ = ax, ax.figure
        return self
