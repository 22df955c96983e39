"""Turning a frame's categorical and text columns into codes for LightGBM."""

from collections import defaultdict
from collections.abc import Iterable
from math import prod
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ..._tables import normal_form, quote
from ..._tables.frames import (
    column_as_floats,
    column_values,
    frame_columns,
    how_to_convert,
    is_numeric,
    written_numbers,
)
from ..._utils import Floats, warn
from .._problem import Problem

Categories = dict[int, dict[Any, int]]

# So few different numbers lose nothing by being categories.
_FEW_NUMBERS = 10
_MOST_FLAGS = 100


def find_categories(frame: Any) -> Categories:
    """Number the values of each column, by position, that is not a quantity."""
    categories = {}
    for position, column in enumerate(frame_columns(frame)):
        is_declared = column.dtype in (nw.Categorical, nw.Enum)
        values = [] if is_numeric(column.dtype) else column_values(column)
        if is_declared or any(isinstance(value, str) for value in values):
            present = sorted(set(values) - {None}, key=str)
            categories[position] = _number(column.name, present, is_declared)
    return categories


def encode_frame(frame: Any, categories: Categories) -> Floats:
    """Give a matrix in which gaps and unseen categories are NaN."""
    matrix = np.empty(frame.shape)
    for position, column in enumerate(frame_columns(frame)):
        if position in categories:
            matrix[:, position] = _codes(column, categories[position])
        else:
            advice = "Convert it or drop it, unless it held categories in fit."
            matrix[:, position] = column_as_floats(column, advice)
    return matrix


def as_quantities(matrix: Any, categorical: list[int]) -> Any:
    """Fill an encoded matrix's gaps with medians, and give each category a column."""
    if sparse.issparse(matrix):
        matrix = matrix.copy()
        np.nan_to_num(matrix.data, copy=False, posinf=0, neginf=0)
        return matrix
    numbers = np.delete(matrix, categorical, axis=1)
    for column in np.flatnonzero(~np.isfinite(numbers).all(axis=0)):
        values, known = numbers[:, column], np.isfinite(numbers[:, column])
        values[~known] = np.median(values[known]) if known.any() else 0
    # Held in a dense matrix, so not of every value of an id.
    flags = []
    for codes in np.nan_to_num(matrix[:, categorical] + 1).astype(np.intp).T:
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_FLAGS]
        flags.append(codes[:, None] == commonest)
    return np.hstack([numbers, *flags])


def lists_most_items(problem: Problem, categorical: list[int]) -> bool:
    """Whether a table of categories holds most possible rows, so new ones repeat them.

    Holding out such a row would hide its category, not test it.
    """
    if not categorical:
        return False
    items = problem.items[problem.item_weights > 0]
    n_values = [len(np.unique(column)) for column in items.T]
    is_coarse = 2 * np.delete(n_values, categorical).max(initial=0) <= len(items)
    return bool(is_coarse and prod(n_values) < 2 * len(items))


def _meaning(value: Any) -> Any:
    """Give a key shared by the spellings of a category, which is "" for a blank."""
    key = normal_form(value)
    return normal_form(key.rstrip(". ") or key) if isinstance(key, str) else key


def _spellings(values: Iterable[Any]) -> defaultdict[Any, list[Any]]:
    groups = defaultdict(list)
    for value in values:
        groups[_meaning(value)].append(value)
    return groups


def _number(name: Any, values: list[Any], is_declared: bool) -> dict[Any, int]:
    """Give each value a code, which spellings share unless they were declared."""
    numbers = [] if is_declared else written_numbers(values)
    others = sorted(set(values) - set(numbers), key=str)
    if len(numbers) > max(_FEW_NUMBERS, 2 * len(others)):
        raise ValueError(
            f"Column {name!r} holds numbers as text, and each would be a category. "
            f"{how_to_convert(numbers, others)} If it is no quantity, give it a "
            "categorical type."
        )
    spellings = _spellings(values)
    groups = [spellings[key] for key in sorted(spellings, key=str) if key != ""]
    if several := next((group for group in groups if len(group) > 1), None):
        fate = "Being declared, they stay apart" if is_declared else "They count as one"
        warn(
            f"Column {name!r} seems to spell one category in several ways, such as "
            f"{quote(several)}. {fate}. Spell each category in one way, and give "
            "different ones clearly different names."
        )
    if is_declared:
        groups = [[value] for group in groups for value in group]
    return {value: code for code, group in enumerate(groups) for value in group}


def _codes(column: Any, codes: dict[Any, int]) -> Floats:
    """Look up each value's code, under another spelling if need be."""
    values = column_values(column)
    # NaN differs from itself; it is how a column of nothing but gaps is often read.
    unseen = [v for v in set(values) - codes.keys() if v is not None and v == v]
    if unseen := [value for value in unseen if _meaning(value) != ""]:
        codes = codes | _respelt(column.name, unseen, codes)
    return np.array(list(map(codes.get, values)), dtype=np.float64)


def _respelt(name: Any, unseen: list[Any], codes: dict[Any, int]) -> dict[Any, int]:
    were_text = {isinstance(value, str) for value in codes}
    if were_text and {isinstance(value, str) for value in unseen} - were_text:
        was, now = ("text", "numbers") if True in were_text else ("numbers", "text")
        raise ValueError(
            f"Column {name!r} held {was} in fit and now holds {now}, which match none "
            "of its categories. Give it the same type as in fit."
        )
    spellings = _spellings(codes)
    matches = {value: spellings[_meaning(value)] for value in unseen}
    for value, known in matches.items():
        if len({codes[spelling] for spelling in known}) > 1:
            raise ValueError(
                f"Column {name!r} holds {value!r}, which could be any of {quote(known)}"
                ". Spell it as in fit."
            )
    return {value: codes[known[0]] for value, known in matches.items() if known}
