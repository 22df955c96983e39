"""Reading who gave each answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import Positions
from .bulk import read_distinct
from .cells import normal_form


def read_raters(raters: Any, n_pairs: int) -> NDArray[Any]:
    """Give one id for each pair: texts stripped, and None for a blank."""
    names, codes = renumber(*read_distinct(raters, "raters"))
    if len(codes) != n_pairs:
        raise ValueError(
            f"raters must name one rater for each pair; got {len(codes)} for "
            f"{n_pairs} pairs."
        )
    refuse_lookalikes(names)
    return _as_ids(names)[codes]


def number_raters(raters: NDArray[Any]) -> tuple[NDArray[Any], Positions]:
    """Give the raters in sorted order, and the position there of each pair's."""
    names, codes = renumber(*read_distinct(raters, "raters"))
    if None in names:
        nameless = np.flatnonzero(codes == names.index(None))
        raise ValueError(
            f"{len(nameless)} pair(s) have no rater, the first at position "
            f"{nameless[0]}. Drop them, or give them a name such as 'unknown'. If a "
            "name such as NA was taken for a blank, pass keep_default_na=False to "
            "pandas.read_csv."
        )
    keys = [(0, n) if isinstance(n, int | float) else (1, str(n)) for n in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return _as_ids(names)[order], np.argsort(order)[codes]


def renumber(cells: list[Any], codes: Positions) -> tuple[list[Any], Positions]:
    """List each cell in use once, in order of first use, and make `codes` match."""
    first_row = np.full(len(cells), len(codes))
    np.minimum.at(first_row, codes, np.arange(len(codes)))
    used = np.argsort(first_row)[: np.count_nonzero(first_row < len(codes))]
    names: dict[Any, int] = {}
    new = np.zeros(len(cells), dtype=np.intp)
    new[used] = [names.setdefault(cells[code], len(names)) for code in used.tolist()]
    return list(names), new[codes]


def refuse_lookalikes(names: list[Any]) -> None:
    """Raise if two names differ only as one person's might, typed twice."""
    spellings: dict[Any, Any] = {}
    for name in names:
        other = spellings.setdefault(normal_form(name), name)
        if other != name:
            raise ValueError(
                f"Raters {other!r} and {name!r} may be one person. Spell them alike "
                "if so, and otherwise give them names that differ by more."
            )


def _as_ids(names: list[Any]) -> NDArray[Any]:
    is_small_integer = (type(name) is int and abs(name) < 2**63 for name in names)
    return np.fromiter(names, np.int64 if all(is_small_integer) else object)
