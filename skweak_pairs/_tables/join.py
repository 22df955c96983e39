"""Finding the items that a table's cells hold, or name by id."""

import re
from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import narwhals.dependencies as nwd
import numpy as np

from .._utils import Positions, count_items, is_frame
from .cells import (
    IF_NA,
    Column,
    are_integers,
    fold,
    is_rounded,
    list_cells,
    normal_form,
    numbers_in,
    quote,
    read_cells,
    read_column,
    refuse_rows,
)
from .escaping import plain_id, protected_ids

_ID_COLUMN = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")
# A table with a slot for each integer beats hashing while it is no longer than this.
_SLOTS = 2**21
_AS_TEXT = "read the ids as text (dtype= in pandas.read_csv)"


class Catalogue:
    """Items without their column of ids, and the position of each id.

    Items that are taken `by_position` have their positions for ids.
    """

    def __init__(self, items: Any, id: Hashable | None, by_position: bool) -> None:
        if by_position:
            self.items, self.ids = items, np.arange(count_items(items))
        else:
            self.items, self.ids = _split_off_ids(items, id)
        self._where = "the index of items" if id is None else f"column {id!r} of items"

    @cached_property
    def places(self) -> dict[Any, int]:
        """The position of each id."""
        cells = read_cells(self.ids, "items")
        places = dict(zip(cells, range(len(cells)), strict=True))
        # Nothing can refer to a row with no id, such as an empty one ending a sheet.
        n_blank = 0 if places.pop(None, None) is None else cells.count(None)
        if len(places) + n_blank < len(cells):
            repeated = (c for c, n in Counter(cells).items() if n > 1 and c is not None)
            raise ValueError(
                f"Duplicated ids in {self._where}: {quote(repeated)}. Each item needs "
                "one row and an id of its own. If the file tells them apart, as with 7 "
                f"and 007, {_AS_TEXT}."
            )
        _refuse_rounded(cells, self._where)
        return places

    def join(self, table: Any, name: Hashable, loosely: bool) -> Positions:
        """Give the position of the item that each row of a column names."""
        cells = named_column(table, name, "comparisons")
        if (places := self._in_bulk(cells)).min(initial=0) >= 0:
            return places
        column, ours = read_column(cells, "ids"), f"column {name!r} of comparisons"
        _refuse_rounded(column.cells, ours)
        places = locate(column.cells, self.places, loosely)[column.codes]
        if places.min(initial=0) < 0:
            fix = f"Drop those rows, as with comparisons.dropna(subset=[{name!r}]). "
            refuse_rows(column.blank(), f"id(s) are missing from {ours}", fix + IF_NA)
            raise ValueError(
                f"Unknown ids in {ours}, absent from {self._where}: "
                + self._explain(column.at(places < 0), column.at(slice(None)))
            )
        return places

    def _in_bulk(self, column: Any) -> Positions:
        """Find tidy ids several times faster than `locate`. A -1 calls for that."""
        is_text = not hasattr(column, "iloc") and str(column.dtype) == "String"
        if is_text and set(map(type, self.places)) == {str}:
            return column.replace_strict(self.places, default=-1).to_numpy()
        ids, numbers = numbers_in(self.ids), numbers_in(column)
        if not all(map(are_integers, (ids, numbers))) or 0 in np.diff(np.sort(ids)):
            return np.full(1, -1)
        places, top = np.arange(len(ids)), int(max(ids.max(), numbers.max()))
        if min(ids.min(), numbers.min()) >= 0 and top < _SLOTS:
            slots = np.full(top + 1, -1)
            slots[ids] = places
            return slots[numbers]
        if hasattr(column, "iloc"):
            return nwd.get_pandas().Index(ids).get_indexer(numbers)
        found = column.cast(int).replace_strict(np.int64(ids), places, default=-1)
        return found.to_numpy()

    def _explain(self, unknown: list[Any], cells: list[Any]) -> str:
        twins = {normal_form(id): id for id in self.places}
        # One stray word makes a whole column text, so the true strangers come first.
        unknown.sort(key=lambda cell: normal_form(cell) in twins)
        first, last = unknown[0], unknown[-1]
        found = f"{quote(unknown)} ({first!r} is at position {cells.index(first)})."
        if (twin := twins.get(normal_form(last))) is None:
            return f"{found} Correct or drop them, or name the items' ids with id=."
        if isinstance(last, str) == isinstance(twin, str):
            return f"{found} items has {twin!r}, not {last!r}: spell them alike."
        return (
            f"{found} items has {twin!r} ({type(twin).__name__}), not {last!r} "
            f"({type(last).__name__}): in both tables, {_AS_TEXT}."
        )


