"""The cells of a spreadsheet's column: ids, raters' names and answers."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
# Spreadsheets and forms swap these in as people type.
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


def read_cells(column: Any, name: str) -> list[Any]:
    """List a column's values in row order, texts stripped and blanks as None."""
    cells = list_cells(column, name)
    types = set(map(type, cells))
    if types == {int}:
        return cells
    if types == {str} and _is_composed("".join(cells)):
        return [text or None for text in map(str.strip, cells)]
    return [_clean(cell) for cell in cells]


def list_cells(column: Any, name: str) -> list[Any]:
    """List a column's values in row order, as they are."""
    if hasattr(column, "to_list"):
        return column.to_list()
    masked = np.ma.isMaskedArray(column)
    cells = column if masked else np.asarray(column, dtype=object)
    if cells.ndim != 1 and cells.shape[1:] != (1,):
        raise ValueError(
            f"{name} must be one column, of shape (n,); got shape {cells.shape}. Give "
            "each judgement a row of its own, as DataFrame.melt does."
        )
    return cells.ravel().tolist()


def _is_composed(text: str) -> bool:
    """Whether `_clean` would do no more than strip any part of `text`."""
    return unicodedata.is_normalized("NFC", text) and "\N{NO-BREAK SPACE}" not in text


def _clean(cell: Any) -> Any:
    if isinstance(cell, np.number | np.str_ | np.bool_):
        cell = cell.item()
    if isinstance(cell, str):
        # These forms look the same, and differ only by the program that saved them.
        text = unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")
        return text.strip() or None
    # NaN and NaT differ from themselves; pandas' NA compares as itself.
    differs = cell != cell
    return cell if isinstance(differs, bool | np.bool_) and not differs else None


def fold(text: str) -> str:
    """Remove differences of letter case, spacing and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def normal_form(cell: Any) -> Any:
    """Give a key shared by cells that a person would read as one: 7, "7", "007"."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Decimal) else cell
    text = fold(cell)
    if not _NUMBER.fullmatch(text):
        return text
    # Long ids would collide as floats.
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def is_rounded(cell: Any) -> bool:
    """Whether a cell is a float so long that neighbouring integers are the same."""
    return isinstance(cell, float) and abs(cell) >= 2**53


def quote(cells: Iterable[Any], limit: int = 5) -> str:
    """List the first few distinct cells for a message."""
    distinct = list(dict.fromkeys(cells))
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(repr(cell) for cell in distinct[:limit]) + more
