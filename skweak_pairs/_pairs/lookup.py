"""Looking up many ids at once, when they are all integers or all texts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from narwhals.dependencies import (
    get_pandas,
    get_polars,
    is_pandas_series,
    is_polars_series,
)
from numpy.typing import NDArray

from .._utils import Positions
from .bulk import is_polars_text, numbers_in, polars_positions
from .cells import read_cells

# From here on, neighbouring integers are the same float.
LARGEST_EXACT_FLOAT = 2.0**53
# A table with a slot for each integer beats hashing while it is no longer than this,
# or than a few slots for each item.
_TABLE_SLOTS = 2**21

# Gives each value's position among the keys that it was made for, or -1.
Finder = Callable[[Any], Positions]


def look_up_at_once(ids: Any, columns: Sequence[Any]) -> Positions | None:
    """Give the row of `ids` for each cell, or None if anything needs a closer look."""
    numbers = numbers_in(ids)
    if numbers is None:
        cells = np.fromiter(read_cells(ids, "items"), object, len(ids))
        has_id = cells.astype(bool) if _all_texts(cells) else np.zeros(len(ids), bool)
        found = _find_texts(cells[has_id].tolist(), columns) if has_id.any() else None
    else:
        has_id = ~np.isnan(numbers)
        found = _find_integers(numbers[has_id], columns)
    if found is None or any(rows.min(initial=0) < 0 for rows in found):
        return None
    index = np.column_stack(found)
    return index if has_id.all() else np.flatnonzero(has_id)[index]


def _all_texts(cells: NDArray[Any]) -> bool:
    return set(map(type, cells)) <= {str, type(None)}


def _find_texts(keys: list[str], columns: Sequence[Any]) -> list[Positions] | None:
    if all(map(is_polars_text, columns)):
        columns = [column.cast(str) for column in columns]
    elif not all(map(is_pandas_series, columns)):
        return None
    if (find := _hash_table(keys, columns[0])) is None:
        return None
    found = [np.require(find(column), requirements="W") for column in columns]
    for column, rows in zip(columns, found, strict=True):
        # The keys are clean, so only a cell that is not among them needs cleaning.
        if len(missed := np.flatnonzero(rows < 0)):
            cells = column.iloc[missed] if is_pandas_series(column) else column[missed]
            rows[missed] = find(read_cells(cells, "comparisons"))
    return found


def _find_integers(ids: NDArray[Any], columns: Sequence[Any]) -> list[Positions] | None:
    keys = _as_integers(ids)
    sides = [_as_integers(numbers_in(column)) for column in columns]
    if keys is None or any(side is None for side in sides):
        return None
    if int(keys.max()) - int(keys.min()) < max(_TABLE_SLOTS, 4 * len(keys)):
        find = _slot_table(keys)
    else:
        find = _hash_table(keys, columns[0])
    return None if find is None else [find(side) for side in sides]


def _as_integers(numbers: NDArray[Any] | None) -> NDArray[np.int64] | None:
    if numbers is None or not len(numbers):
        return None
    if np.can_cast(numbers.dtype, np.int64):
        return numbers.astype(np.int64, copy=False)
    limit = LARGEST_EXACT_FLOAT if numbers.dtype.kind == "f" else 2**63
    if not -limit < numbers.min().item() <= numbers.max().item() < limit:
        return None
    integers = numbers.astype(np.int64)
    return integers if np.array_equal(integers, numbers) else None


def _slot_table(keys: NDArray[np.int64]) -> Finder | None:
    """Index integers that lie close together, unless one is repeated."""
    low, high = keys.min(), keys.max()
    table = np.full(high - low + 1, -1, dtype=np.intp)
    table[keys - low] = np.arange(len(keys))

    def find(values: NDArray[np.int64]) -> Positions:
        if values.min() < low or values.max() > high:
            return np.where(np.isin(values, keys), find(values.clip(low, high)), -1)
        return table[values - low if low else values]

    return find if np.count_nonzero(table >= 0) == len(keys) else None


def _hash_table(keys: Any, like: Any) -> Finder | None:
    """Index keys with the library of the column `like`, unless one is repeated."""
    if is_polars_series(like):
        pl = get_polars()
        known = pl.Series(keys)
        if known.n_unique() < len(known):
            return None
        return lambda cells: polars_positions(
            known, pl.Series(cells, dtype=known.dtype)
        )
    if not is_pandas_series(like):
        return None
    index = get_pandas().Index(keys, dtype=getattr(keys, "dtype", object))
    return index.get_indexer if index.is_unique else None
