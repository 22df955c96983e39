"""A column reads the same whichever library and type hold it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skweak_pairs._pairs import column_as_floats, column_values, frame_columns
from skweak_pairs.backbones._base import numeric_items

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")

NUMBERS, FLAGS = [1, None, 0], [True, None, False]


@pytest.mark.parametrize(
    "frame",
    [
        *(
            pd.DataFrame({"v": NUMBERS}).astype(dtype)
            for dtype in ("float16", "Int8", "Float32", "Sparse[float]", "category")
        ),
        *(pd.DataFrame({"v": FLAGS}, dtype=dtype) for dtype in ("boolean", object)),
        *(
            pl.DataFrame({"v": NUMBERS}).cast(dtype)
            for dtype in (pl.UInt8, pl.Float32, pl.Boolean, pl.Decimal(3, 1))
        ),
    ],
    ids=lambda frame: str(next(iter(frame.dtypes))),
)
def test_numbers_and_gaps(frame):
    (column,) = frame_columns(frame)
    assert column_values(column) == NUMBERS
    assert_array_equal(column_as_floats(column, ""), [1, np.nan, 0])


def test_columns_that_share_a_name_are_each_read():
    frame = pd.DataFrame([[1, "x"]], columns=["a", "a"])
    assert [column_values(column) for column in frame_columns(frame)] == [[1], ["x"]]


def test_a_frame_of_sparse_columns_stays_sparse():
    frame = pd.DataFrame(np.eye(3)).astype(pd.SparseDtype(float, 0))
    assert sparse.issparse(numeric_items(frame, allow_nan=False))


def test_a_column_of_a_type_that_only_pandas_has_is_named():
    frame = pd.DataFrame(
        {"sparse": [1], "month": pd.period_range("2020-01", periods=1)}
    )
    with pytest.raises(ValueError, match="Column 'month' does not hold numbers"):
        numeric_items(frame, allow_nan=False)
