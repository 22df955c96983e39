"""Reading the columns of a pandas or polars frame."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._utils import Floats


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
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_gap else value for value, is_gap in cells]


def column_as_floats(column: nw.Series, advice: str) -> Floats:
    """Give a column with NaN for its gaps, or name it in an error."""
    if column.dtype.is_float():
        return column.to_numpy()
    if is_numeric(column.dtype):
        return column.cast(nw.Float64).to_numpy()
    try:
        return np.array(column_values(column), dtype=np.float64).reshape(len(column))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {column.name!r} does not hold numbers ({error}). {advice}"
        ) from error


def numeric_frame(frame: Any, advice: str) -> Any:
    """Name a column that holds no numbers. polars would pass dates off as numbers."""
    dtypes = nw.Schema.from_native(dict(enumerate(frame.dtypes))).dtypes()
    # narwhals does not know pandas' sparse columns, which scikit-learn keeps sparse.
    is_sparse = hasattr(getattr(frame, "sparse", None), "to_coo")
    if is_sparse or all(map(is_numeric, dtypes)):
        return frame
    matrix = np.empty(frame.shape)
    for position, column in enumerate(frame_columns(frame)):
        matrix[:, position] = column_as_floats(column, advice)
    return matrix
