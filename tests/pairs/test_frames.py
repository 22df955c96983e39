"""A column reads the same whichever library and type hold it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skweak_pairs._tables.frames import (
    column_as_floats,
    column_values,
    frame_columns,
    written_numbers,
)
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


@pytest.mark.parametrize(
    "text",
    [
        *(
            "4.87%",
            "$12.50",
            "-$3",
            "12,50 €",
            "EUR 1.200,50",
            "R$ 5",
            "Rs. 500",
            "(5)",
        ),
        *("1,200", "3,5", "1 200", "1\u202f200", "1'200", "\u22124", "5-", "<5", ".5"),
        *("12 kg", "12kg", "5 km/h", "30 m²", "20 °C", "900 sq ft", "1.2k", "1,5E+03"),
    ],
)
def test_a_written_number_is_recognised(text):
    assert written_numbers([text]) == [text]


@pytest.mark.parametrize(
    "text",
    ["Town 1", "s12", "E11.9", "#12", "11th", "5th-6th", "10-20", "2024-01-03", "n/a"],
)
def test_a_name_with_digits_is_no_number(text):
    assert written_numbers([text]) == []


def test_codes_with_many_endings_are_mostly_no_numbers():
    seats = [f"{row}{seat}" for row in range(1, 31) for seat in "ABCDEF"]
    assert len(written_numbers(seats)) <= len(seats) / 2


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_written_numbers_are_named_with_the_fix(frame):
    items = frame({"price": ["$1,200", "n/a", "$35", None]})
    with pytest.raises(ValueError, match=r"'price'.*plain numbers.*'n/a' as missing"):
        numeric_items(items, allow_nan=False)
