import io
import pickle

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.utils import _safe_indexing, resample

from skweak_pairs import Pairs
from skweak_pairs._pairs import as_pairs, holds_pairs
from skweak_pairs._utils import used_items

ITEMS = np.arange(15.0).reshape(5, 3)
INDEX = np.array([[0, 1], [4, 2], [1, 0], [2, 2]])


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    return pytest.importorskip(request.param).DataFrame


def join(items, comparisons, **options):
    return Pairs.from_frame(items, comparisons, first="a", second="b", **options)


@pytest.mark.parametrize(
    ("items", "shape"),
    [
        (ITEMS, (4, 2, 3)),
        (sparse.csr_array(ITEMS), (4, 2, 3)),
        (np.zeros((5, 8, 8)), (4, 2, 8, 8)),
        (list("abcde"), (4, 2)),
    ],
)
def test_shape_counts_pairs_first_and_items_are_not_copied(items, shape):
    pairs = Pairs(items, INDEX)
    assert (pairs.shape, len(pairs)) == (shape, 4)
    assert pairs[1:].items is items


@pytest.mark.parametrize(
    ("key", "rows"),
    [
        (1, [1]),
        (-1, [3]),
        (slice(1, 3), [1, 2]),
        ([3, 0], [3, 0]),
        ([], []),
        (np.array([True, False, False, True]), [0, 3]),
        ((np.array([2, 1]), Ellipsis), [2, 1]),
        (([2], slice(None)), [2]),
    ],
)
def test_indexing_selects_whole_pairs(key, rows):
    assert_array_equal(Pairs(ITEMS, INDEX)[key].index, INDEX[rows])


@pytest.mark.parametrize("side", [0, slice(1), [1, 0], np.array([1, 0])])
def test_indexing_into_a_pair_points_to_items_and_index(side):
    with pytest.raises(TypeError, match="pairs.items and pairs.index"):
        Pairs(ITEMS, INDEX)[:, side]


def test_a_pandas_mask_selects_by_position(pd):
    mask = pd.Series([True, False, True, False], index=[3, 2, 1, 0])
    assert_array_equal(Pairs(ITEMS, INDEX)[mask].index, INDEX[[0, 2]])


def test_splitters_keep_pairs_beside_their_confidences():
    pairs, rows = Pairs(ITEMS, INDEX), np.arange(4)
    train, test, train_rows, test_rows = train_test_split(pairs, rows, random_state=0)
    assert_array_equal(train.index, INDEX[train_rows])
    assert_array_equal(test.index, INDEX[test_rows])
    drawn, drawn_rows = resample(pairs, rows, random_state=0)
    assert_array_equal(drawn.index, INDEX[drawn_rows])
    for fold, _ in KFold(2).split(pairs):
        assert_array_equal(_safe_indexing(pairs, fold).index, INDEX[fold])


def test_pairs_survive_pickle_and_worker_processes():
    pairs = Pairs(ITEMS, INDEX)
    (sent,) = Parallel(n_jobs=2, max_nbytes=1)([delayed(_safe_indexing)(pairs, [1])])
    assert_array_equal(sent.items[sent.index], ITEMS[INDEX[[1]]])
    loaded = pickle.loads(pickle.dumps(pairs))
    assert_array_equal(loaded.items[loaded.index], ITEMS[INDEX])


def test_a_bare_transformer_is_told_about_pairwise():
    with pytest.raises(TypeError, match="wrap this step in Pairwise"):
        StandardScaler().fit(Pairs(ITEMS, INDEX))


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ([0, 1], r"shape \(n_pairs, 2\)"),
        ([[0, 1, 2]], "column_stack"),
        ([[0, 5]], "5, which is past the items"),
        ([[0, -1]], "negative"),
        ([[0, 1.5]], "integer positions"),
        ([[0, np.nan]], "none missing"),
        ([[0, None]], "none missing"),
        ([["0", "1"]], "from_frame"),
        ([[True, False]], "integer positions"),
    ],
)
def test_a_bad_index_is_refused(index, message):
    with pytest.raises(ValueError, match=message):
        Pairs(ITEMS, index)


