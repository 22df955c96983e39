"""Writing cells so that a spreadsheet neither runs nor changes them."""

import re
from collections import Counter
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .cells import normal_form

# What a spreadsheet reads as a formula or an error. Apostrophes keep it reversible.
_FORMULA = re.compile(r"'*(\s*[-=+@]|#(N/A|[A-Z/0]+[!?])$)")
# What it reads as a date, a time, a percentage or a price.
_MONTH = r"(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+|[ap]m)"
_CONVERTED = re.compile(rf"(?=.*\d)(?:[\d\W]|{_MONTH})+")
# A workbook cannot hold these, and a lone carriage return ends a row of a CSV file.
_BREAKS = re.compile(r"\r\n?|[\v\f]")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# From this many digits on, a spreadsheet saves a number rounded, as 1.23457E+11.
_TOO_LONG = 10**11


def plain_id(id: Any) -> Any:
    """Give an id as a number or a text, the only types that every file keeps."""
    if id is None or type(id) in (int, float, str):
        return id
    return str(id).removesuffix(" 00:00:00")


def protected_ids(ids: list[Any]) -> list[Any]:
    """Escape formulas, and the ids that a spreadsheet would change beyond recovery."""
    plain = list(map(plain_id, ids))
    keys, taken = [normal_form(id) for id in plain], set(plain)
    counts = Counter(keys)

    def protect(id: Any, key: Any) -> Any:
        if isinstance(key, int | float):
            is_fragile = counts[key] > 1 or abs(key) >= _TOO_LONG
        else:
            is_fragile = id is not None and bool(_CONVERTED.fullmatch(key))
        if isinstance(id, str):
            is_formula = bool(_FORMULA.match(id)) and id[0] != "'"
            is_fragile |= is_formula or id != writable(id)
        if is_fragile:
            id = f"'{writable(str(id))}"
            while id in taken:
                id = f"'{id}"
            taken.add(id)
        return id

    return list(map(protect, plain, keys))


def escaped(column: Any) -> Any:
    """Give a column that a spreadsheet shows as it is, whatever its type."""
    is_plain_time = column.dtype.kind in "mM" and isinstance(column.dtype, np.dtype)
    if column.dtype.kind in "biuf" or is_plain_time:
        return column
    return column.astype(object).map(as_text, na_action="ignore")


def writable(text: str) -> str:
    """Replace the control characters that a file would fail on."""
    return _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", _BREAKS.sub("\n", text))


def as_text(cell: Any) -> Any:
    """Give a cell as a number, or as a text that is no formula."""
    if cell is None or isinstance(cell, Real | Decimal):
        return cell
    text = writable(str(cell))
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(cell: Any) -> Any:
    """Take off the apostrophe that `as_text` put on."""
    is_escaped = isinstance(cell, str) and cell[0] == "'" and _FORMULA.match(cell)
    return cell[1:] if is_escaped else cell
