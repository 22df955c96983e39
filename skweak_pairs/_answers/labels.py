"""Reading the true labels of single items, and naming classes after them."""

from collections import Counter
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._pairs import Pairs, Rows
from .._tables import is_labelled, normal_form, quote, read_truths
from .._utils import Floats, Positions, count_items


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


def read_names(labels: NDArray[Any], so_far: NDArray[Any]) -> tuple[Rows, NDArray[Any]]:
    """Give the labelled items with their classes' positions, and the sorted classes.

    Classes that no label names keep their names `so_far`, if the labels are among them.
    """
    known = np.flatnonzero(is_labelled(labels))
    cells = _spelt_alike(labels[known].tolist())
    names = sorted(set(cells))
    if len(names) > len(so_far):
        raise ValueError(
            f"The labels name {len(names)} classes ({quote(names, 12)}), but n_classes="
            f"{len(so_far)}. Raise n_classes or correct the labels; an unknown class "
            "must be NaN or blank."
        )
    if set(names) <= set(so_far.tolist()):
        names = so_far.tolist()
    are_texts = isinstance(names[0], str)
    fillers = (f"unnamed {n + 1}" if are_texts else n for n in count())
    spare = islice((f for f in fillers if f not in names), len(so_far) - len(names))
    classes = sorted([*names, *spare])
    codes = np.array([classes.index(cell) for cell in cells], dtype=np.float64)
    return Rows(known[:, None], codes, np.ones(len(known))), np.array(classes)


def count_names(labels: NDArray[Any]) -> int:
    """Count the classes that some labels name."""
    return len(set(_spelt_alike(labels[is_labelled(labels)].tolist())))


def class_positions(labels: NDArray[Any], classes: NDArray[Any]) -> Positions:
    """Give each label's position among a model's classes, and -1 if it is none."""
    if not is_labelled(labels).all():
        raise ValueError("y has blanks. Score only the items whose class is known.")
    places = {normal_form(name): place for place, name in enumerate(classes.tolist())}
    codes = np.array([places.get(normal_form(cell), -1) for cell in labels.tolist()])
    if codes.max() < 0:
        raise ValueError(
            f"y holds none of the model's classes, {quote(classes.tolist(), 12)}. "
            "Name them first, with orient(model, X, y) on a few labelled items."
        )
    return codes


def _spelt_alike(cells: list[Any]) -> list[Any]:
    """Give whole numbers as integers, and each text in its commonest spelling."""
    if all(isinstance(cell, float) for cell in cells):
        return list(map(int, cells)) if all(map(float.is_integer, cells)) else cells
    counts = Counter(map(str, cells))
    rarest_first = sorted(counts, key=lambda text: (counts[text], text))
    usual = {normal_form(text): text for text in rarest_first}
    return [usual[normal_form(str(cell))] for cell in cells]


def match_classes(probabilities: Floats, codes: Floats) -> Positions:
    """Give each code the column of its own that its items' probabilities vote for."""
    # Where no label decides, the columns stay as they are.
    votes = 1e-9 * np.eye(probabilities.shape[1])
    np.add.at(votes, codes.astype(np.intp), probabilities)
    return linear_sum_assignment(votes, maximize=True)[1]


def best_matching(
    predicted: Positions, labels: NDArray[Any], n_classes: int
) -> tuple[Positions, NDArray[Any]]:
    """Renumber unnamed classes to suit the labels, and give the labels' classes."""
    # The labels may name more classes than the model has.
    numbers = np.arange(max(n_classes, len(set(labels.tolist()))))
    named, classes = read_names(labels, numbers)
    votes = np.eye(len(classes))[predicted[named.index[:, 0]]]
    return np.argsort(match_classes(votes, named.y))[predicted], classes