@pytest.mark.parametrize("dtype", ["float64", "uint8", "Int64", "object"])
def test_positions_can_come_from_any_whole_number_columns(pd, dtype):
    assert_array_equal(Pairs(ITEMS, pd.DataFrame(INDEX).astype(dtype)).index, INDEX)


@pytest.mark.parametrize(
    "items", ["abc", {"a": 1}, {1, 2}, iter([1]), Pairs(ITEMS, INDEX), np.float64(1)]
)
def test_items_must_have_rows(items):
    with pytest.raises(TypeError, match="one row for each item"):
        Pairs(items, [[0, 0]])


def test_an_array_of_pairs_is_viewed_not_copied():
    stacked = ITEMS[INDEX]
    pairs = as_pairs(stacked)
    assert np.shares_memory(pairs.items, stacked)
    for X in (stacked, stacked.tolist(), np.asfortranarray(stacked)):
        assert_array_equal(as_pairs(X).items[as_pairs(X).index], stacked)


def test_pairs_of_texts_hold_each_text_once():
    pairs = as_pairs([("x", "y"), ("z", "x")])
    assert (pairs.items, pairs.index.tolist()) == (["x", "y", "z"], [[0, 1], [2, 0]])


def test_an_axis_of_two_does_not_make_pairs():
    assert not holds_pairs(np.zeros((5, 2)))
    assert not holds_pairs(np.zeros((5, 2, 7)), rank=2)
    assert holds_pairs(np.zeros((5, 2, 7)), rank=1)
    with pytest.raises(ValueError, match="looks like single items"):
        as_pairs(np.zeros((5, 2)))
    with pytest.raises(ValueError, match="differ in shape"):
        as_pairs([[[1, 2], [3]]])


def test_used_items_go_by_position_not_label(pd):
    items, index = used_items(pd.DataFrame(ITEMS, index=[4, 2, 0, 1, 3]), INDEX)
    assert len(items) == 4
    assert_array_equal(items.to_numpy()[index], ITEMS[INDEX])


def test_from_frame_keeps_every_row_in_order_and_leaves_out_the_id(frame):
    items = frame({"id": [30, 10, 20], "x": [3.0, 1.0, 2.0]})
    pairs = join(items, frame({"a": [10, 20, 10], "b": [20, 10, 30]}), id="id")
    assert pairs.index.tolist() == [[1, 2], [2, 1], [1, 0]]
    assert list(pairs.items.columns) == ["x"]
    assert list(items.columns) == ["id", "x"]


def test_ids_that_are_the_only_column_stay(frame):
    pairs = join(frame({"t": ["x", "y"]}), frame({"a": ["y"], "b": ["x"]}), id="t")
    assert list(pairs.items["t"]) == ["x", "y"]


@pytest.mark.parametrize("labels", [[2, 0, 1], [50, 7, 19], ["q", "r", "p"]])
def test_from_frame_follows_labels_in_any_pandas_index(pd, labels):
    items = pd.DataFrame({"x": [1.0, 2.0, 3.0]}, index=pd.Index(labels, name="key"))
    asked = pd.DataFrame({"a": labels, "b": labels[1:] + labels[:1]}, index=[9, 9, 0])
    for pairs in (
        join(items, asked),
        join(items["x"], asked),
        join(items, asked, id="key"),
        join(items.reset_index().set_axis([1, 2, 0]), asked, id="key"),
    ):
        assert np.ravel(pairs.items)[pairs.index].tolist() == [[1, 2], [2, 3], [3, 1]]


