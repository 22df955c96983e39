"""Plotting what a fit found out about its raters."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._unwrap import pair_classifier_in
from .._utils import require

# More names than this would overlap.
_MOST_NAMES, _INCHES_PER_NAME = 80, 0.17


class RaterDisplay:
    """Each rater's gain, with its 95% interval, from the lowest to the highest.

    A typical rater is near 1, a guesser near 0, and one who answers backwards below 0.
    Up to 80 are named. Make one with :meth:`from_estimator`. Needs the ``plot`` extra.

    Parameters
    ----------
    raters : dict or DataFrame
        A classifier's ``raters_``, or some of its rows. The columns ``rater``,
        ``gain``, ``gain_low`` and ``gain_high`` each have shape (n_raters,).

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was plotted.
    errorbar_ : matplotlib ErrorbarContainer
        The gains and their intervals.

    Examples
    --------
    >>> gains = {"gain": [1, -1], "gain_low": [0.8, -1.3], "gain_high": [1.2, -0.7]}
    >>> RaterDisplay(raters={"rater": ["r1", "r2"], **gains}).raters["gain"]
    [1, -1]
    """

    def __init__(self, *, raters: Mapping[str, Any]) -> None:
        self.raters = raters

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None, **kwargs: Any) -> Self:
        """Plot the raters of a fitted model, and give the display.

        Parameters
        ----------
        estimator : fitted pair classifier, or a Pipeline or search that ends in one
            A model whose pairs had raters.
        ax, **kwargs
            As for :meth:`plot`.
        """
        classifier = pair_classifier_in(estimator)
        if not hasattr(classifier, "raters_"):
            raise ValueError(
                f"This {type(classifier).__name__} has no raters_. Fit on pairs that "
                "name them, as Pairs(..., raters=...) and Pairs.from_frame(..., "
                "rater=...) do, with any classifier but Pcomp."
            )
        return cls(raters=classifier.raters_).plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the display, and give it back.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **kwargs : dict
            Passed to ``Axes.errorbar``.
        """
        order = np.argsort(np.asarray(self.raters["gain"]), kind="stable")
        names, gain, low, high = (
            np.asarray(self.raters[column])[order]
            for column in ("rater", "gain", "gain_low", "gain_high")
        )
        places, are_named = np.arange(len(gain)), len(gain) <= _MOST_NAMES
        if ax is None:
            size = 6.4, max(4.8, _INCHES_PER_NAME * len(gain) * are_named)
            pyplot = require("matplotlib.pyplot", "plot")
            _, ax = pyplot.subplots(figsize=size, layout="constrained")
        ax.axvline(0, color="k", linewidth=1)
        ax.axvline(1, color="k", linewidth=1, linestyle="--")
        style = {"fmt": "o" if are_named else ".", "xerr": [gain - low, high - gain]}
        self.errorbar_ = ax.errorbar(gain, places, **(style | kwargs))
        if are_named:
            # A name with dollar signs is no formula.
            ax.set_yticks(places, list(map(str, names)), parse_math=False)
        ax.set_xlabel("Gain (1 typical, 0 guessing, negative backwards)")
        ax.set_ylabel("Rater" if are_named else "Raters, in order of gain")
        self.ax_, self.figure_ = ax, ax.figure
        return self
