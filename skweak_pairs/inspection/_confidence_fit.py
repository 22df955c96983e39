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
    or coarse the ratings. Use :meth:`from_estimator`. Needs the ``plot`` extra.

    Parameters
    ----------
    given, implied : ndarray of shape (n_pairs,) or (n_pairs, 2)
        The confidences; two columns are (similarity, difference).

    Attributes
    ----------
    r2 : float
        As :func:`~skweak_pairs.metrics.confidence_r2` gives.
    ax_, figure_ : matplotlib Axes and Figure
        Where it was plotted.
    scatter_, line_ : matplotlib PathCollection and Line2D
        The pairs, and the binned means.

    Examples
    --------
    >>> round(ConfidenceFitDisplay(given=[-1, 0, 1], implied=[-0.9, 0.1, 0.8]).r2, 2)
    0.97
    """

    def __init__(self, *, given: ArrayLike, implied: ArrayLike) -> None:
        self.given, self.implied = np.asarray(given), np.asarray(implied)
        self.r2 = float(r2_score(self.given, self.implied))

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, *, ax: Any = None, **kwargs: Any
    ) -> Self:
        """Plot a fitted model's implied confidences, and give the display.

        Parameters
        ----------
        estimator : fitted pair classifier, or a Pipeline or search that ends in one
            The model to judge.
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs, ideally held out.
        y : array-like of shape (n_pairs,) or (n_pairs, 2)
            Their confidences.
        ax, **kwargs
            As for :meth:`plot`.
        """
        given, implied = given_and_implied(estimator, X, y)
        return cls(given=given, implied=implied).plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the display, and give it back.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Passed to ``Axes.scatter``.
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
        groups = [bins == number for number in np.unique(bins)]
        means = [(implied[group].mean(), given[group].mean()) for group in groups]
        label = f"Binned mean (R² = {self.r2:.2f})"
        (self.line_,) = ax.plot(*np.transpose(means), "o-", color="C1", label=label)
        ax.set(xlabel="Implied confidence", ylabel="Given confidence")
        ax.legend(loc="upper left")
        self.ax_, self.figure_ = ax, ax.figure
        return self
