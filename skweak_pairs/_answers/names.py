"""Naming any number of classes after the labels of a few items."""

from collections import Counter
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from .._pairs import Rows
from .._tables import is_labelled, normal_form, quote
from .._utils import Floats, Positions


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
