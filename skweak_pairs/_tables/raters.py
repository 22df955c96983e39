"""Reading who gave each answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import Positions
from .cells import normal_form
from .column import Column, read_column


def read_raters(raters: Any, n_rows: int, row: str, rows: Any = slice(None)) -> Column:
    """Read who gave each of some answers, which a message calls a `row` each."""
    if len((column := read_column(raters, "raters")).codes) != n_rows:
        raise ValueError(
            f"raters must name one rater for each {row}; got {len(column.codes)} for "
            f"{n_rows} {row}s."
        )
    spellings: dict[Any, Any] = {}
    for name in (column := column.distinct(rows)).cells:
        if (other := spellings.setdefault(normal_form(name), name)) != name:
            raise ValueError(
                f"Raters {other!r} and {name!r} may be one person. Spell them alike "
                "if so, and otherwise give them names that differ by more."
            )
    return column


def refuse_nameless(raters: Column, row: str, positions: Any = None) -> None:
    """Raise if an answer has no rater. `positions` are the answers' among all rows."""
    if None in raters.cells:
        first = (blank := raters.blank()).argmax()
        raise ValueError(
            f"{blank.sum()} {row}(s) have no rater, the first at position "
            f"{first if positions is None else np.flatnonzero(positions)[first]}. Drop "
            "them, or give them a name such as 'unknown'. If a name such as NA was "
            "taken for a blank, pass keep_default_na=False to pandas.read_csv."
        )


def number_raters(raters: NDArray[Any]) -> tuple[NDArray[Any], Positions]:
    """Give the raters in sorted order, and the position there of each pair's."""
    names, codes = column = read_column(raters, "raters").distinct()
    refuse_nameless(column, "pair")
    keys = [(0, n) if isinstance(n, int | float) else (1, str(n)) for n in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return as_ids(names)[order], np.argsort(order)[codes]


def as_ids(names: list[Any]) -> NDArray[Any]:
    """Give names as integers if they all are, and else as objects."""
    is_small_integer = (type(name) is int and abs(name) < 2**63 for name in names)
    return np.fromiter(names, np.int64 if all(is_small_integer) else object)
