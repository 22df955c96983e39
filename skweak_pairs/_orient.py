"""Naming a fitted model's classes."""

from typing import Any, TypeVar

from numpy.typing import ArrayLike

from ._unwrap import final_input, pair_classifier_in

Estimator = TypeVar("Estimator")


def orient(estimator: Estimator, X: Any, y: ArrayLike) -> Estimator:
    """Name a model's classes after a few labelled items.

    Similarities cannot say which class is which. For a binary classifier about ten
    items settle it, and the classes are exchanged if they are the wrong way round. The
    classes of :class:`SameClassClassifier` take the labels' own names, for which two or
    three items of each are enough.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        Changed in place, along with its `prior_` or its `classes_`.
    X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
        Single items, as `estimator` takes them.
    y : array-like of shape (n_items,)
        Their labels: 1 for positive, 0 or -1 for negative. `SameClassClassifier` takes
        any numbers or texts, and skips blanks.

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
    >>> model.predict([[2.0]]), orient(model, [[-1.0], [1.5]], [0, 1]).predict([[2.0]])
    (array([0]), array([1]))
    """
    pair_classifier_in(estimator)._orient(final_input(estimator, X), y)
    return estimator
