"""The chance that one item beats another."""

from typing import Any

import numpy as np
from scipy.special import expit

from .._pairs import as_pairs
from .._unwrap import final_input
from .._utils import Floats, used_items
from ._item_scores import bradley_terry_in


def win_probability(estimator: Any, X: Any) -> Floats:
    """Give the chance that a typical rater picks the second item of each pair.

    It is calibrated on items that the fit had not seen, so it allows for what raters
    see and the features lack. The sigmoid of a gap in `decision_function` does not.
    Any lean to one seat is left out: swapping the items gives one minus the chance.

    Parameters
    ----------
    estimator : fitted BradleyTerryClassifier, or a Pipeline or search that ends in one
        The model. It needs no prior.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        The pairs.

    Returns
    -------
    ndarray of shape (n_pairs,)

    See Also
    --------
    leaderboard : For compared items, adds what their own answers say.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 2, 1))
    >>> winners = np.sign(X[:, 1, 0] - X[:, 0, 0] + rng.logistic(size=2000))
    >>> model = BradleyTerryClassifier().fit(X, winners)
    >>> win_probability(model, [[[0.0], [0.0]], [[0.0], [1.5]]]).round(1)
    array([0.5, 0.8])
    """
    classifier = bradley_terry_in(estimator)
    pairs = as_pairs(final_input(estimator, X))
    items, index = used_items(pairs.items, pairs.index)
    scores = classifier._win_scores(classifier.decision_function(items))
    return expit(np.diff(scores[index])[:, 0])
