"""Reading and looking up a long column, without visiting each cell in Python."""

from collections.abc import Callable
from itertools import compress, repeat
from operator import is_
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import (
    get_pandas,
    get_polars,
    is_pandas_index,
    is_pandas_series,
    is_polars_series,
)
from numpy.typing import NDArray

from .._utils import Mask, Positions, is_frame
from .cells import list_cells, read_cells

# A table with a slot for each integer beats hashing while it is no longer than this.
_MOST_SLOTS = 2**21


class Column(NamedTuple):
    """A short list of cells, as `read_cells` gives them, and each row's place in it.

    A cell may recur, or be in no row.
    """

    cells: list[Any]
    codes: Positions

    def map(self, read: Callable[[Any], Any], dtype: Any = object) -> NDArray[Any]:
        """Apply a function to each cell once, giving a value for each row."""
        return np.fromiter(map(read, self.cells), dtype, len(self.cells))[self.codes]

    def at(self, rows: Any) -> list[Any]:
        """List the cells of some rows."""
        return [self.cells[code] for code in self.codes[rows].tolist()]

    def blank(self) -> Mask:
        """Tell which rows hold nothing."""
        return np.fromiter(map(is_, self.cells, repeat(None)), bool)[self.codes]

    def used(self, codes: Positions) -> tuple[list[Any], Positions]:
        """List only the cells that some codes name, and renumber those codes."""
        is_used = np.zeros(len(self.cells), dtype=bool)
        is_used[codes] = True
        cells = list(compress(self.cells, is_used.tobytes()))
        if not is_used[: len(cells)].all():
            codes = (np.cumsum(is_used) - 1)[codes]
        return cells, codes

    def distinct(self, rows: Any = slice(None)) -> "Column":
        """Keep some rows, and list each of their cells once, in order of first use."""
        cells, codes = self.cells, self.codes[rows]
        first_row = np.full(len(cells), len(codes))
        np.minimum.at(first_row, codes, np.arange(len(codes)))
        used = np.argsort(first_row)[: np.count_nonzero(first_row < len(codes))]
        places: dict[Any, int] = {}
        new = np.zeros(len(cells), dtype=np.intp)
        new[used] = [
            places.setdefault(cells[code], len(places)) for code in used.tolist()
        ]
        return Column(list(places), new[codes])


def read_column(column: Any, name: str) -> Column:
    """Factorise a column of any library."""
    numbers = numbers_in(column := _one_column(column))
    if are_integers(numbers) and _span(numbers) < len(numbers):
        codes = np.subtract(numbers, numbers.min(), dtype=np.intp)
        distinct = np.arange(_span(numbers) + 1) + numbers.min()
    elif is_pandas_series(column) or is_pandas_index(column):
        codes, distinct = column.factorize()
    elif _is_polars_text(column) or (is_polars_series(column) and numbers is not None):
        distinct = column.drop_nulls().unique(maintain_order=True)
        codes = _polars_positions(distinct, column)
    else:
        cells = list_cells(column, name)
        try:
            places = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
            codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
            distinct = np.fromiter(places, object)
        except TypeError:  # A cell cannot be hashed, such as NumPy's `masked`.
            codes, distinct = np.arange(len(cells)), np.fromiter(cells, object)
    # Both libraries give a gap the code -1.
    return Column([*read_cells(distinct, name), None], codes)


def look_up(keys: NDArray[Any], column: Any) -> Positions:
    """Find cells among distinct integers or texts. A -1 calls for a closer look."""
    numbers, missed = numbers_in(column), np.full(1, -1)
    if not (are_integers(numbers) if are_integers(keys) else numbers is None):
        return missed
    is_small = are_integers(keys) and keys.max() < _MOST_SLOTS
    if is_small and min(keys.min(), numbers.min()) >= 0:
        slots = np.full(int(keys.max()) + 1, -1)
        slots[keys] = np.arange(len(keys))
        return slots[numbers] if numbers.max() < len(slots) else missed
    if is_pandas_series(column):
        return get_pandas().Index(keys, dtype=keys.dtype).get_indexer(column)
    if numbers is None and not _is_polars_text(column):
        return missed
    known = get_polars().Series(keys.tolist() if numbers is None else np.int64(keys))
    return _polars_positions(known, column.cast(known.dtype))


def numbers_in(column: Any) -> Any:
    """Give a column whose type is numeric as an array with NaN for gaps, or None."""
    column = _one_column(column)
    if is_polars_series(column):
        numeric = column.dtype.is_integer() or column.dtype.is_float()
        # NumPy has no integers of 128 bits.
        return column.to_numpy() if numeric and "128" not in str(column.dtype) else None
    if is_pandas_series(column) or is_pandas_index(column):
        if getattr(column.dtype, "categories", column).dtype.kind not in "iuf":
            return None
        column = np.asarray(column)
    is_plain = type(column) is np.ndarray and column.ndim == 1
    return column if is_plain and column.dtype.kind in "iuf" else None


def are_integers(numbers: NDArray[Any] | None) -> bool:
    """Whether there are some numbers, of a type that can index an array."""
    return numbers is not None and len(numbers) > 0 and np.can_cast(numbers, np.intp)


def _span(integers: NDArray[Any]) -> int:
    return int(integers.max()) - int(integers.min())


def _is_polars_text(column: Any) -> bool:
    pl = get_polars()
    return is_polars_series(column) and column.dtype in (
        pl.String,
        pl.Categorical,
        pl.Enum,
    )


def _polars_positions(keys: Any, values: Any) -> Positions:
    table = get_polars().DataFrame({"key": keys, "row": np.arange(len(keys))})
    found = values.to_frame("key").join(table, "key", "left", maintain_order="left")
    return found["row"].fill_null(-1).to_numpy()


def _one_column(column: Any) -> Any:
    if is_frame(column) and column.shape[1] == 1:
        return column[column.columns[0]]
    if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
        return column[:, 0]
    return column
