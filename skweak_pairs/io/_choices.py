"""Finding which of a row's items an answer names."""

import re
from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._tables import fold, locate, read_column
from .._utils import Mask, Positions
from ._table import Table

BLANK, TIE, _UNKNOWN = -1, -2, -3
_SIDES = [("left", "right"), ("a", "b"), ("first", "second"), ("model_a", "model_b")]
_TIES = ["tie", "draw", "equal", "tie (bothbad)"]
# If items have such words as names, and all the answers are items, it takes this many
# clashes to show that none means a side.
_NO_ACCIDENT = 3


def usual_words(first: Hashable, second: Hashable) -> dict[str, int]:
    """Give each word its seat. A column named "right text" is right, even if first."""
    words = dict.fromkeys(_TIES, TIE)
    ours, theirs = (re.findall("[a-z]+", fold(str(name))) for name in (first, second))
    are_swapped = any(b in ours and a in theirs for a, b in _SIDES)
    for a, b in _SIDES:
        words |= {a: int(are_swapped), b: 1 - are_swapped}
    return words


def read_choice(
    table: Table, name: Hashable, words: dict[str, int], fix: str = ""
) -> Positions:
    """Give the seat that each answer names: by its item, its column or a word."""
    column, columns = table[name], table.names[: len(table.is_shown)]
    words = words | {fold(str(other)): seat for seat, other in enumerate(columns)}
    said, matches = _readings(table, column, words)
    is_item, n_matches = matches.any(axis=0), matches.sum(axis=0, dtype=np.int16)
    by_item = sum(np.int16(seat) * match for seat, match in enumerate(matches))
    is_word = said != _UNKNOWN
    table.refuse(
        (n_matches > 1) & ~is_word,
        "an answer that is the item on both sides",
        "They cannot say which side won, so drop them.",
        column,
    )
    table.refuse(
        ~(is_item | is_word),
        f"an answer in {name!r} that is none of the row's items",
        f"Correct or drop them.{fix} If it means no answer, blank it, as "
        f"na_values={{{column.name!r}: [...]}} does for a file.",
        column,
    )
    clashes = (n_matches == 1) & is_word & (said != by_item)
    are_items = not is_word.all() and (is_item | (said < 0)).all()
    if are_items and clashes.sum() >= _NO_ACCIDENT:
        clashes &= said == TIE
    table.refuse(
        clashes,
        "an answer that could mean an item, or else a side or a tie",
        "Rename that item. If the answers name sides, list them from the first to the "
        "second, as in scale=['a', 'tie', 'b'].",
        column,
    )
    return np.where(n_matches == 1, by_item, said)


def _readings(table: Table, column: Any, words: dict[str, int]) -> tuple[Any, Mask]:
    """Give the seat of each answer as a word, and the items that it matches."""
    shown, rows = table.shown, slice(None)  # type: Any, Any
    said = np.full(len(column), _UNKNOWN, np.int16)
    matches = np.zeros(shown.codes.shape, bool)
    # Where there are many items, answers that are items are best compared in bulk.
    sides = [table[name] for name in table.names[: len(matches)]]
    if all(side.dtype == column.dtype for side in sides):
        own, *sides = (nw.from_native(c, series_only=True) for c in (column, *sides))
        spelt = {form(word) for word in words for form in (str, str.upper, str.title)}
        are_items = any((own[:99] == side[:99]).any() for side in sides)
        if are_items and spelt.isdisjoint(shown.cells):
            equal = [(own == side).fill_null(False).to_numpy() for side in sides]
            matches = equal & table.is_shown
            column = own.filter(rows := ~matches.any(axis=0)).to_native()
    cells, codes = read_column(column, "answer")
    known = [BLANK if c is None else words.get(fold(str(c)), _UNKNOWN) for c in cells]
    said[rows] = (seats := np.array(known, np.int16))[codes]
    if _UNKNOWN in seats or not (set(cells) - {None}).isdisjoint(shown.cells):
        places = {cell: n for n, cell in enumerate(shown.cells) if cell is not None}
        named = locate(cells, places, loosely=seats == _UNKNOWN)
        matches[:, rows] = shown.codes[:, rows] == np.where(named < 0, -2, named)[codes]
    return said, matches
