"""Pairs go out as a table, and come back as they left."""

import io
import sys
import uuid
from datetime import date
from decimal import Decimal
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from spreadsheet import resave_csv

from skweak_pairs import Pairs

INDEX = [[2, 0], [1, 3], [3, 2]]
MARKS = [False, True, True]
TEXTS = ["=1+1", "- a list", "@home, 'quoted'\nand more", "plain"]
SIDES = {"first": "first", "second": "second"}
IDS = {
    "zeros": ["007", "008", "010", "1e3"],
    "twins": ["007", "7", "07", "7.0"],
    "formulas": ["=a", "'=a", "+44", "-x"],
    "long texts": [f"0123456789012345678{digit}" for digit in range(4)],
    "long numbers": [2**60 + step for step in range(4)],
    "numbers": [40, 30, 0, -10],
    "mixed": ["007", "x", "José", "true"],
}


def read(items, table, **params):
    return Pairs.from_frame(items, table, **SIDES, **params)


def test_the_table_has_ids_marks_raters_and_both_items_but_no_labels():
    items = pd.DataFrame({"size": [-1, 2, 3, 4], "tag": list("wxyz")}, IDS["zeros"])
    pairs = Pairs(items, INDEX, raters=[5, 6, 5], labels=[1] * 4, suggested=MARKS)
    assert pairs.to_frame().to_dict("list") == {
        "first": ["010", "008", "1e3"],
        "second": ["007", "1e3", "010"],
        "suggested": MARKS,
        "rater": [5, 6, 5],
        "first_size": [3, 2, 4],
        "first_tag": ["y", "x", "z"],
        "second_size": [-1, 4, 3],
        "second_tag": ["w", "z", "y"],
    }


@pytest.mark.parametrize("dtype", [None, str])
@pytest.mark.parametrize("resave", [str, resave_csv])
@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_ids_come_back_as_they_left(ids, library, resave, dtype):
    items = library.DataFrame({"id": ids, "text": TEXTS})
    asked = library.DataFrame([{"a": ids[a], "b": ids[b]} for a, b in INDEX])
    pairs = Pairs.from_frame(items, asked, first="a", second="b", id="id")
    saved = resave(pairs[::-1].to_frame().to_csv(index=False))
    back = read(items, pd.read_csv(io.StringIO(saved), dtype=dtype), id="id")
    assert back.index.tolist() == INDEX[::-1]
    assert "#NAME?" not in saved


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_no_text_is_a_formula_in_a_workbook(tmp_path, dtype):
    openpyxl = pytest.importorskip("openpyxl")
    items = pd.DataFrame({"text": TEXTS}, IDS["formulas"], dtype=dtype)
    pairs = Pairs(items, INDEX, raters=["=me", "'=me", "you"], suggested=MARKS)
    pairs.to_frame().to_excel(tmp_path / "sheet.xlsx", index=False)
    cells = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active.iter_rows()
    assert {cell.data_type for row in cells for cell in row} == {"s", "b"}
    back = read(items, pd.read_excel(tmp_path / "sheet.xlsx"), rater="rater")
    assert back.index.tolist() == INDEX
    assert back.suggested.tolist() == MARKS
    assert back.raters.tolist() == ["=me", "'=me", "you"]
    assert items["text"].tolist() == TEXTS


@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_without_escaping_everything_is_written_as_it_is(ids):
    items = pd.Series(TEXTS, ids, name="text")
    table = Pairs(items, INDEX).to_frame(escape=False)
    assert table["first"].tolist() == [ids[2], ids[1], ids[3]]
    assert table["second_text"].tolist() == [TEXTS[0], TEXTS[3], TEXTS[2]]
    assert read(items, table).index.tolist() == INDEX


@pytest.mark.parametrize(
    ("items", "columns"),
    [
        (TEXTS, ["item"]),
        (np.eye(4, 2), [0, 1]),
        (pl.DataFrame({"text": TEXTS}), ["text"]),
        (sparse.eye_array(4, format="csr"), []),
        (np.zeros((4, 2, 2)), []),
    ],
)
def test_items_without_ids_go_by_position(items, columns):
    table = Pairs(items, INDEX, suggested=MARKS).to_frame()
    assert list(table)[3:] == [f"{side}_{name}" for side in SIDES for name in columns]
    assert_array_equal(table[["first", "second"]], INDEX)
    back = read(items, table.astype(str))
    assert back.items is items
    assert (back.index.tolist(), back.suggested.tolist()) == (INDEX, MARKS)
    assert_array_equal(back.to_frame()[["first", "second"]], INDEX)


def test_ids_that_left_as_an_item_column_are_not_taken_for_row_numbers():
    items = pd.DataFrame({"id": [3, 2, 1, 0], "text": TEXTS})
    assert read(items, Pairs(items, INDEX).to_frame(), id="id").index.tolist() == INDEX


def test_ids_that_could_not_be_joined_back_are_refused_before_they_leave():
    with pytest.raises(ValueError, match="several items: 'a'"):
        Pairs(pd.Series(TEXTS, list("abac")), INDEX).to_frame()


@pytest.mark.parametrize("typed", [9, 7])
def test_an_id_that_fits_no_item_or_several_is_refused(typed):
    items = pd.Series(TEXTS, ["007", "07", "x", "y"])
    table = Pairs(items, INDEX).to_frame().assign(first=["x", typed, "y"])
    with pytest.raises(ValueError, match="Unknown ids"):
        read(items, table)


