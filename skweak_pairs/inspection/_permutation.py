"""Finding the features that a model relies on."""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Bunch

from .._pairs import Pairs, as_pairs, identify, with_items
from .._unwrap import pair_classifier_in
from .._utils import Positions, Seed, check_count, is_frame, item_rank, make_rng


def permutation_importance(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    n_repeats: int = 5,
    random_state: Seed = None,
) -> Bunch:
    """Measure how far the score on pairs falls when each column is shuffled.

    This is scikit-learn's function, for pairs: a column is shuffled among the items, so
    an item keeps one value in all its pairs. It uses the estimator's own `score`, which
    needs no labels. For a Pipeline, the columns are those that its first step receives.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        The model to explain.
    X : Pairs or array-like of shape (n_pairs, 2, n_features)
        Pairs, ideally held out, whose items are the rows of a DataFrame or of a dense
        matrix. In an array, equal rows are one item.
    y : array-like of shape (n_pairs,)
        Their answers.
    n_repeats : int, default=5
        How many times to shuffle each column.
    random_state : int, RandomState or Generator, optional
        Seeds the shuffles.

    Returns
    -------
    sklearn.utils.Bunch
        With the falls in the score as ``importances``, of shape (n_features,
        n_repeats), and each feature's ``importances_mean`` and ``importances_std``.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(1000, 2, 2))
    >>> c = np.diff(1 / (1 + np.exp(-6 * X[:, :, 0]))).ravel()
    >>> model = ConfidenceMatchingClassifier().fit(X[:500], c[:500])
    >>> found = permutation_importance(model, X[500:], c[500:], random_state=0)
    >>> abs(found.importances_mean).round(1)
    array([0.4, 0. ])
    """
    # Shuffled items are new to the model, so the others must be scored in the same way.
    pair_classifier_in(estimator := deepcopy(estimator))._seen = None
    check_count(n_repeats, "n_repeats")
    pairs, rng = as_pairs(X), make_rng(random_state)
    items = _table(pairs.items)
    is_numeric_array = pairs is not X and items.dtype.kind in "biuf"
    index = identify(items, pairs.index) if is_numeric_array else pairs.index

    def score(table: Any) -> float:
        given = with_items(pairs, table) if isinstance(X, Pairs) else table[index]
        return estimator.score(given, y)

    baseline, used = estimator.score(X, y), np.unique(index)
    falls, order = np.empty((items.shape[1], n_repeats)), np.arange(len(items))
    for repeat in range(n_repeats):
        order[used] = rng.permutation(used)
        for column in range(items.shape[1]):
            falls[column, repeat] = baseline - score(_shuffled(items, column, order))
    mean, std = falls.mean(axis=1), falls.std(axis=1)
    return Bunch(importances=falls, importances_mean=mean, importances_std=std)


def _table(items: Any) -> Any:
    if sparse.issparse(items):
        raise TypeError(
            "permutation_importance needs dense columns, as scikit-learn's does. "
            "Convert the items with .toarray(), or read a linear model's coef_."
        )
    if item_rank(items) != 1:
        raise ValueError(
            "permutation_importance shuffles the columns of a table, but these items "
            "are texts or images. Pass the classifier alone, and pairs of the features "
            "that it receives."
        )
    return items if is_frame(items) else np.asarray(items)


def _shuffled(table: Any, column: int, order: Positions) -> Any:
    """Give a copy with one column in another order, and of the same type."""
    if hasattr(table, "iloc"):
        table = table.copy(deep=False)
        table.isetitem(column, table.iloc[order, column].set_axis(table.index))
    elif is_frame(table):
        table = table.with_columns(table.to_series(column).gather(order))
    else:
        table = table.copy()
        table[:, column] = table[order, column]
    return table
