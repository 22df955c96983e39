"""Reading a long column without visiting each of its cells in Python."""

from typing import Any

import numpy as np
from narwhals.dependencies import (
    get_polars,
    is_pandas_index,
    is_pandas_series,
    is_polars_series,
)
from numpy.typing import NDArray

from .._utils import Positions
from .cells import list_cells, read_cells
from .items import is_frame


def numbers_in(column: Any) -> NDArray[Any] | None:
    """Give a column whose type is numeric as an array, with NaN for its gaps."""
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


def read_distinct(column: Any, name: str) -> tuple[list[Any], Positions]:
    """Give a short list of cells, and each row's position in it.

    The cells are as `read_cells` gives them. One may recur, or be in no row.
    """
    column = _one_column(column)
    if is_pandas_series(column) or is_pandas_index(column):
        codes, distinct = column.factorize()
    elif (numbers := numbers_in(column)) is not None and _are_close_integers(numbers):
        offsets = np.subtract(numbers, numbers.min(), dtype=np.intp)
        occurs = np.bincount(offsets) > 0
        codes = (np.cumsum(occurs) - 1)[offsets]
        distinct = np.flatnonzero(occurs) + numbers.min()
    elif is_polars_text(column) or (is_polars_series(column) and numbers is not None):
        distinct = column.drop_nulls().unique(maintain_order=True)
        codes = polars_positions(distinct, column)
    else:
        codes, distinct = _factorize(list_cells(column, name))
    # Both libraries give a gap the code -1.
    return [*read_cells(distinct, name), None], codes


def is_polars_text(column: Any) -> bool:
    """Whether `column` is a polars Series of texts, stored in any way."""
    pl = get_polars()
    return is_polars_series(column) and column.dtype in (
        pl.String,
        pl.Categorical,
        pl.Enum,
    )


def polars_positions(keys: Any, values: Any) -> Positions:
    """Find each of a polars Series' values among distinct keys, or give -1."""
    pl = get_polars()
    table = pl.DataFrame({"key": keys, "row": np.arange(len(keys))})
    found = values.to_frame("key").join(table, "key", "left", maintain_order="left")
    return found["row"].fill_null(-1).to_numpy()


def _one_column(column: Any) -> Any:
    if is_frame(column) and column.shape[1] == 1:
        return column[column.columns[0]]
    if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
        return column[:, 0]
    return column


def _are_close_integers(numbers: NDArray[Any]) -> bool:
    """Whether counting each integer in their range is quicker than hashing them."""
    if not (len(numbers) and np.can_cast(numbers.dtype, np.intp)):
        return False
    return int(numbers.max()) - int(numbers.min()) < len(numbers)


def _factorize(cells: list[Any]) -> tuple[Positions, NDArray[Any]]:
    try:
        positions = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:  # A cell cannot be hashed, such as NumPy's `masked`.
        return np.arange(len(cells)), np.fromiter(cells, object)
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return codes, np.fromiter(positions, object)
