"""Joining a table of comparisons to a table of items by id."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import (
    get_pandas,
    is_pandas_like_dataframe,
    is_pandas_like_series,
)

from .._utils import Positions, is_frame
from .cells import fold, is_rounded, normal_form, quote, read_cells
from .column import are_integers, look_up, numbers_in, read_column

_ID_COLUMN = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")


class Joined(NamedTuple):
    """Items without their id column, and the positions of each pair."""

    features: Any
    positions: Positions
    ids: Any  # None if they are the pandas index of `features`


def join_by_id(
    items: Any, comparisons: Any, first: Hashable, second: Hashable, id: Hashable | None
) -> Joined:
    """Look up the two ids of each comparison."""
    if not is_frame(comparisons):
        raise TypeError(
            "comparisons must be a pandas or polars DataFrame; got "
            f"{type(comparisons).__name__}."
        )
    if column_name(comparisons, first) == column_name(comparisons, second):
        raise ValueError(f"first and second must be two columns; both are {first!r}.")
    sides = {
        name: named_column(comparisons, name, "comparisons") for name in (first, second)
    }
    features, ids = split_off_ids(items, id)
    where = "the index of items" if id is None else f"column {id!r} of items"
    index = _at_once(ids, list(sides.values()))
    if index is None:
        # Going cell by cell takes ids of any type, and says what is wrong with them.
        rows = positions_by_id(read_cells(ids, "items"), where)
        index = np.column_stack([_by_cell(sides[n], n, rows, where) for n in sides])
    is_index = hasattr(features, "iloc") and id not in getattr(features, "columns", ())
    return Joined(features, index, None if is_index else ids)


def split_off_labels(items: Any, label: Hashable | None) -> tuple[Any, Any]:
    """Give the items without their column of labels, and that column."""
    if label is None:
        return items, None
    if not is_frame(items):
        raise TypeError(
            f"label={label!r} names a column, so items must be a DataFrame; got "
            f"{type(items).__name__}."
        )
    labels, label = named_column(items, label, "items"), column_name(items, label)
    return items[[name for name in items.columns if name != label]], labels


def column_name(frame: Any, name: Hashable) -> Hashable:
    """Give a name as the frame spells it, if only case and spacing differ."""
    alike = [other for other in frame.columns if fold(str(other)) == fold(str(name))]
    return alike[0] if len(alike) == 1 and isinstance(name, str) else name


def named_column(frame: Any, name: Hashable, table: str) -> Any:
    """Give a column, or say what `table` has instead."""
    columns, name = list(frame.columns), column_name(frame, name)
    if columns.count(name) > 1:
        raise ValueError(f"{table} has several columns named {name!r}; keep one.")
    if name not in columns:
        raise ValueError(
            f"{table} has no column {name!r}; it has {quote(columns, 10)}. If that is "
            "not the file's header, check the separator, spaces after it, lines above "
            "it and the sheet (sep=, skipinitialspace=, skiprows=, sheet_name=)."
        )
    return frame[name]


def split_off_ids(items: Any, id: Hashable | None) -> tuple[Any, Any]:
    """Give the items without their ids, and the ids."""
    from_pandas = is_pandas_like_dataframe(items) or is_pandas_like_series(items)
    if not (from_pandas or is_frame(items)):
        raise TypeError(
            "items must be a pandas or polars DataFrame, or a pandas Series indexed "
            f"by id; got {type(items).__name__}. To pair by position, use "
            "Pairs(items, index)."
        )
    columns = list(items.columns) if is_frame(items) else []
    if from_pandas and id not in columns and id in (None, items.index.name):
        return items, items.index
    if id is None:
        raise ValueError(
            "A polars DataFrame has no index: name its column of ids with id=."
        )
    if not is_frame(items):
        raise ValueError(f"A Series has no column {id!r}: its index holds the ids.")
    ids = named_column(items, id, "items")
    if len(columns) == 1:
        # The ids are all there is to know of the items, as when they are texts.
        return items, ids
    return items.set_index(id) if from_pandas else items.drop(id), ids


def _at_once(ids: Any, sides: list[Any]) -> Positions | None:
    """Look up tidy integers or texts, or give None if anything needs a closer look."""
    if are_integers(keys := numbers_in(ids)):
        is_tidy = bool(np.diff(np.sort(keys)).all())
    else:
        keys = np.fromiter(cells := read_cells(ids, "items"), object, len(cells))
        is_tidy = set(map(type, cells)) == {str} and len(set(cells)) == len(cells)
    found = [look_up(keys, side) for side in sides if is_tidy]
    is_found = is_tidy and all(rows.min(initial=0) >= 0 for rows in found)
    return np.column_stack(found) if is_found else None


def positions_by_id(ids: list[Any], where: str) -> dict[Any, int]:
    # Nothing can refer to a row with no id, such as an empty one ending a sheet.
    counts = Counter(cell for cell in ids if cell is not None)
    if repeated := [cell for cell, count in counts.items() if count > 1]:
        raise ValueError(
            f"Duplicated ids in {where}: {quote(repeated)}. Each item needs one row "
            "and an id of its own. If the file tells them apart, as with 7 and 007, "
            "read the ids as text (dtype= in pandas.read_csv)."
        )
    refuse_rounded_ids(ids, where)
    return {cell: row for row, cell in enumerate(ids) if cell is not None}


def _by_cell(side: Any, name: Hashable, rows: dict[Any, int], where: str) -> Positions:
    column, ours = read_column(side, "comparisons"), f"column {name!r} of comparisons"
    if (blank := column.blank()).any():
        raise ValueError(
            f"{blank.sum()} id(s) are missing from {ours}, the first at position "
            f"{blank.argmax()}. Drop those rows, as with comparisons.dropna(subset=["
            f"{name!r}]). If an id such as NA was taken for a blank, pass "
            "keep_default_na=False to pandas.read_csv."
        )
    refuse_rounded_ids(column.cells, ours)
    if (index := column.map(lambda cell: rows.get(cell, -1), np.intp)).min(
        initial=0
    ) < 0:
        raise ValueError(
            f"Unknown ids in {ours}, absent from {where}: "
            + _explain_unknown(column.at(index < 0), column.at(slice(None)), rows)
        )
    return index


def _explain_unknown(
    unknown: list[Any], cells: list[Any], positions: dict[Any, int]
) -> str:
    lookalikes = {normal_form(cell): cell for cell in positions}
    # One stray word makes a whole column text, so the true strangers come first.
    unknown = sorted(unknown, key=lambda cell: normal_form(cell) in lookalikes)
    found = (
        f"{quote(unknown)} ({unknown[0]!r} is at position {cells.index(unknown[0])})."
    )
    cell = unknown[-1]
    if normal_form(cell) not in lookalikes:
        return f"{found} Correct or drop those rows, or name the items' ids with id=."
    twin = lookalikes[normal_form(cell)]
    if isinstance(cell, str) == isinstance(twin, str):
        return f"{found} items has {twin!r}, not {cell!r}: spell them alike."
    return (
        f"{found} items has {twin!r} ({type(twin).__name__}), not {cell!r} "
        f"({type(cell).__name__}): give the ids one type in both tables (dtype= in "
        "pandas.read_csv)."
    )


def refuse_rounded_ids(cells: list[Any], where: str) -> None:
    for cell in filter(is_rounded, cells):
        raise ValueError(
            f"The id {cell!r} in {where} was read as a float and may have lost digits. "
            "Read the ids as text (dtype= in pandas.read_csv)."
        )


def refuse_unused_id_column(items: Any, index: Positions) -> None:
    """Raise if the ids that were found in an unnamed index may be another column's.

    Row numbers pass for ids, so a forgotten `id=` would pair the wrong rows.
    """
    if not is_frame(items) or items.index.name is not None:
        return
    for name, column in items.items():
        if not _ID_COLUMN.search(str(name).strip()):
            continue
        is_the_index = items.index.equals(get_pandas().Index(column))
        if not is_the_index and column.dropna().is_unique:
            cells, ids = (read_cells(c, "items") for c in (column, items.index))
            used, others = np.unique(index).tolist(), set(cells)
            differs = any(ids[row] != cells[row] for row in used)
            if differs and 2 * sum(ids[row] in others for row in used) > len(used):
                raise ValueError(
                    f"The ids could be those of the index of items, or of its column "
                    f"{name!r}, which differs. Pass id={name!r} if that holds the ids; "
                    "else name the index, as with items.rename_axis('row')."
                )
