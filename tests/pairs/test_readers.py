"""Files as people save them give the clean result, or an error with its row."""

from io import StringIO
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skweak_pairs import Pairs
from skweak_pairs.io import read_best_worst, read_pairs, read_rankings

CLEAN = """\
left,right,winner,worker
"Warm, fine",007,007,Ann
007,NA,left,Zoë
NA,Café,tie,Ann
7,Café,Café,NA
"""
NAMES = {"first": "left", "second": "right", "answer": "winner"}
SHOWN = [["Warm, fine", "007"], ["007", "NA"], ["NA", "Café"], ["7", "Café"]]
FRAME = pd.read_csv(StringIO(CLEAN), dtype=str, keep_default_na=False)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.csv", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        return path

    return save


def shown(pairs):
    return [[pairs.items[place] for place in pair] for pair in pairs.index]


def assert_clean(source, **options):
    pairs, y = read_pairs(source, **NAMES, rater="worker", **options)
    assert (shown(pairs), y.tolist()) == (SHOWN, [1, -1, 0, 1])
    assert pairs.raters.tolist() == ["Ann", "Zoë", "Ann", "NA"]
    assert len(pairs.items) == 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        FRAME.to_csv(index=False, sep=";"),
        FRAME.to_csv(index=False, sep="\t"),
        "\ufeff" + FRAME.to_csv(index=False, quoting=1, lineterminator="\r\n"),
        "\n,,,\n" + CLEAN.replace("Ann\n", "Ann\n\n,,,\n"),
        CLEAN.replace("left,right,winner", "Left , RIGHT,Winner "),
        CLEAN.replace("7,Café,", "7 ,Cafe\u0301\u00a0,"),
        CLEAN.replace(",Café,NA", ",CAFÉ,NA").replace("left,Z", " Left,Z"),
    ],
)
def test_an_untidy_file_reads_as_the_clean_one(saved, text):
    assert_clean(saved(text))


def test_every_format_reads_alike(tmp_path, saved):
    FRAME.to_excel(tmp_path / "a.XLSX", index=False, engine="openpyxl")
    FRAME.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    FRAME.to_csv(tmp_path / "a.tsv.gz", index=False, sep="\t")
    for path in list(tmp_path.iterdir()):
        assert_clean(str(path))
    for frame in FRAME, FRAME.astype(object), FRAME.astype("category"):
        assert_clean(frame)
    assert_clean(pl.DataFrame(FRAME.to_dict("list")))
    with saved(CLEAN).open(encoding="utf-8") as file:
        assert_clean(file)


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert_clean(tmp_path / "a.parquet")


@pytest.mark.parametrize("title", ["My survey\n\n", "Export,2024,,\nby,me,,\n"])
def test_a_title_is_an_error_whose_fix_works(saved, title):
    with pytest.raises(ValueError, match="header of .* is in row 3.*skiprows=2"):
        read_pairs(path := saved(title + CLEAN), **NAMES)
    assert_clean(path, skiprows=2)


def test_a_title_in_a_workbook(tmp_path):
    FRAME.to_excel(path := tmp_path / "a.xlsx", index=False, startrow=2)
    with pytest.raises(ValueError, match="is in row 3.*skiprows=2"):
        read_pairs(path, **NAMES)
    assert_clean(path, skiprows=2)


