"""Comparing columns of ids row by row, whatever type each was read as."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._pairs import normal_form, numbers_in, read_distinct
from .._pairs.lookup import LARGEST_EXACT_FLOAT
from .._utils import Mask, Positions


class IdColumn:
    """A column of ids, which may also hold words and blanks."""

    def __init__(self, column: Any, name: str) -> None:
        numbers = numbers_in(column)
        # Each row's position among the cells, unless there is a cell for each row.
        self._codes: Positions | None = None
        self._types: set[type]
        # Long integers beside gaps are rounded by `numbers_in`, not by `read_distinct`.
        if numbers is not None and not _may_be_rounded(numbers):
            self._cells, self._types = numbers, {float}
            return
        cells, self._codes = read_distinct(column, name)
        self._cells = np.fromiter(cells, object, len(cells))
        self._types = set(map(type, cells)) - {type(None)}

    def __len__(self) -> int:
        return len(self._cells if self._codes is None else self._codes)

    def at(self, rows: Any) -> list[Any]:
        """List the cells of some rows, with None for a blank."""
        cells = self._values[rows].astype(object)
        cells[self.blank[rows]] = None
        return cells.tolist()

    @cached_property
    def blank(self) -> Mask:
        """Which rows hold nothing."""
        if self._codes is None:
            return np.isnan(self._cells)
        return self._by_row(self._cells == np.array(None))

    def rounded(self) -> Mask:
        """Tell which rows hold a float that is too long to be exact."""
        if self._codes is None or float not in self._types:
            return np.zeros(len(self), bool)
        return self._by_row(np.fromiter(map(_is_rounded, self._cells), bool))

    def says(self, keys: Collection[Any]) -> Mask:
        """Tell which rows hold one of these words, in any letter case and spacing."""
        found = np.zeros(len(self._cells), bool)
        for key in keys:
            if self._codes is not None:
                found |= self._keys == np.fromiter([key], object)
            elif isinstance(key, int | float):
                found |= self._cells == key
        return self._by_row(found)

    def same_id(self, other: "IdColumn") -> Mask:
        """Tell which rows hold one id in both columns.

        Texts must be equal. A text also matches the number that it spells, as one word
        in a column of a file makes texts of all its numbers.
        """
        same = self._values == other._values
        for texts, numbers in ((self, other), (other, self)):
            if str in texts._types and numbers._types - {str}:
                same |= texts._spelt_numbers == numbers._values
        return same & ~(self.blank | other.blank)

    @cached_property
    def _values(self) -> NDArray[Any]:
        return self._by_row(self._cells)

    @cached_property
    def _keys(self) -> NDArray[Any]:
        return np.fromiter(map(normal_form, self._cells), object, len(self._cells))

    @cached_property
    def _spelt_numbers(self) -> NDArray[Any]:
        numbers = (
            None if isinstance(key, str) or _is_rounded(key) else key
            for key in self._keys
        )
        return self._by_row(np.fromiter(numbers, object, len(self._keys)))

    def _by_row(self, by_cell: NDArray[Any]) -> NDArray[Any]:
        return by_cell if self._codes is None else by_cell[self._codes]


def _is_rounded(cell: Any) -> bool:
    return isinstance(cell, float) and abs(cell) >= LARGEST_EXACT_FLOAT


def _may_be_rounded(numbers: NDArray[Any]) -> bool:
    is_float = numbers.dtype.kind == "f"
    return is_float and _is_rounded(float(np.fmax.reduce(abs(numbers), initial=0)))
