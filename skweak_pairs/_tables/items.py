"""Finding the items that the cells of several columns hold or name."""

from collections.abc import Hashable
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from narwhals.dependencies import (
    get_pandas,
    get_polars,
    is_pandas_like_series,
    is_polars_series,
)

from .._utils import Positions, count_items, is_frame
from .cells import list_cells, read_cells
from .column import Column, read_column
from .escaping import restorer
from .join import (
    Joined,
    column_name,
    positions_by_id,
    refuse_rounded_ids,
    split_off_ids,
)


def find_items(items: Any, id: Hashable | None, cells: list[Any]) -> Joined:
    """Look up some cells among the items' ids, or their positions if they have none."""
    if id is None and not (is_frame(items) or hasattr(items, "keys")):
        return Joined(items, locate(cells, list(range(count_items(items)))), None)
    id = column_name(items, id) if is_frame(items) else id
    features, ids = split_off_ids(items, id)
    positions_by_id(known := read_cells(ids, "items"), "items")
    is_index = hasattr(features, "iloc") and id not in getattr(features, "columns", ())
    return Joined(features, locate(cells, known), None if is_index else ids)


def locate(cells: list[Any], ids: list[Any], loosely: Any = True) -> Positions:
    """Give each cell's place among `ids`, or -1.

    Failing an equal id, it may `loosely` be the only one that reads the same.
    """
    wanted = map(set(cells).__contains__, ids)
    places = {ids[place]: place for place in compress(range(len(ids)), wanted)}
    found = np.fromiter(map(places.get, cells, repeat(-1)), np.intp, len(cells))
    missed = np.flatnonzero((found < 0) & loosely).tolist()
    if missed := [place for place in missed if cells[place] is not None]:
        restore, places = restorer(ids), {id: place for place, id in enumerate(ids)}
        found[missed] = [places.get(restore(cells[place]), -1) for place in missed]
    return found


def read_items(columns: list[Any]) -> Column:
    """List the items of some columns once, with codes of shape (n_columns, n_rows).

    Blanks or words in one column may have made 7 into 7.0 or "7" there.
    """
    if all(map(is_pandas_like_series, columns)):
        stacked = get_pandas().concat(columns, ignore_index=True)
    elif all(map(is_polars_series, columns)) and len({c.dtype for c in columns}) == 1:
        stacked = get_polars().concat(columns)
    else:
        stacked = np.fromiter(chain(*(list_cells(c, "items") for c in columns)), object)
    (*cells, _), codes = read_column(stacked, "items")
    if (types := set(map(type, cells)) - {type(None)}) - {str, int}:
        refuse_rounded_ids(cells, "the table")
        cells = [int(c) if type(c) is float and c.is_integer() else c for c in cells]
    if str in types and len(types) > 1:
        cells = [str(c) if isinstance(c, int | float) else c for c in cells]
    if types == {str} and any(map(str.endswith, filter(None, cells), repeat(".0"))):
        whole = {f"{cell}.0": cell for cell in cells if cell and cell.isdecimal()}
        cells = [whole.get(cell, cell) for cell in cells]
    if len(set(cells := [*cells, None])) < len(cells):
        cells, codes = Column(cells, codes).distinct()
    return Column(cells, np.require(codes, np.intp, "W").reshape(len(columns), -1))
