"""Naming the classes from a few labelled items."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._utils import final_input
from ._pair_classifier import pair_classifier_in
from ._targets import check_labels

Estimator = TypeVar("Estimator")


def orient(estimator: Estimator, X: Any, y: ArrayLike) -> Estimator:
    """Exchange a model's classes if a few labelled items say they are the wrong way.

    Similarities cannot say which class is the positive one. About ten items settle it.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        Changed in place, along with its `prior_`.
    X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
        Single items, as `estimator` takes them.
    y : array-like of shape (n_items,)
        Their labels: 1 for positive, 0 or -1 for negative.

    Returns
    -------
    estimator
        The same object.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import SDClassifier, orient
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> same = (X[:, 0, 0] > 0.7) == (X[:, 1, 0] > 0.7)
    >>> model = SDClassifier(positive_class="majority").fit(X, same)
    >>> model.predict([[2.0]])
    array([0])
    >>> orient(model, [[-1.0], [1.5]], [0, 1]).predict([[2.0]])
    array([1])
    """
    classifier = pair_classifier_in(estimator)
    signs = 2 * check_labels(y) - 1
    scores = classifier.decision_function(final_input(estimator, X))
    check_consistent_length(scores, signs)
    # The items vote; their confidence only breaks a tie.
    if (signs @ np.sign(scores) or signs @ np.tanh(scores / 2)) < 0:
        classifier._flip()
    return estimator