@pytest.mark.parametrize("dtype", ["float64", "Int64", "category", "object"])
def test_numeric_ids_match_whatever_their_dtype(pd, dtype):
    asked = pd.DataFrame({"a": [7], "b": [5]}).astype(dtype)
    assert join(pd.Series([0, 0], index=[5, 7]), asked).index.tolist() == [[1, 0]]


def test_stray_spaces_and_empty_item_rows_change_nothing(frame):
    items = frame({"id": ["p ", None, "q", None], "x": [1, None, 2, None]})
    asked = frame({"a": [" q\N{NO-BREAK SPACE}"], "b": ["p"]})
    assert join(items, asked, id="id").index.tolist() == [[2, 0]]


def test_ids_that_look_the_same_match_and_stay_as_typed(frame):
    ids = ["cafe\N{COMBINING ACUTE ACCENT}", "item\N{NO-BREAK SPACE}1"]
    asked = frame({"a": ["item 1"], "b": ["caf\N{LATIN SMALL LETTER E WITH ACUTE}"]})
    pairs = join(frame({"id": ids}), asked, id="id")
    assert (pairs.index.tolist(), list(pairs.items["id"])) == ([[1, 0]], ids)


@pytest.mark.parametrize(
    ("ids", "asked", "message"),
    [
        ([7, 8], [7, 9], r"Unknown ids in column 'a'.*: 9 \(9 is at position 1\)"),
        ([7, 8], ["7", "8"], r"items has 8 \(int\), not '8' \(str\).*dtype="),
        (["007", "008"], [7, 7], r"items has '007' \(str\), not 7 \(int\)"),
        ([7, 8], ["7", "Total"], r"\('Total' is at position 1\)"),
        (["p", "q"], ["p", "Q"], "items has 'q', not 'Q'"),
        ([7, 7], [7, 7], "Duplicated ids in column 'id' of items: 7"),
        (["p", "p "], ["p", "p"], "Duplicated ids.*'p'"),
        ([7, 8], [7, None], r"1 id\(s\) are missing.*position 1.*dropna"),
        ([2**53, 2**53 + 1], [2.0**53, 2.0**53 + 1], "lost digits"),
    ],
)
def test_an_id_that_does_not_match_one_item_is_named(frame, ids, asked, message):
    with pytest.raises(ValueError, match=message):
        join(frame({"id": ids, "x": [1, 2]}), frame({"a": asked, "b": asked}), id="id")


def test_a_wrong_separator_shows_in_the_missing_column_message(pd):
    with pytest.raises(ValueError, match="no column 'a'; it has 'a;b'.*sep="):
        join(pd.Series([0, 0]), pd.read_csv(io.StringIO("a;b\n0;1\n")))


def test_a_forgotten_id_column_is_noticed(pd):
    items = pd.DataFrame({"Item ID": [1, 2, 3], "x": [1, 2, 3]})
    asked = pd.DataFrame({"a": [1], "b": [2]})
    with pytest.raises(ValueError, match="Pass id='Item ID'"):
        join(items, asked)


def test_from_frame_refuses_what_it_cannot_join(pd):
    items, asked = pd.DataFrame({"x": [1, 2]}), pd.DataFrame({"a": [0], "b": [1]})
    with pytest.raises(TypeError, match=r"Pairs\(items, index\)"):
        join(ITEMS, asked)
    with pytest.raises(TypeError, match="comparisons must be"):
        join(items, [[0, 1]])
    with pytest.raises(ValueError, match="two columns"):
        Pairs.from_frame(items, asked, first="a", second="a")
    with pytest.raises(ValueError, match="several columns named 'a'"):
        join(items, asked[["a", "a", "b"]])
    with pytest.raises(ValueError, match="items has no column 'key'"):
        join(items, asked, id="key")
    with pytest.raises(ValueError, match="its index holds the ids"):
        join(items["x"], asked, id="key")
    with pytest.raises(ValueError, match="polars DataFrame has no index"):
        join(pytest.importorskip("polars").DataFrame({"x": [1, 2]}), asked)
