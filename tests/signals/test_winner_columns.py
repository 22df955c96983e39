"""From a column that names the winner, by id or by side, to y."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skweak_pairs.signals import encode_winners

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

pytestmark = pytest.mark.filterwarnings("error")

LONG = 2**53
READERS = {
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "pandas as text": lambda text: pd.read_csv(io.StringIO(text), dtype=str),
    "ids as text": lambda text: pd.read_csv(io.StringIO(text), dtype={0: str, 1: str}),
    "no blanks": lambda text: pd.read_csv(io.StringIO(text), keep_default_na=False),
    "categories": lambda text: pd.read_csv(io.StringIO(text), dtype="category"),
    "nullable": lambda text: pd.read_csv(
        io.StringIO(text), dtype_backend="numpy_nullable"
    ),
    "polars": lambda text: pl.read_csv(text.encode()),
    "polars as text": lambda text: pl.read_csv(text.encode(), infer_schema=False),
    "lists": lambda text: READERS["pandas"](text).to_dict("list"),
    "arrays": lambda text: {
        k: v.to_numpy() for k, v in READERS["pandas"](text).items()
    },
    "frames": lambda text: {
        k: v.to_frame() for k, v in READERS["pandas"](text).items()
    },
}


def table(rows, reader="pandas"):
    return READERS[reader]("\n".join(["a,b,won", *rows.split(";")]))


def by_id(answers, **options):
    return encode_winners(
        answers["won"], first=answers["a"], second=answers["b"], **options
    )


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("x,y,y;y,z,y;z,x,Both  Bad;x,z,;x,y,tie", [1, -1, 0, np.nan, 0]),
        ("7,8,8;8,9,8", [1, -1]),
        ("7,8,8;8,9,8;9,7,tie", [1, -1, 0]),
        ("7,8,8;8,9,8;9,7,", [1, -1, np.nan]),
        ("007,010,010;007,010,007;010,007,tie", [1, -1, 0]),
        ("007,010,010;007,x1,007", [1, -1]),
        ("x,X,X;x,X,x", [1, -1]),
        ("x , y,y ;caf\u00e9,y,cafe\u0301", [1, -1]),
        ("1,2,1;2,1,1", [-1, 1]),
        ("left,right,left;right,left,left", [-1, 1]),
        ("tie,hat,hat;hat,cap,tie", [1, 0]),
        ("x,x,tie;x,x,", [0, np.nan]),
        ("7,8,8;,,", [1, np.nan]),
        ("7,8,7;,8,8", [-1, 1]),
        (f"{LONG},{LONG + 1},{LONG + 1};1,2,tie", [1, 0]),
        (f"-{LONG},-{LONG + 1},-{LONG + 1};1,2,tie", [1, 0]),
    ],
)
def test_ids_give_the_side_that_won(rows, expected, reader):
    y = by_id(table(rows, reader), tie=["tie", "both bad"])
    assert_array_equal(y, np.array(expected, float), strict=True)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("rows", "first", "second", "tie"),
    [
        ("x,y, RIGHT;y,z,left;z,x,Draw;x,z,", "Left", "right", {"tie", "draw"}),
        ("2,1,2;2,1,1;1,2,0;1,2,", 1, 2, 0),
        ("2,1,2;2,1,1;1,2,tie;1,2,", "1", "2", "tie"),
        ("x,y,0;y,z,1;z,x,0.5;x,z,", 1, 0, 0.5),
    ],
)
def test_words_give_the_side_that_won(rows, first, second, tie, reader):
    won = table(rows, reader)["won"]
    y = encode_winners(won, first=first, second=second, tie=tie)
    assert_array_equal(y, [1, -1, 0, np.nan])


def test_true_and_false_can_name_the_sides():
    y = encode_winners(np.array([True, False]), first=True, second=False, tie=[])
    assert_array_equal(y, [-1, 1])


def test_a_number_can_mark_a_tie_among_ids():
    assert_array_equal(by_id(table("7,8,-1;7,8,8"), tie=-1), [0, 1])


def test_no_rows_give_no_answers():
    assert encode_winners([], first=[], second=[]).shape == (0,)


def test_texts_that_spell_one_number_are_two_ids():
    assert_array_equal(by_id(table("7,007,007;7,007,7", "pandas as text")), [1, -1])


@pytest.mark.parametrize("reader", ["nullable", "polars"])
def test_long_integers_beside_a_blank_stay_exact(reader):
    answers = table(f"{LONG},{LONG + 1},{LONG + 1};1,2,", reader)
    assert_array_equal(by_id(answers), [1, np.nan])


@pytest.mark.parametrize(
    ("rows", "reader", "tie", "message"),
    [
        ("x,y,x;x,y,z", "pandas", None, "neither.*1, the winner of 'x' and 'y' is 'z'"),
        ("7,8,tie;7,8,draw", "polars", None, "2 win.*'tie', 'draw'.*list them as tie="),
        ("1,2,1;3,4,2", "pandas", None, "position 1.*first=1, second=2"),
        ("x,y,X", "pandas", None, "Spell 'X' and 'x' alike"),
        ("007,8,7", "pandas as text", None, "Spell '7' and '007' alike"),
        ("x,y,x;x,x,x", "pandas", None, "both ids.*position 1.*with itself"),
        ("7,007,007", "pandas", None, "both ids.*dtype=str"),
        ("7,007,007", "ids as text", None, "both ids.*dtype=str"),
        ("x,y,x;hat,tie,tie", "pandas", "tie", "or a tie. At position 1.*Rename"),
        ("hat,Tie,Tie", "polars", "tie", "or a tie"),
        ("1,2,0;0,1,0", "pandas", 0, "1 winner.*or a tie. At position 1"),
        ("0,1,0;1,2,tie", "pandas", [0, "tie"], "or a tie. At position 0"),
        ("x,y,x;NA,y,NA", "pandas", None, "lacks an id.*position 1.*keep_default_na"),
        ("7,8,7;,8,", "pandas", None, "the winner of None and 8 is None"),
        ("x,y,x;,y,7;x,y,tie", "pandas", "tie", "lacks an id.*position 1"),
        ("x,y,x;,,z;7,8,7", "polars", None, "neither.*None and None is 'z'"),
        (f"1,2,;{LONG},{LONG + 1},{LONG + 1}", "pandas", None, "digits.*position 1"),
        (f",,;{LONG + 1},2,2", "pandas", None, "digits.*position 1.*dtype=str"),
        (f",,;2,{LONG + 1},2", "pandas", None, "digits.*position 1.*dtype=str"),
        (f"{LONG},{LONG + 1},{LONG + 1}.0;1,2,tie", "pandas", "tie", "neither"),
    ],
)
def test_an_unclear_row_is_named(rows, reader, tie, message):
    with pytest.raises(ValueError, match=message):
        by_id(table(rows, reader), tie=tie)


def test_letter_case_still_counts_where_other_ids_are_numbers():
    assert_array_equal(
        encode_winners(["x", 7], first=["x", 8], second=["X", 7]), [-1, 1]
    )
    with pytest.raises(ValueError, match="Spell 'X' and 'x' alike"):
        encode_winners(["X", 7], first=["x", 7], second=["y", 8])


def test_a_word_does_not_match_a_blank_id():
    with pytest.raises(ValueError, match="lacks an id. At position 0"):
        encode_winners(["z", "7"], first=[None, 7], second=[8, 8])


@pytest.mark.parametrize(
    ("first", "second", "tie", "message"),
    [
        ("a", "b", None, "2 winner.*'x', 'y'.*position 1.*not their names"),
        ("a", "A", None, "'a' is repeated"),
        ("a", "b", ["tie", "A"], "'a' is repeated"),
        ("a", "b", "b", "'b' is repeated"),
        ("a", None, None, "second must be a word"),
        ("a", "b", ["tie", None], "tie must be a word.*none blank"),
        ("a", ["a", "x", "y"], None, "both be columns of ids.*str and list"),
        (["a", "x"], ["b", "y"], None, "got 2 and 2 for 3 winners.*RatingScaler"),
        (["a", "x", "y"], ["b"], None, "got 3 and 1 for 3 winners"),
        (np.eye(3), np.eye(3), None, "first must be one column"),
    ],
)
def test_unclear_arguments_are_named(first, second, tie, message):
    with pytest.raises(ValueError, match=message):
        encode_winners(["a", "x", "y"], first=first, second=second, tie=tie)


@pytest.mark.parametrize("column", ["won", "a", "b"])
def test_a_column_in_another_order_is_refused(column):
    answers = dict(table("x,y,x;x,y,y;y,x,y").items())
    answers[column] = answers[column].iloc[[0, 2, 1]]
    with pytest.raises(ValueError, match="indexes, from position 1 on.*to_numpy"):
        by_id(answers)


def test_a_shuffled_table_is_read_by_position():
    answers = table("x,y,x;x,y,y;y,x,tie").iloc[[2, 0, 1, 0]]
    assert_array_equal(by_id(answers, tie="tie"), [0, -1, 1, -1])


def test_a_tie_that_pandas_takes_for_a_blank_is_noticed():
    rows = "x,y,None;x,y,y;x,y,"
    with pytest.raises(ValueError, match="'none', and 2 are blank.*keep_default_na"):
        by_id(table(rows), tie="None")
    with pytest.raises(ValueError, match="keep_default_na"):
        encode_winners(table(rows)["won"], first="x", second="y", tie="None")
    assert_array_equal(by_id(table(rows, "no blanks"), tie="None"), [0, 1, np.nan])


def test_a_long_file_that_pandas_read_partly_as_numbers():
    won = pd.Series([7, "007", "tie", 10.0], dtype=object)
    first = pd.Series(["007", 7, 7, 7], dtype=object)
    y = encode_winners(won, first=first, second=["010"] * 4, tie="tie")
    assert_array_equal(y, [-1, -1, 0, 1])


@pytest.mark.parametrize("reader", ["pandas", "categories", "polars"])
@pytest.mark.parametrize("rows", ["7,8,8;7,8,", "7,8,8;7,8,tie", "x,y,y;x,y,tie"])
def test_a_long_column_is_read_like_a_short_one(rows, reader):
    answers = table(";".join([rows] * 1000), reader)
    assert np.nansum(by_id(answers, tie="tie")) == 1000
