"""Reading the binary labels that a simulation starts from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._pairs import count_items


def split_labels(X: Any, y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the two sorted classes, and 1 for each item of the second, else 0."""
    labels = column_or_1d(y, warn=True)
    if len(labels) != count_items(X):
        raise ValueError(
            f"y must hold one label for each item; got {len(labels)} labels for "
            f"{count_items(X)} items."
        )
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y holds {len(classes)} classes: "
            "choose the positive ones, as in np.isin(y, [0, 2, 4])."
        )
    if len(classes) < 2:
        raise ValueError(
            f"y must hold two classes, but holds {len(classes)} class(es): "
            f"{classes.tolist()}."
        )
    return classes, codes
