"""Labels and marks travel with the pairs, and rounds of them join."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skweak_pairs import Pairs, Pairwise
from skweak_pairs._pairs import pool_of
from skweak_pairs.model_selection import ItemDisjointKFold

NAN = np.nan
ITEMS = np.arange(12.0).reshape(6, 2)
INDEX = [[0, 1], [1, 2], [3, 4]]


@pytest.mark.parametrize(
    "labels",
    [
        [1, None, 0],
        [True, NAN, False],
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([1, None, 0], dtype="category"),
        pl.Series([True, None, False]),
        np.ma.masked_equal([1, 9, 0], 9),
    ],
)
def test_every_kind_of_blank_is_an_unknown_label(labels):
    assert_array_equal(Pairs(ITEMS[:3], [[0, 1]], labels=labels).labels, [1, NAN, 0])


def test_names_stay_names():
    pairs = Pairs(ITEMS[:3], [[0, 1]], labels=[" spam", "", "007"])
    assert pairs.labels.tolist() == ["spam", None, "007"]
    assert pairs[:0].labels.tolist() == [None, None, "007"]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"labels": [1, 0]}, "one entry for each item.*2 for 6"),
        ({"suggested": [True]}, "one entry for each pair; got 1 for 3"),
        ({"suggested": [0, 1, 2]}, "true or false.*2"),
        ({"suggested": ["WAHR", "FALSCH", ""]}, "true or false.*'WAHR'"),
    ],
)
def test_unusable_marks_are_refused(known, message):
    with pytest.raises(ValueError, match=message):
        Pairs(ITEMS, INDEX, **known)


def test_labels_in_another_order_than_the_items_are_refused():
    items = pd.DataFrame(ITEMS, index=list("abcdef"))
    labels = pd.Series([1, 1, 1, 0, 0, 0], index=list("fedcba"))
    with pytest.raises(ValueError, match="reindex"):
        Pairs(items, INDEX, labels=labels)


def test_a_selection_hides_the_labels_of_the_other_pairs_only():
    pairs = Pairs(ITEMS, INDEX, labels=[1, 0, 1, 0, 1, 0], suggested=["no", "TRUE", ""])
    assert_array_equal(pairs[[1]].labels, [NAN, 0, 1, NAN, NAN, 0])
    assert_array_equal(pairs[:2][:1].labels, [1, 0, NAN, NAN, NAN, 0])
    assert_array_equal(pairs.labels, [1, 0, 1, 0, 1, 0])
    assert pickle.loads(pickle.dumps(pairs[::-1][1:])).suggested.tolist() == [1, 0]


@given(st.integers(0, 1000), st.integers(60, 300))
def test_no_training_fold_holds_the_label_of_a_test_item(seed, n_pairs):
    index = np.random.default_rng(seed).integers(80, size=(n_pairs, 2))
    pairs = Pairs(np.zeros((90, 1)), index, labels=np.ones(90))
    for train, test in ItemDisjointKFold(3).split(pairs):
        labels = pairs[train].labels
        assert np.isnan(labels[index[test]]).all()
        assert (labels[index[train]] == 1).all()
        assert (labels[80:] == 1).all()


@pytest.mark.parametrize("library", [pd, pl])
def test_labels_and_marks_come_from_columns_and_are_no_features(library):
    items = library.DataFrame({"id": ["x", "y"], "seen": [None, 1], "size": [3, 4]})
    asked = library.DataFrame({"a": ["x", "y"], "b": ["y", "x"], "picked": [0, 1]})
    pairs = Pairs.from_frame(
        items, asked, first="a", second="b", id="id", label="seen", suggested="picked"
    )
    assert list(pairs.items.columns) == ["size"]
    assert_array_equal(pairs.labels, [NAN, 1])
    assert pairs.suggested.tolist() == [False, True]


def test_pairwise_learns_from_labelled_items_and_keeps_them():
    pairs = Pairs(ITEMS, [[4, 1]], labels=[NAN, 0, NAN, NAN, NAN, 1])
    step = Pairwise(StandardScaler(with_std=False))
    out = step.fit_transform(pairs)
    assert_array_equal(out.items + ITEMS[[1, 4, 5]].mean(axis=0), ITEMS[[1, 4, 5]])
    assert_array_equal(out.labels, [0, NAN, 1])
    assert out.index.tolist() == [[1, 0]]


def test_pairwise_passes_on_the_same_sample_of_the_pool_without_fitting_to_it():
    items = np.arange(20_000.0)[:, None]
    pairs = Pairs(items, [[19_999, 3], [5, 6]], suggested=[True, False])
    once = Pairwise(FunctionTransformer()).fit_transform(pairs)
    twice = Pairwise(FunctionTransformer()).fit_transform(once)
    assert len(twice.items) < 6000
    assert_array_equal(twice.items[pool_of(twice)], items[pool_of(pairs)])
    assert_array_equal(twice.items[twice.index], items[pairs.index])
    step = Pairwise(StandardScaler())
    step.fit_transform(pairs)
    assert step.transformer_.n_samples_seen_ == 4


def test_rounds_join_in_order_with_all_that_is_known():
    first = Pairs(ITEMS, INDEX[:2], raters=[7, 8], labels=[1, 0, *[NAN] * 4])
    second = Pairs(ITEMS.copy(), INDEX[2:], suggested=[1], labels=[1, *[NAN] * 4, 0])
    both = Pairs.concat([first, second])
    assert both.index.tolist() == INDEX
    assert both.raters.tolist() == [7, 8, None]
    assert both.suggested.tolist() == [False, False, True]
    assert_array_equal(both.labels, [1, 0, NAN, NAN, NAN, 0])
    plain = Pairs.concat(iter([Pairs(ITEMS, INDEX)] * 2))
    assert plain.raters is plain.labels is plain.suggested is None


def test_raters_keep_their_types_across_rounds():
    rounds = [Pairs(ITEMS, [[0, 1]], raters=[rater]) for rater in (7, "ann")]
    assert Pairs.concat(rounds).raters.tolist() == [7, "ann"]


@pytest.mark.parametrize(
    "make",
    [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame, lambda x: [*map(str, x)]],
)
def test_rounds_must_have_equal_items(make):
    first = Pairs(make(ITEMS), INDEX)
    assert len(Pairs.concat([first, Pairs(make(ITEMS), INDEX)])) == 6
    for other in (ITEMS[::-1], ITEMS[:5]):
        with pytest.raises(ValueError, match="same items in the same order"):
            Pairs.concat([first, Pairs(make(other), INDEX)])


def test_rounds_must_agree_on_ids_and_labels():
    renamed = [Pairs(pd.DataFrame(ITEMS, list(i)), INDEX) for i in ("abcdef", "bacdef")]
    with pytest.raises(ValueError, match="same items"):
        Pairs.concat(renamed)
    rounds = [Pairs(ITEMS, INDEX, labels=[0, label, 0, 0, 0, 0]) for label in (0, 1)]
    with pytest.raises(ValueError, match="position 1 both"):
        Pairs.concat(rounds)
    for wrong in ([], rounds[0], [ITEMS]):
        with pytest.raises(TypeError, match="list of Pairs"):
            Pairs.concat(wrong)