@pytest.mark.parametrize(("encoding", "row"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_is_an_error_whose_fix_works(saved, encoding, row):
    with pytest.raises(ValueError, match=f"row {row} .*encoding='{encoding}'"):
        read_pairs(path := saved(CLEAN, encoding=encoding), **NAMES)
    assert_clean(path, encoding=encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("winner", "won"), "no column 'winner'; it has 'left'"),
        (CLEAN + "\nx,y,z,Ann", "none of the row's items.* row 7, with 'x', 'y' and"),
        (CLEAN + "x,y,007,Ann", "none of the row's items.* row 6"),
        (CLEAN + "007,y,7,Ann", "none of the row's items.* row 6"),
        (CLEAN + "x,left,left,Ann", "an item, or else a side.* row 6"),
        (CLEAN + "x,Tie,Tie,Ann", "an item, or else a side.* row 6"),
        (CLEAN + "x,x,x,Ann", "on both sides.* row 6"),
        (CLEAN + "x,,x,Ann", "no item on one side.* row 6"),
        (CLEAN + "x,y,x,Ann,more", "Expected 4 fields in line 6.*Quote"),
        (CLEAN.replace('"', ""), "Row 2 .* more cells than the header"),
        (CLEAN.splitlines()[0], "no row with an answer"),
    ],
)
def test_errors_give_the_cause_and_the_row(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_pairs(saved(text), **NAMES)


def test_an_error_in_a_frame_gives_its_label():
    frame = FRAME.assign(winner=["left", "left", "?", "left"]).set_axis([9, 8, 70, 6])
    with pytest.raises(ValueError, match="first is row 70"):
        read_pairs(frame, **NAMES)
    with pytest.raises(ValueError, match="first in row 70"):
        read_pairs(frame, **NAMES, scale=["left", "right"])


def test_rows_with_no_answer_are_dropped_and_counted(saved):
    with pytest.warns(UserWarning, match="2 row"):
        assert_clean(saved(CLEAN + "x,y,,Bob\n,,,\nTotal,,,\n"))


@pytest.mark.parametrize(
    ("columns", "answers"),
    [
        (["x", "y"], ["A", "b", "Draw"]),
        (["x", "y"], ["model_a", "second", "tie (bothbad)"]),
        (["Old text", "New text"], ["old  text", "NEW TEXT", "equal"]),
        (["right_text", "left_text"], ["right", "left", "tie"]),
        (["model_b", "model_a"], ["b", "model_a", "tie"]),
    ],
)
def test_words_for_the_sides(columns, answers):
    frame = pd.DataFrame([["p", "q"]] * 3, columns=columns).assign(won=answers)
    _, y = read_pairs(frame, first=columns[0], second=columns[1], answer="won")
    assert y.tolist() == [-1, 1, 0]


def test_items_may_be_called_a_b_and_c():
    rows = ["BAA", "CAA", "BCB", "ACC", "ABB"]
    frame = pd.DataFrame(map(list, rows), columns=list(NAMES.values()))
    assert read_pairs(frame, **NAMES)[1].tolist() == [1, 1, -1, 1, 1]


@pytest.mark.parametrize("library", [pd, pl])
def test_numbers_are_one_id_however_a_column_holds_them(library, saved):
    frame = library.DataFrame({"a": [1, 2, 3], "b": [2, 3, 1], "c": [3.0, None, 2.0]})
    pairs, _ = read_rankings(frame, ranked=list("abc"))
    assert pairs.items == [1, 2, 3]
    pairs, _ = read_rankings(saved("a,b,c\n1,2,3.0\n3,1,\n"), ranked=list("abc"))
    assert sorted(pairs.items) == ["1", "2", "3"]
    frame = library.DataFrame({"left": [1, 2], "right": [2, 3], "winner": ["2", "tie"]})
    assert read_pairs(frame, **NAMES)[1].tolist() == [1, 0]


def test_ratings_and_similarities(saved):
    path = saved("left;right;winner\nx;y;4,5\ny;z;1\n")
    with pytest.raises(ValueError, match="first in row 2.*decimal=','"):
        read_pairs(path, **NAMES, scale=(1, 5))
    assert read_pairs(path, **NAMES, scale=(1, 5), decimal=",")[1].tolist() == [
        0.75,
        -1,
    ]
    path = saved("left,right,winner\nx,y,Same\ny,z,no\nz,x,TRUE")
    assert read_pairs(path, **NAMES, signal="similarity")[1].tolist() == [1, 0, 1]


def test_ids_lead_into_a_table_of_items(saved):
    answers = saved("left,right,winner\n007,2,007\n2,10,right\n")
    table = pd.DataFrame({"ID": [10, 7, 2, 5], "x": [0.5, 1.5, 2.5, 3.5]})
    file = saved("ID;x\n10;0.5\n007;1.5\n\n2;2.5\nNA;3.5\n", "items.csv")
    for items in table, pl.DataFrame(table.to_dict("list")), file:
        pairs, y = read_pairs(answers, **NAMES, items=items, id="id")
        assert (pairs.index.tolist(), y.tolist()) == ([[1, 2], [2, 0]], [-1, 1])
        assert np.asarray(pairs.items).tolist() == [[0.5], [1.5], [2.5], [3.5]]
        assert pairs.to_frame()["second"].astype(int).tolist() == [2, 10]
    pairs, _ = read_pairs(answers, **NAMES, items=np.eye(11))
    assert pairs.index.tolist() == [[7, 2], [2, 10]]
    with pytest.raises(ValueError, match="not among the items.* row 3"):
        read_pairs(answers, **NAMES, items=table[1:], id="ID")
    with pytest.raises(ValueError, match="Pass id='ID'"):
        read_pairs(answers, **NAMES, items=pd.DataFrame({"ID": range(11, 0, -1)}))


def test_a_sheet_comes_back_with_its_marks(tmp_path):
    items = pd.DataFrame({"x": range(3)}, index=["=a", "007", "1-2"])
    asked = Pairs(items, [[0, 1], [1, 2], [2, 0]], suggested=[False, False, True])
    sheet = asked.to_frame().assign(won=["first", None, "second"])
    sheet.to_csv(path := tmp_path / "sheet.csv", index=False)
    with pytest.warns(UserWarning, match="1 row"):
        pairs, y = read_pairs(
            path, first="first", second="second", answer="won", items=items
        )
    assert (pairs.index.tolist(), y.tolist()) == ([[0, 1], [2, 0]], [-1, 1])
    assert pairs.suggested.tolist() == [False, True]


def wins(pairs, y):
    assert (y == -1).all()
    rows = zip(pairs.judgements, shown(pairs), strict=True)
    return " ".join(sorted(f"{row}{a}{b}" for row, (a, b) in rows))


def test_rankings(saved):
    path = saved("1st,2nd,3rd,who\np,q,r,Ann\ns,,,Cy\nr,p,,Bob\n")
    with pytest.warns(UserWarning, match="1 row"):
        pairs, y = read_rankings(path, ranked=["1st", "2nd", "3rd"], rater="who")
    assert wins(pairs, y) == "0pq 0pr 0qr 2rp"
    assert pairs.raters.tolist() == ["Ann"] * 3 + ["Bob"]


@pytest.mark.parametrize(
    "header", ["1st,2nd,3rd", "2nd,1st,3rd", "\ufeff1st,2nd,", '\ufeff"1st","2nd",']
)
def test_a_header_among_the_rankings_is_not_read_as_items(saved, header):
    path = saved(f"1st,2nd,3rd\np,q,r\n{header}\nr,p,\n")
    with pytest.raises(ValueError, match="the header again.* row 3"):
        read_rankings(path, ranked=["1st", "2nd", "3rd"])


@pytest.mark.parametrize("rows", [["ab"], ["ab", "ba", "pq"], ["ab", "pa", "pq", "qr"]])
def test_ranked_items_may_be_called_as_the_columns_are(rows):
    frame = pd.DataFrame(map(list, rows), columns=["a", "b"])
    assert shown(read_rankings(frame, ranked=["a", "b"])[0]) == list(map(list, rows))


def test_best_and_worst(saved):
    path = saved("w,x,y,z,top,end\np,q,r,s,q,s\np,q,r,,Y,p\np,q,r,s,,r\n")
    names = {"shown": list("wxyz"), "best": "top"}
    found = read_best_worst(path, **names, worst="end")
    assert wins(*found) == "0ps 0qp 0qr 0qs 0rs 1qp 1rp 1rq 2pr 2qr 2sr"
    with pytest.warns(UserWarning, match="1 row"):
        assert wins(*read_best_worst(path, **names)) == "0qp 0qr 0qs 1rp 1rq"


def test_every_place_of_the_best_and_the_worst():
    ends = list(permutations("pqrs", 2))
    frame = pd.DataFrame([[*"pqrs", *two] for two in ends], columns=list("wxyzuv"))
    before = frame.copy()
    found = read_best_worst(frame, shown=list("wxyz"), best="u", worst="v")
    expected = [
        f"{row}{a}{b}"
        for row, (best, worst) in enumerate(ends)
        for a, b in permutations("pqrs", 2)
        if a == best or b == worst
    ]
    assert wins(*found) == " ".join(sorted(expected))
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("row", "is_ranking", "message"),
    [
        ("p,,q,,", True, "a blank before a ranked item"),
        ("p,q,p,,", True, "an item twice"),
        ("p,q,p,q,", False, "an item twice"),
        ("p,q,r,q,q", False, "both the best and the worst"),
        ("p,q,,z,q", False, "a blank as either"),
        ("p,q,r,q,s", False, "in 'end' that is none of the row's items"),
    ],
)
def test_impossible_orders_are_refused(saved, row, is_ranking, message):
    path = saved(f"x,y,z,top,end\np,q,r,p,q\n{row}\n")
    read, names = read_best_worst, {"shown": list("xyz"), "best": "top", "worst": "end"}
    if is_ranking:
        read, names = read_rankings, {"ranked": list("xyz")}
    with pytest.raises(ValueError, match=f"{message}.* row 3"):
        read(path, **names)


def test_wrong_arguments():
    with pytest.raises(ValueError, match="two or more columns"):
        read_rankings(FRAME, ranked="left")
    with pytest.raises(ValueError, match="only one part"):
        read_rankings(FRAME, ranked=["left", "Left"])
    with pytest.raises(ValueError, match="pass items too"):
        read_pairs(FRAME, **NAMES, id="id")
    with pytest.raises(TypeError, match="with no options"):
        read_rankings(FRAME, ranked=["left", "right"], sep=";")
    chats = pd.DataFrame({"chosen": [[{"role": "user"}]], "rejected": [[{}]]})
    with pytest.raises(ValueError, match="a text, a name or an id"):
        read_rankings(chats, ranked=["chosen", "rejected"])
