"""Writing pairs as a table for raters, and joining any table of pairs to its items."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import (
    Positions,
    count_items,
    frame_arrays,
    is_frame,
    item_rank,
    require,
    used_items,
)
from .cells import fold, normal_form, quote, read_cells
from .escaping import as_text, escaped, plain_id, protected_ids, unescaped, writable
from .join import Catalogue, column_name, named_column, refuse_unused_id_column

_OWN_COLUMNS = {"first", "second", "suggested"}
# Plain "judgement" may be what users called their column of answers.
_JUDGEMENT = "judgement_id"
_SHOWN_TO_CHECK = 8  # columns


def write_sheet(pairs: Any, ids: Any, escape: bool) -> Any:
    """Give a pandas table with a row for each pair."""
    pd = require("pandas", "sheets")
    sides = dict(zip(("first", "second"), pairs.index.T, strict=True))
    if ids is not None:
        ids = _checked_ids(read_cells(ids, "The items' ids"), pairs.index)
        written = protected_ids(ids) if escape else list(map(plain_id, ids))
        sides = {side: [written[row] for row in sides[side].tolist()] for side in sides}
    marks = False if pairs.suggested is None else pairs.suggested
    table = pd.DataFrame(sides).assign(suggested=marks)
    for name, values in ("rater", pairs.raters), (_JUDGEMENT, pairs.judgements):
        if values is not None:
            table[name] = list(map(as_text, values.tolist())) if escape else values

    items, index = used_items(pairs.items, pairs.index)
    shown = _as_table(items)
    if escape:
        shown = shown.apply(escaped).rename(columns=lambda name: writable(str(name)))
    halves = [
        shown.iloc[rows].reset_index(drop=True).add_prefix(f"{side}_")
        for side, rows in zip(sides, index.T, strict=True)
    ]
    return pd.concat([table, *halves], axis=1)


def is_sheet(table: Any, first: Hashable, second: Hashable) -> bool:
    """Whether `table` came from `write_sheet`, and is joined by its own columns."""
    is_ours = is_frame(table) and {fold(str(c)) for c in table.columns} >= _OWN_COLUMNS
    return is_ours and {fold(str(first)), fold(str(second))} == {"first", "second"}


def read_marks(table: Any, is_ours: bool, **names: Any) -> dict[str, Any]:
    """Give the columns that `names` name. A sheet's own are read back unasked."""
    if is_ours:
        names["suggested"] = names["suggested"] or "suggested"
        if names["judgements"] is None and _has_column(table, _JUDGEMENT):
            names["judgements"] = _JUDGEMENT
    marks = {}
    for key, name in names.items():
        if name is not None:
            cells = named_column(table, name, "comparisons")
            marks[key] = [*map(unescaped, read_cells(cells, key))] if is_ours else cells
    return marks


def join_table(
    items: Any, table: Any, first: Hashable, second: Hashable, id: Hashable | None
) -> tuple[Catalogue, Positions]:
    """Look up the two ids of each comparison, in a sheet or any other table."""
    if not is_frame(table):
        raise TypeError(
            "comparisons must be a pandas or polars DataFrame; got "
            f"{type(table).__name__}."
        )
    if column_name(table, first) == column_name(table, second):
        raise ValueError(f"first and second must be two columns; both are {first!r}.")
    is_ours, names = is_sheet(table, first, second), [first, second]
    known = Catalogue(items, id, is_ours and id is None and not hasattr(items, "iloc"))
    if is_ours and known.items is not items and _has_column(table, f"{first}_{id}"):
        # The ids left as a column of the items, with row numbers in their place.
        names = [f"{side}_{id}" for side in names]
    index = np.column_stack([known.join(table, name, is_ours) for name in names])
    is_unnamed = id is None and getattr(known.ids, "name", None) is None
    if is_unnamed and not is_ours:
        refuse_unused_id_column(items, index)
    elif is_unnamed and known.ids.dtype.kind == "i":
        _check_same_items(items, table, names, index)
    return known, index


def _has_column(table: Any, name: Hashable) -> bool:
    return column_name(table, name) in table.columns


def _check_same_items(items: Any, table: Any, sides: Any, index: Positions) -> None:
    """Raise if row numbers now lead to other items than the sheet shows.

    Raters may retype a cell, so it only counts if it shows another of the items.
    """
    shown = _as_table(items).iloc[:, :_SHOWN_TO_CHECK]
    for side, positions in zip(sides, index.T, strict=True):
        names = [column_name(table, f"{side}_{name}") for name in shown.columns]
        held = shown.iloc[:, [name in table.columns for name in names]]
        names = [name for name in names if name in table.columns]
        positions, rows = np.unique(positions, return_index=True)
        seen = _row_keys(table[names], rows)
        rivals = zip(rows, seen, _row_keys(held, positions), strict=False)
        strangers = {key: row for row, key, own in rivals if key != own}
        if strangers and (moved := strangers.keys() & _row_keys(held, slice(None))):
            row = min(strangers[key] for key in moved)
            raise ValueError(
                f"In {quote(names)}, row {row} of the sheet shows another item than "
                f"the one at the position in {side!r}. Pass the items in the order "
                "that they had when the sheet was written."
            )


def _row_keys(table: Any, rows: Any) -> list[tuple[Any, ...]]:
    """Give keys that a spreadsheet's rounding and retyping leave alike."""

    def key(cell: Any) -> Any:
        found = normal_form(writable(str(unescaped(cell))))
        return f"{found:.6g}" if isinstance(found, float) else found

    columns = (read_cells(cells[rows], "items") for cells in frame_arrays(table))
    return list(zip(*(map(key, cells) for cells in columns), strict=True))


def _checked_ids(cells: list[Any], index: Any) -> list[Any]:
    counts, used = Counter(cells), (cells[row] for row in np.unique(index))
    if unclear := [cell for cell in used if cell is None or counts[cell] > 1]:
        raise ValueError(
            "Answers could not be joined back, as these ids are blank or belong to "
            f"several items: {quote(unclear)}. Give each item an id of its own, as "
            "with items.reset_index(drop=True)."
        )
    return cells


def _as_table(items: Any) -> Any:
    """Give what can be shown of the items, as a pandas table."""
    pd = require("pandas", "sheets")
    if is_frame(items):
        is_pandas = hasattr(items, "iloc")
        return items if is_pandas else pd.DataFrame(items.to_dict(as_series=False))
    if sparse.issparse(items) or item_rank(items) > 1:
        return pd.DataFrame(index=range(count_items(items)))
    if item_rank(items) == 1:
        return pd.DataFrame(items)
    return pd.DataFrame({getattr(items, "name", None) or "item": list(items)})
