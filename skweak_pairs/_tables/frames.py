"""Reading the columns of a pandas or polars frame."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._utils import Floats
from .cells import normal_form, quote

# A number as people write it, in `normal_form`. Only money has letters in front: after
# any other word, as in "Town 1", a number is a name.
_QUANTITY = re.compile(
    r"""
    (?: [^\w\#] | [a-z]{1,2}\$ | usd|eur|gbp|jpy|cny|inr|chf|cad|aud|sek|nok|dkk|pln|brl
      | kr(?=[ .]) | rs(?=[ .]) )*
    \d+ (?:[.,' ]\d+)* (?:e[+-]?\d+)?
    (?! st\b | nd\b | rd\b | th\b )
    \W* (?P<unit> (?:[^\W\d]+ [23]? (?:\W+ [^\W\d]+ [23]?)?)? ) \W*
    """,
    re.VERBOSE,
)
# A quantity may mix a few units, but codes such as "12A" have many endings.
_UNITS = 3


def frame_columns(frame: Any) -> Iterator[nw.Series]:
    """Give the columns in order."""
    if len(set(frame.columns)) == frame.shape[1]:
        return nw.from_native(frame, eager_only=True).iter_columns()
    # pandas allows one name for several columns, and narwhals does not.
    return (nw.from_native(column, series_only=True) for _, column in frame.items())


def is_numeric(dtype: Any) -> bool:
    """Whether a narwhals type is a kind of number or a boolean."""
    return dtype.is_numeric() or dtype == nw.Boolean


def column_values(column: nw.Series) -> list[Any]:
    """List a column's values, with None for every kind of gap."""
    values = column.to_list()
    for row in np.flatnonzero(column.is_null().to_numpy()):
        values[row] = None
    return values


def written_numbers(values: Iterable[Any]) -> list[Any]:
    """Pick the values that a person would read as a quantity, such as "$1,200"."""
    matches = ((v, _QUANTITY.fullmatch(str(normal_form(v)))) for v in values)
    units = {value: match["unit"] for value, match in matches if match}
    usual = dict(Counter(units.values()).most_common(_UNITS))
    return [value for value, unit in units.items() if unit in usual]


def how_to_convert(numbers: list[Any], others: list[Any]) -> str:
    """Advise on a column of written numbers. To parse "1,200" would be a guess."""
    gaps = f", with {quote(others, 3)} as missing values" if others else ""
    marked = (n for n in numbers if not re.fullmatch(r"-?[0-9]*\.?[0-9]+", str(n)))
    return (
        f"Convert text such as {next(marked, numbers[0])!r} to plain numbers (no units "
        f"or thousands separators, and a point for decimals){gaps}."
    )


def column_as_floats(column: nw.Series, advice: str) -> Floats:
    """Give a column with NaN for its gaps, or name it in an error."""
    if column.dtype.is_float():
        return column.to_numpy()
    if is_numeric(column.dtype):
        return column.cast(nw.Float64).to_numpy()
    values = column_values(column)
    try:
        return np.array(values, dtype=np.float64).reshape(len(column))
    except (TypeError, ValueError) as error:
        texts = dict.fromkeys(value for value in values if isinstance(value, str))
        numbers = written_numbers(texts)
        if 2 * len(numbers) > len(texts):
            others = sorted(texts.keys() - numbers)
            advice = f"{how_to_convert(numbers, others)} If it is no quantity: {advice}"
        raise ValueError(
            f"Column {column.name!r} does not hold numbers ({error}). {advice}"
        ) from error


def numeric_frame(frame: Any, advise: Callable[[Any], str]) -> Any:
    """Name a column that holds no numbers. polars would pass dates off as numbers."""
    distinct = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in distinct):
        return frame.to_numpy()
    dtypes = nw.Schema.from_native(dict(enumerate(distinct))).dtypes()
    # narwhals does not know pandas' sparse columns, which scikit-learn keeps sparse.
    is_sparse = hasattr(getattr(frame, "sparse", None), "to_coo")
    if is_sparse or all(map(is_numeric, dtypes)):
        return frame
    matrix = np.empty(frame.shape)
    for position, column in enumerate(frame_columns(frame)):
        matrix[:, position] = column_as_floats(column, advise(column[:1].to_list()))
    return matrix
