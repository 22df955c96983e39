"""Pairs go out as a table, and come back as they left."""

import io
import sys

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


def test_a_table_names_its_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"skweak_pairs\[sheets\]"):
        Pairs(TEXTS, INDEX).to_frame()
