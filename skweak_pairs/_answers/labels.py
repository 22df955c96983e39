"""Reading the true labels of single items."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._pairs import Pairs, Rows
from .._tables import quote, read_truths
from .._utils import count_items


def encode_classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Give the sorted classes, at least two, and the position there of each item's."""
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"y must hold two classes, but holds at most one class: {classes.tolist()}."
        )
    return classes, codes


def split_labels(X: Any, y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Check that there is a label for each item, of two classes, and encode them."""
    labels = column_or_1d(y, warn=True)
    if len(labels) != count_items(X):
        raise ValueError(
            f"y must hold one label for each item; got {len(labels)} labels for "
            f"{count_items(X)} items."
        )
    classes, codes = encode_classes(labels)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y holds {len(classes)} classes: "
            "choose the positive ones, as in np.isin(y, [0, 2, 4])."
        )
    return classes, codes


def check_labels(y: ArrayLike) -> NDArray[np.intp]:
    """Give the labels of single items as 0 and 1."""
    labels = np.ravel(y)
    if not any(set(labels.tolist()) <= {negative, 1} for negative in (0, -1)):
        raise ValueError(
            "Labels of single items must be 1 for the positive class and 0 (or -1) for "
            "the other. Compare other labels first, as in y == 'spam'."
        )
    return (labels == 1).astype(np.intp)


def labelled_rows(pairs: Pairs) -> Rows | None:
    """Give the items that have a label beside the pairs, as 0 and 1, if any do."""
    if pairs.labels is None:
        return None
    values, names = read_truths(pairs.labels, "labels")
    known = np.flatnonzero(~np.isnan(values))
    found = set(values[known].tolist())
    if names or not (found <= {0, 1} or found <= {-1, 1}):
        raise ValueError(
            "labels must be 1 for the positive class, 0 (or else -1) for the other and "
            f"NaN where unknown, but hold {quote([*names, *sorted(found)])}. Say "
            "which is which, as in labels.map({'spam': 1, 'ham': 0})."
        )
    rows = Rows(known[:, None], 1.0 * (values[known] == 1), np.ones(len(known)))
    return rows if len(rows) else None
