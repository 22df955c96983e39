"""Reading a column of cells, such as ids or answers, from any library."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import repeat
from operator import is_
from typing import Any, NamedTuple

import narwhals.dependencies as nwd
import numpy as np
from numpy.typing import NDArray

from .._utils import Mask, Positions, factorise, is_frame

IF_NA = "If NA was taken for a blank, pass keep_default_na=False to pandas.read_csv."
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
# Spreadsheets and forms swap these in as people type.
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


class Column(NamedTuple):
    """A short list of cells, as `read_cells` gives them, and each row's place in it.

    A cell may recur, or be in no row.
    """

    cells: list[Any]
    codes: Positions

    def map(self, read: Callable[[Any], Any], dtype: Any = object) -> NDArray[Any]:
        """Apply a function to each cell once, giving a value for each row."""
        return np.fromiter(map(read, self.cells), dtype, len(self.cells))[self.codes]

    def at(self, rows: Any) -> list[Any]:
        """List the cells of some rows."""
        return [self.cells[code] for code in self.codes[rows].tolist()]

    def blank(self) -> Mask:
        """Tell which rows hold nothing."""
        return np.fromiter(map(is_, self.cells, repeat(None)), bool)[self.codes]

    def distinct(self, rows: Any = slice(None)) -> "Column":
        """Keep some rows, and list each of their cells once, in order of first use."""
        cells, codes = self.cells, self.codes[rows]
        first_row = np.full(len(cells), len(codes))
        np.minimum.at(first_row, codes, np.arange(len(codes)))
        used = np.argsort(first_row)[: np.count_nonzero(first_row < len(codes))]
        new = np.zeros(len(cells), dtype=np.intp)
        cells, new[used] = factorise([cells[code] for code in used.tolist()])
        return Column(cells, new[codes])


def read_column(column: Any, name: str) -> Column:
    """Factorise a column, so that Python visits only its distinct cells."""
    numbers = numbers_in(column := _one_column(column))
    if are_integers(numbers) and (span := _span(numbers)) < len(numbers):
        codes = np.subtract(numbers, numbers.min(), dtype=np.intp)
        distinct: Any = np.arange(span + 1) + numbers.min()
    elif _is_pandas(column):
        codes, distinct = column.factorize()
    elif nwd.is_polars_series(column) and (numbers is not None or _is_text(column)):
        distinct = column.drop_nulls().unique(maintain_order=True)
        table = distinct.to_frame("key").with_row_index("code")
        found = column.to_frame("key").join(table, "key", "left", maintain_order="left")
        codes = found["code"].cast(int).fill_null(-1).to_numpy()
    else:
        cells = list_cells(column, name)
        try:
            cells, codes = factorise(cells)
        except TypeError:  # A cell cannot be hashed, such as NumPy's `masked`.
            codes = np.arange(len(cells))
        distinct = np.fromiter(cells, object)
    # Both libraries give a gap the code -1.
    return Column([*read_cells(distinct, name), None], codes)


def read_cells(column: Any, name: str) -> list[Any]:
    """List a column's values in row order, texts stripped and blanks as None."""
    cells = list_cells(column, name)
    types = set(map(type, cells))
    if types == {int}:
        return cells
    if types == {str} and _composed(joined := "".join(cells)) == joined:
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


def numbers_in(column: Any) -> Any:
    """Give a column whose type is numeric as an array with NaN for gaps, or None."""
    column = _one_column(column)
    if nwd.is_polars_series(column):
        numeric = column.dtype.is_integer() or column.dtype.is_float()
        # NumPy has no integers of 128 bits.
        return column.to_numpy() if numeric and "128" not in str(column.dtype) else None
    if _is_pandas(column):
        if getattr(column.dtype, "categories", column).dtype.kind not in "iuf":
            return None
        column = np.asarray(column)
    is_plain = type(column) is np.ndarray and column.ndim == 1
    return column if is_plain and column.dtype.kind in "iuf" else None


def are_integers(numbers: NDArray[Any] | None) -> bool:
    """Whether there are some numbers, of a type that can index an array."""
    return numbers is not None and len(numbers) > 0 and np.can_cast(numbers, np.intp)


def _span(integers: NDArray[Any]) -> int:
    return int(integers.max()) - int(integers.min())


def _is_pandas(column: Any) -> bool:
    return nwd.is_pandas_series(column) or nwd.is_pandas_index(column)


def _is_text(column: Any) -> bool:
    pl = nwd.get_polars()
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _one_column(column: Any) -> Any:
    if is_frame(column) and column.shape[1] == 1:
        return column[column.columns[0]]
    if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
        return column[:, 0]
    return column


def _composed(text: str) -> str:
    """Unify forms that look the same, and differ by the program that saved them."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _clean(cell: Any) -> Any:
    if isinstance(cell, np.number | np.str_ | np.bool_):
        cell = cell.item()
    if isinstance(cell, str):
        return _composed(cell).strip() or None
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


def refuse_rows(wrong: Any, problem: str, fix: str, cells: Any = None) -> None:
    """Raise if any rows are `wrong`. Count them, and quote their `cells` if given."""
    if wrong.any():
        found = "" if cells is None else f": {quote(cells.at(wrong))}"
        raise ValueError(
            f"{wrong.sum()} {problem}{found}, the first at position {wrong.argmax()}. "
            + fix
        )
