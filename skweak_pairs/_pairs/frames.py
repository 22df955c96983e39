"""Reading the columns of a pandas or polars frame."""

from typing import Any

import numpy as np

from .._utils import Floats


def frame_columns(frame: Any) -> list[Any]:
    """List the columns by position, as pandas allows one name for several."""
    if hasattr(frame, "iloc"):
        return [column for _, column in frame.items()]
    return frame.get_columns()


def is_numeric(dtype: Any) -> bool:
    """Whether a column's type is a kind of number or a boolean."""
    if hasattr(dtype, "kind"):
        return dtype.kind in "biuf"
    return dtype.is_integer() or dtype.is_float() or dtype.to_python() is bool


def column_values(column: Any) -> list[Any]:
    """List a column's values, with None for every kind of gap."""
    if hasattr(column, "isna"):
        return column.astype(object).where(column.notna(), None).tolist()
    return column.to_list()


def column_as_floats(column: Any, advice: str) -> Floats:
    """Give a column with NaN for its gaps, or name it in an error."""
    if is_numeric(column.dtype):
        if hasattr(column, "isna"):
            return column.to_numpy(np.float64, na_value=np.nan)
        return column.cast(float).to_numpy()
    try:
        return np.array(column_values(column), dtype=np.float64).reshape(len(column))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {column.name!r} does not hold numbers ({error}). {advice}"
        ) from error