def locate(cells: list[Any], places: dict[Any, int], loosely: Any) -> Positions:
    """Look up each cell among the `places` of some ids, giving -1 where it is absent.

    A cell may `loosely` be an id as a sheet has it, or the only one that reads alike.
    """
    found = np.fromiter(map(places.get, cells, repeat(-1)), np.intp, len(cells))
    missed = np.flatnonzero((found < 0) & loosely).tolist()
    if missed := [place for place in missed if cells[place] is not None]:
        escaped = dict(zip(protected_ids(list(places)), places.values(), strict=True))
        alike: dict[Any, int] = {}
        for id, place in places.items():
            key = normal_form(plain_id(id))
            alike[key] = -1 if key in alike else place
        for place in missed:
            key = normal_form(plain_id(cells[place]))
            found[place] = escaped.get(cells[place], alike.get(key, -1))
    return found


def read_items(columns: list[Any]) -> Column:
    """List the items of some columns once, with codes of shape (n_columns, n_rows).

    Blanks or words in one column may have made 7 into 7.0 or "7" there.
    """
    if all(map(nwd.is_pandas_like_series, columns)):
        stacked = nwd.get_pandas().concat(columns, ignore_index=True)
    elif all(nwd.is_polars_series(c) and c.dtype == columns[0].dtype for c in columns):
        stacked = nwd.get_polars().concat(columns)
    else:
        stacked = np.fromiter(chain(*(list_cells(c, "items") for c in columns)), object)
    (*cells, _), codes = read_column(stacked, "items")
    if (types := set(map(type, cells)) - {type(None)}) - {str, int}:
        _refuse_rounded(cells, "the table")
        cells = [int(c) if type(c) is float and c.is_integer() else c for c in cells]
    if str in types and len(types) > 1:
        cells = [str(c) if isinstance(c, int | float) else c for c in cells]
    if types == {str} and any(map(str.endswith, filter(None, cells), repeat(".0"))):
        whole = {f"{cell}.0": cell for cell in cells if cell and cell.isdecimal()}
        cells = [whole.get(cell, cell) for cell in cells]
    if len(set(cells := [*cells, None])) < len(cells):
        cells, codes = Column(cells, codes).distinct()
    return Column(cells, np.require(codes, np.intp, "W").reshape(len(columns), -1))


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


def _split_off_ids(items: Any, id: Hashable | None) -> tuple[Any, Any]:
    if not (hasattr(items, "iloc") or is_frame(items)):
        raise TypeError(
            "items must be a pandas or polars DataFrame, or a pandas Series indexed "
            f"by id; got {type(items).__name__}. To pair by position, use "
            "Pairs(items, index)."
        )
    columns = list(items.columns) if is_frame(items) else []
    id = column_name(items, id) if columns else id
    if hasattr(items, "iloc") and id not in columns and id in (None, items.index.name):
        return items, items.index
    if id is None:
        raise ValueError("A polars DataFrame has no index: name its ids with id=.")
    if not is_frame(items):
        raise ValueError(f"A Series has no column {id!r}: its index holds the ids.")
    ids = named_column(items, id, "items")
    if len(columns) == 1:
        # The ids are all there is to know of the items, as when they are texts.
        return items, ids
    return items.set_index(id) if hasattr(items, "iloc") else items.drop(id), ids


def _refuse_rounded(cells: list[Any], where: str) -> None:
    if float in set(map(type, cells)) and any(map(is_rounded, cells)):
        raise ValueError(
            f"The ids {quote(filter(is_rounded, cells))} in {where} were read as "
            f"floats and may have lost digits: {_AS_TEXT}."
        )


def refuse_unused_id_column(items: Any, index: Positions) -> None:
    """Raise if the ids that were found in an unnamed index may be another column's.

    Row numbers pass for ids, so a forgotten `id=` would pair the wrong rows.
    """
    if not is_frame(items) or items.index.name is not None:
        return
    for name, column in items.items():
        is_rival = _ID_COLUMN.search(str(name).strip()) and column.dropna().is_unique
        if is_rival and not items.index.equals(nwd.get_pandas().Index(column)):
            cells, ids = (read_cells(c, "items") for c in (column, items.index))
            used, others = np.unique(index).tolist(), set(cells)
            differs = any(ids[row] != cells[row] for row in used)
            if differs and 2 * sum(ids[row] in others for row in used) > len(used):
                raise ValueError(
                    "The ids could be those of the index of items, or of its column "
                    f"{name!r}, which differs. Pass id={name!r} if that holds the ids; "
                    "else name the index, as with items.rename_axis('row')."
                )
