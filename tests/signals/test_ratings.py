import io
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skweak_pairs.exceptions import ConfidenceScaleWarning
from skweak_pairs.signals import RatingScaler

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WORDS = ["Much less", "Less", "Can't tell", "More", "Much more"]


@pytest.mark.parametrize(
    ("scale", "ratings", "expected"),
    [
        ((1, 5), [1, 2, 3, 4.5], [-1, -0.5, 0, 0.75]),
        ((5, 1), [1, 4], [1, -0.5]),
        ((0, 100), np.array([0, 30, 100], np.uint8), [-1, -0.4, 1]),
        ((-3, 3), [" +3", "\N{MINUS SIGN}3", "0.0", Decimal("1.5")], [1, -1, 0, 0.5]),
        ((0.1, 0.3), np.float32([0.1, 0.3]), [-1, 1]),
        ([1, 2, 10], ["2", 10.0], [0, 1]),
        (range(1, 6), [[2], [5]], [-0.5, 1]),
        (["A", "B"], ["b", "a"], [1, -1]),
        (WORDS, ["MUCH  LESS ", "\tmore", "much\N{NO-BREAK SPACE}more"], [-1, 0.5, 1]),
        (WORDS, ["can\N{RIGHT SINGLE QUOTATION MARK}t tell"], [0]),
        (None, [2, 4, 10], [-1, -0.5, 1]),
        (["a", ["tie", "Both bad"], "b"], ["both  bad", "B", "tie"], [0, 1, 0]),
        ([("a", 1), {"tie", "Tie", 0}, ["b", 2]], ["1", 0, "b", "A"], [-1, 0, 1, -1]),
        ([["a", "left"], ["b", "right"]], ["right", "left", "a"], [1, -1, -1]),
        ([range(1, 3), np.array([4, 5])], [1, 2, 4], [-1, -1, 1]),
        ([[1], [5]], [2], [-0.5]),
        (np.array([[1], [5]]), [2], [-0.5]),
    ],
)
def test_scales(scale, ratings, expected):
    difference = clone(RatingScaler(scale=scale)).fit_transform(ratings)
    similarity = RatingScaler("similarity", scale=scale).fit_transform(ratings)
    assert_allclose(difference, expected, atol=1e-6)
    assert_allclose(similarity, (np.array(expected) + 1) / 2, atol=1e-6)


@pytest.mark.parametrize("blank", [None, np.nan, np.float32("nan"), "", "  "])
@pytest.mark.parametrize("scale", [(1, 3), [1, 2, 3], None])
def test_blanks_become_nan(blank, scale):
    result = RatingScaler(scale=scale).fit_transform([1, blank, "3"], ["a", None, "a"])
    assert_allclose(result, [-1, np.nan, 1])


def test_masked_ratings_are_blank():
    ratings = np.ma.masked_equal([1, 99, 5], 99)
    assert_allclose(RatingScaler().fit_transform(ratings), [-1, np.nan, 1])


@pytest.mark.parametrize("dtype", ["float64", "Int64", "string", "category", "object"])
def test_pandas_columns_are_read_by_position(dtype):
    pd = pytest.importorskip("pandas")
    ratings = pd.Series([5, None, 1, 4], index=[3, 1, 0, 2]).astype(dtype)
    for column in (ratings, ratings.to_frame()):
        assert_allclose(RatingScaler().fit_transform(column), [1, np.nan, -1, 0.5])


def test_polars_columns():
    pl = pytest.importorskip("polars")
    result = RatingScaler(scale=WORDS).fit_transform(pl.Series(["less", None]))
    assert_allclose(result, [-0.5, np.nan])


@pytest.mark.parametrize(
    ("scale", "ratings", "message"),
    [
        (
            (1, 5),
            [1, 99, 0],
            r"2 rating\(s\) lie outside.*99, 0.*position 1.*na_values",
        ),
        ((1, 5), ["1", "3,5"], "'3,5'.*decimal=','"),
        ((1, 5), [1, np.inf], "not numbers: inf"),
        (None, ["more", "less"], "list them in order as scale"),
        (None, [3, 3, None], r"scale=\(low, high\)"),
        (None, [], "fewer than two"),
        (WORDS, ["more", "mroe"], "not on the scale.*'mroe'.*position 1"),
        ([1, 2, 3], [2.5], "not on the scale"),
        ((1, 5), [[1, 2], [3, 4]], "one column"),
        ("1-5", [1], "scale must be"),
        (5, [1], "scale must be"),
        ({"a", "b"}, ["a"], "ordered list"),
        ((3, 3), [3], "repeated"),
        ((0, np.inf), [3], "infinite"),
        (["same", "Same", "x"], ["x"], "repeated"),
        (["a", ["tie", "B "], "b"], ["a"], "'b' is repeated, at positions 1 and 2"),
        ([[1, 2], [4, 5]], [3], "not on the scale"),
        ([["a", "b"]], ["a"], "at least two entries"),
        (["a", [], "b"], ["a"], r"entry of scale must be.*got \[\]"),
        (["a", ["tie", " "], "b"], ["a"], "none blank"),
        (["a", ["tie", ["draw"]], "b"], ["a"], "a word, a number or a list of them"),
        (["a", {"tie": 0}, "b"], ["a"], "a word, a number or a list of them"),
    ],
)
def test_what_cannot_be_read_is_named(scale, ratings, message):
    with pytest.raises(ValueError, match=message):
        RatingScaler(scale=scale).fit_transform(ratings)


