"""Turning a frame's categorical and text columns into codes for LightGBM."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ..._pairs import column_as_floats, column_values, frame_columns, is_numeric
from ..._utils import Floats, warn

Categories = dict[int, dict[Any, int]]

# Text with this many different numbers for each word is more likely a quantity.
_NUMBERS_FOR_EACH_WORD = 10


def find_categories(frame: Any) -> Categories:
    """Number the values of each column, by position, that is not a quantity."""
    categories = {}
    for position, column in enumerate(frame_columns(frame)):
        if is_numeric(column.dtype):
            continue
        values = column_values(column)
        is_declared = column.dtype in (nw.Categorical, nw.Enum)
        if is_declared or any(isinstance(value, str) for value in values):
            present = sorted(set(values) - {None}, key=str)
            categories[position] = {value: code for code, value in enumerate(present)}
            if not is_declared:
                _warn_if_quantity(column.name, present)
    return categories


def encode_frame(frame: Any, categories: Categories) -> Floats:
    """Give a matrix in which gaps and unseen categories are NaN."""
    matrix = np.empty(frame.shape)
    for position, column in enumerate(frame_columns(frame)):
        if position in categories:
            matrix[:, position] = _codes(column, categories[position])
        else:
            matrix[:, position] = column_as_floats(
                column, "Convert it or drop it, unless it held categories in fit."
            )
    return matrix


def _codes(column: Any, codes: dict[Any, int]) -> Floats:
    values = column_values(column)
    # NaN differs from itself; it is how a column of nothing but gaps is often read.
    given = {isinstance(v, str) for v in set(values) if v is not None and v == v}
    known = {isinstance(value, str) for value in codes}
    if known and given - known:
        was, now = ("text", "numbers") if True in known else ("numbers", "text")
        raise ValueError(
            f"Column {column.name!r} held {was} in fit and now holds {now}, which "
            "match none of its categories. Give it the same type as in fit."
        )
    return np.array([codes.get(value) for value in values], dtype=np.float64)


def _warn_if_quantity(name: Any, values: list[Any]) -> None:
    words = [value for value in values if not _reads_as_number(value)]
    if len(values) - len(words) > _NUMBERS_FOR_EACH_WORD * max(len(words), 1):
        stray = f", beside {words[0]!r}" if words else ""
        warn(
            f"Column {name!r} holds numbers as text{stray}, so each is taken for a "
            "category. If it is a quantity, convert it, with any marks as missing "
            "values; if not, give it a categorical type.",
        )


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True