def test_long_ids_that_came_back_as_floats_are_refused():
    items = pd.Series(TEXTS, IDS["long numbers"])
    table = Pairs(items, INDEX).to_frame(escape=False).astype({"first": float})
    with pytest.raises(ValueError, match="lost digits"):
        read(items, table)


def test_a_table_names_its_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"skweak_pairs\[sheets\]"):
        Pairs(TEXTS, INDEX).to_frame()


def through(kind, table):
    if kind == "csv":
        saved = resave_csv(table.to_csv(index=False))
        return pd.read_csv(io.StringIO(saved), keep_default_na=False)
    pytest.importorskip("openpyxl")
    table.to_excel(file := io.BytesIO(), index=False)
    return pd.read_excel(file, dtype=object, keep_default_na=False)


ODD_IDS = {
    "uuids": [uuid.UUID(int=7**n) for n in range(40, 44)],
    "days": [date(2021, 5, day) for day in range(1, 5)],
    "times": pd.date_range("2021-05-01", periods=4, freq="12h"),
    "zoned": pd.date_range("2021-05-01", periods=4, tz="Asia/Tokyo"),
    "months": pd.period_range("2021-05", periods=4, freq="M"),
    "like dates": ["1-2", "MAR1", "2021-05-01", "3-4"],
    "two levels": pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    "decimals": [Decimal(n) / 4 for n in range(4)],
    "paths": [PurePosixPath(f"=photos/{n}.png") for n in range(4)],
    "controls": ["a\vb", "a\fb", "a\rb", "a\x00b"],
    "errors": ["#N/A", "#REF!", "#DIV/0!", "#1"],
}


@pytest.mark.parametrize("kind", ["csv", "excel"])
@pytest.mark.parametrize("ids", ODD_IDS.values(), ids=ODD_IDS)
def test_ids_of_any_type_come_back(ids, kind):
    items = pd.Series(TEXTS, ids, name="text")
    table = through(kind, Pairs(items, INDEX).to_frame())
    assert read(items, table).index.tolist() == INDEX


@pytest.mark.parametrize("kind", ["csv", "excel"])
def test_control_characters_and_error_words_go_out_as_text(kind):
    texts = ["a\vb\r\nc", "bell\x07\ud800", "#N/A", "\r=1"]
    items = pd.DataFrame({"te\fxt": texts}, dtype=object)
    pairs = Pairs(items, [[0, 1], [2, 3]], raters=["x\x01", "y"])
    table = through(kind, pairs.to_frame())
    assert table.iloc[:, -2:].to_numpy().tolist() == [
        ["a\nb\nc", "bell\ufffd\ufffd"],
        ["'#N/A", "'\n=1"],
    ]


def arrow(name):
    return lambda: pd.Series(
        TEXTS, dtype=pd.ArrowDtype(getattr(pytest.importorskip("pyarrow"), name)())
    )


@pytest.mark.parametrize(
    "column",
    [
        arrow("string"),
        arrow("large_string"),
        lambda: pd.Series(map(PurePosixPath, TEXTS)),
        lambda: pd.Series(TEXTS, dtype=pd.SparseDtype(object)),
        lambda: pl.Series(TEXTS, dtype=pl.Categorical),
        lambda: np.array(TEXTS),
    ],
)
def test_no_type_of_column_lets_a_formula_through(column):
    table = Pairs(column(), [[0, 1]]).to_frame()
    assert table.iloc[0, -2:].tolist() == ["'=1+1", "'- a list"]


def test_times_with_a_zone_fit_in_a_workbook():
    items = pd.DataFrame({"sent": ODD_IDS["zoned"]})
    table = through("excel", Pairs(items, INDEX).to_frame())
    assert table["first_sent"][0].startswith("2021-05-03")


@pytest.mark.parametrize("kind", ["csv", "excel"])
@pytest.mark.parametrize(
    "store",
    [
        lambda rows: [TEXTS[row] for row in rows],
        lambda rows: pd.DataFrame({"text": np.take(TEXTS, rows), "n": 1}),
        lambda rows: np.random.default_rng(0).normal(size=(4, 20))[rows],
    ],
)
def test_items_without_ids_must_keep_their_order(store, kind):
    table = through(kind, Pairs(store([0, 1, 2, 3]), INDEX).to_frame())
    table.iloc[0, -1] = table.iloc[0, -1] * 2  # a rater's slip
    assert read(store([0, 1, 2, 3]), table).index.tolist() == INDEX
    with pytest.raises(ValueError, match="in the order that they had"):
        read(store([0, 1, 3, 2]), table)


@pytest.mark.parametrize("retype", [str.upper, " {} ".format])
def test_a_retyped_header_changes_nothing(retype):
    items = pd.Series(TEXTS, IDS["zeros"], name="text")
    table = Pairs(items, INDEX, raters=list("aba"), suggested=MARKS).to_frame()
    back = read(items, through("csv", table.rename(columns=retype)), rater="rater")
    assert (back.index.tolist(), back.suggested.tolist()) == (INDEX, MARKS)
    assert back.raters.tolist() == list("aba")