@pytest.mark.parametrize(
    ("signal", "scale", "rating", "synonyms", "winners"),
    [
        ("difference", ["a", "tie", "b"], "m7", True, True),
        ("difference", WORDS, "equal", True, False),
        ("difference", (1, 2), 17, False, True),
        ("difference", (1, 5), 17, False, False),
        ("difference", None, "m7", False, True),
        ("similarity", ["no", "yes"], "same", True, False),
        ("similarity", None, "same", False, False),
    ],
)
def test_advice_is_given_where_it_could_help(signal, scale, rating, synonyms, winners):
    with pytest.raises(ValueError, match="position 0") as error:
        RatingScaler(signal, scale=scale).fit_transform([rating])
    assert ("list that step's words together" in str(error.value)) == synonyms
    assert ("encode_winners" in str(error.value)) == winners


def test_bad_signal_and_unfitted_use():
    with pytest.raises(ValueError, match="signal must be one of"):
        RatingScaler("diff").fit([1, 2])
    with pytest.raises(NotFittedError):
        RatingScaler().transform([1, 2])


def test_an_answer_that_pandas_takes_for_a_blank_is_noticed():
    pd = pytest.importorskip("pandas")
    text = "answer\nNone\nSome\n"
    scaler = RatingScaler("similarity", scale=["None", "Some", "All"])
    with pytest.raises(ValueError, match="keep_default_na=False"):
        scaler.fit_transform(pd.read_csv(io.StringIO(text))["answer"])
    kept = pd.read_csv(io.StringIO(text), keep_default_na=False)["answer"]
    assert_allclose(scaler.fit_transform(kept), [0, 0.5])


def test_a_bold_and_a_timid_rater_recover_the_true_differences():
    first, second = np.random.default_rng(0).beta(0.3, 0.3, (2, 500))
    truth = second - first
    ratings = np.concatenate([50 + 50 * truth, 50 + 20 * truth]).round()
    result = RatingScaler().fit_transform(ratings, np.repeat(["bold", "timid"], 500))
    assert np.abs(result.reshape(2, -1) - truth).mean(axis=1).max() < 0.03


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(st.integers(0, 10), min_size=2, max_size=6, unique=True),
    st.floats(0.01, 100),
    st.floats(-1000, 1000),
)
def test_a_raters_units_do_not_matter(answers, gain, offset):
    ratings = np.column_stack([answers, gain * np.array(answers) + offset]).ravel()
    result = RatingScaler("similarity").fit_transform(ratings, [1, 2] * len(answers))
    assert_allclose(result[::2], result[1::2], atol=1e-9)


def test_new_ratings_use_the_fitted_ranges():
    scaler = RatingScaler().fit([0, 100, 40, 60], ["a", "a ", "b", " b"])
    assert scaler.rater_ranges_ == {"a": (0, 100), "b": (40, 60)}
    assert_allclose(scaler.transform([55, 55, 90], list("abb")), [0.1, 0.5, 1])
    with pytest.warns(ConfidenceScaleWarning, match="'c'.*0 to 100"):
        assert_allclose(scaler.transform([75], ["c"]), [0.5])
    with pytest.raises(ValueError, match="pass raters here too"):
        scaler.transform([55])


def test_a_rater_with_one_answer_borrows_the_overall_range():
    with pytest.warns(ConfidenceScaleWarning, match="'b'"):
        result = RatingScaler().fit_transform([1, 5, 4, 4], list("aabb"))
    assert_allclose(result, [-1, 1, 0.5, 0.5])


@pytest.mark.parametrize(
    ("raters", "message"),
    [
        (["a"], "1 for 2 ratings"),
        (["a", " "], "no rater, the first at position 1"),
        (["Ann", "ann"], "'Ann' and 'ann' may be one person"),
        ([7, "7"], "7 and '7' may be one person"),
    ],
)
def test_unclear_raters_are_refused(raters, message):
    with pytest.raises(ValueError, match=message):
        RatingScaler().fit([1, 2], raters)


@pytest.mark.parametrize("names", [[str(10**18), str(10**18 + 1)], ["1_12", "11_2"]])
def test_distinct_raters_are_not_taken_for_one(names):
    assert list(RatingScaler().fit([1, 2, 3, 4], names * 2).rater_ranges_) == names


@pytest.mark.parametrize(
    "ratings",
    [[3] * 40 + [4] * 20 + [5] * 10, [1, 2, 3, 4, 5] * 10 + [99]],
    ids=["winner always second", "code for no answer"],
)
def test_a_range_whose_middle_is_no_tie_is_noticed(ratings):
    with pytest.raises(ValueError, match="may not mean a tie|like a code"):
        RatingScaler().fit(ratings)
