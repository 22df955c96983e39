"""Writing pairs as a table for raters, and reading it back after a spreadsheet."""

import re
from collections import Counter
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import require
from .bulk import read_distinct
from .cells import normal_form, quote, read_cells
from .items import count_items, is_frame, item_rank, used_items
from .join import Joined, join_by_id, named_column, split_off_ids

_OWN_COLUMNS = {"first", "second", "suggested"}
# What a spreadsheet runs as a formula. Matching apostrophes keeps it reversible.
_FORMULA = re.compile(r"'*\s*[-=+@]")
# From this many digits on, a spreadsheet saves a number rounded, as 1.23457E+11.
_TOO_LONG = 10**11


def ids_of(pairs: Any) -> Any:
    """Give the ids of the items, or None if they have only positions."""
    if pairs._ids is None and hasattr(pairs.items, "iloc"):
        return pairs.items.index
    return pairs._ids


def write_sheet(pairs: Any, escape: bool) -> Any:
    """Give a pandas table with a row for each pair."""
    pd = require("pandas", "sheets")
    sides = dict(zip(("first", "second"), pairs.index.T, strict=True))
    if (ids := ids_of(pairs)) is not None:
        ids = _checked_ids(read_cells(ids, "The items' ids"), pairs.index)
        written = np.fromiter(_protected(ids) if escape else ids, object)
        sides = {side: written[rows].tolist() for side, rows in sides.items()}
    marks = False if pairs.suggested is None else pairs.suggested
    table = pd.DataFrame(sides).assign(suggested=marks)
    if pairs.raters is not None:
        raters = pairs.raters.tolist()
        table["rater"] = list(map(_as_text, raters)) if escape else raters

    items, index = used_items(pairs.items, pairs.index)
    shown = _as_table(items, pd)
    if escape:
        shown = shown.apply(lambda c: c if c.dtype.kind != "O" else c.map(_as_text))
    halves = [
        shown.iloc[rows].reset_index(drop=True).add_prefix(f"{side}_")
        for side, rows in zip(sides, index.T, strict=True)
    ]
    return pd.concat([table, *halves], axis=1)


def is_sheet(table: Any, first: Hashable, second: Hashable) -> bool:
    """Whether `table` came from `write_sheet`, and is joined by its own columns."""
    is_ours = is_frame(table) and set(table.columns) >= _OWN_COLUMNS
    return is_ours and {first, second} == {"first", "second"}


def read_sheet(
    items: Any, table: Any, first: Hashable, second: Hashable, id: Any, raters: Any
) -> tuple[Joined, Any]:
    """Join a sheet to its items, and give its raters as they were named."""
    pd = require("pandas", "sheets")
    by_position = id is None and not hasattr(items, "iloc")
    listed = pd.Series(range(count_items(items))) if by_position else items
    features, ids = split_off_ids(listed, id)
    names = [first, second]
    if features is not items and f"{first}_{id}" in table.columns:
        # The ids left as a column of the items, with row numbers in their place.
        names = [f"{side}_{id}" for side in names]
    restore = _Restorer(read_cells(ids, "items"))
    sides = {name: restore(named_column(table, name, "comparisons")) for name in names}
    joined = join_by_id(listed, pd.DataFrame(sides), names[0], names[1], id)
    if raters is not None:
        raters = list(map(_unescaped, read_cells(raters, "raters")))
    return joined._replace(features=items) if by_position else joined, raters


class _Restorer:
    """Turns the cells of a sheet back into the ids that they were written from."""

    def __init__(self, ids: list[Any]) -> None:
        self.spelt = {id: id for id in ids} | dict(
            zip(_protected(ids), ids, strict=True)
        )
        self.twins: dict[Any, list[Any]] = {}
        for id in ids:
            self.twins.setdefault(normal_form(id), []).append(id)

    def __call__(self, column: Any) -> Any:
        cells, codes = read_distinct(column, "comparisons")
        return np.fromiter(map(self._restore, cells), object)[codes]

    def _restore(self, cell: Any) -> Any:
        if cell in self.spelt:
            return self.spelt[cell]
        twins = self.twins.get(normal_form(cell), [])
        return twins[0] if len(twins) == 1 else cell


def _checked_ids(cells: list[Any], index: Any) -> list[Any]:
    counts, used = Counter(cells), (cells[row] for row in np.unique(index))
    if unclear := [cell for cell in used if cell is None or counts[cell] > 1]:
        raise ValueError(
            f"Answers could not be joined back, as these ids are blank or belong to "
            f"several items: {quote(unclear)}. Give each item an id of its own, as "
            "with items.reset_index(drop=True)."
        )
    return cells


def _protected(ids: list[Any]) -> list[Any]:
    """Escape formulas, and the ids that could not be recovered from a number."""
    keys, taken = [normal_form(id) for id in ids], set(ids)
    counts = Counter(keys)

    def protect(id: Any, key: Any) -> Any:
        is_number = isinstance(key, Real)
        is_fragile = is_number and (counts[key] > 1 or abs(key) >= _TOO_LONG)
        if is_fragile or (isinstance(id, str) and _FORMULA.match(id) and id[0] != "'"):
            while id in taken:
                id = f"'{id}"
        return id

    return list(map(protect, ids, keys))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescaped(cell: Any) -> Any:
    is_escaped = isinstance(cell, str) and cell[0] == "'" and _FORMULA.match(cell)
    return cell[1:] if is_escaped else cell


def _as_table(items: Any, pd: Any) -> Any:
    """Give what can be shown of the items, as a pandas table."""
    if is_frame(items):
        is_pandas = hasattr(items, "iloc")
        return items if is_pandas else pd.DataFrame(items.to_dict(as_series=False))
    if sparse.issparse(items) or item_rank(items) > 1:
        return pd.DataFrame(index=range(count_items(items)))
    if item_rank(items) == 1:
        return pd.DataFrame(items)
    return pd.DataFrame({getattr(items, "name", None) or "item": list(items)})
