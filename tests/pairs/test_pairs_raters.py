"""Raters travel with their pairs."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skweak_pairs import Pairs, Pairwise
from skweak_pairs._tables import number_raters
from skweak_pairs.model_selection import ItemDisjointKFold

ITEMS = np.arange(24.0).reshape(-1, 1)
INDEX = np.arange(24).reshape(-1, 2)
NAMES = [f"r{row}" for row in range(12)]
PAIRS = Pairs(ITEMS, INDEX, raters=NAMES)


@pytest.mark.parametrize(
    "key", [3, -1, slice(2, 9, 3), [5, 0, 5], np.arange(12) % 5 == 0, ([1, 2], ...)]
)
def test_selecting_pairs_selects_their_raters(key):
    selected = PAIRS[key]
    assert selected.raters.tolist() == [f"r{i // 2}" for i in selected.index[:, 0]]


def test_without_raters_there_are_none():
    assert Pairs(ITEMS, INDEX)[:3].raters is None
    assert Pairwise(StandardScaler()).fit_transform(Pairs(ITEMS, INDEX)).raters is None


def test_raters_survive_splitting_and_pickling():
    train, _, names, _ = train_test_split(PAIRS, NAMES, random_state=0)
    assert pickle.loads(pickle.dumps(train)).raters.tolist() == names


class ChecksRaters(BaseEstimator):
    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.is_aligned_ = X.raters.tolist() == [NAMES[row] for row in y]
        return self

    def score(self, X, y):
        return float(self.is_aligned_ and self.fit(X, y).is_aligned_)


def test_raters_reach_every_fit_and_score_of_a_search():
    pipeline = make_pipeline(Pairwise(StandardScaler()), ChecksRaters())
    grid = {"checksraters__unused": [0]}
    search = GridSearchCV(pipeline, grid, cv=ItemDisjointKFold(3), error_score="raise")
    assert search.fit(PAIRS, np.arange(12)).best_score_ == 1


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (["Zoe\u0308 ", " Zoë", "007"], ["Zoë", "Zoë", "007"]),
        ([7, 3, 7], [7, 3, 7]),
        ([7, None, 2], [7, None, 2]),
        (["=a", " ", "b"], ["=a", None, "b"]),
    ],
)
def test_raters_come_from_a_column(library, typed, read):
    frame = pytest.importorskip(library).DataFrame
    items = frame({"id": [1, 2], "size": [5, 6]})
    asked = frame({"a": [1, 1, 2], "b": [2, 2, 1], "who": typed})
    pairs = Pairs.from_frame(items, asked, first="a", second="b", id="id", rater="who")
    assert pairs.raters.tolist() == read
    with pytest.raises(ValueError, match="no column 'worker'"):
        Pairs.from_frame(items, asked, first="a", second="b", id="id", rater="worker")


@pytest.mark.parametrize(
    ("raters", "message"),
    [
        (["a"], "got 1 for 2 pairs"),
        (["Ann", "ann"], "may be one person"),
        ([7, "7"], "may be one person"),
        ([["a", "b"], ["c", "d"]], "one column"),
        ("ab", "one column"),
    ],
)
def test_unusable_raters_are_refused(raters, message):
    with pytest.raises(ValueError, match=message):
        Pairs(ITEMS, INDEX[:2], raters=raters)


def test_raters_are_numbered_in_sorted_order_whatever_their_types():
    given = ["b", 10, 2**70, "a", 9, "b"]
    names, codes = number_raters(Pairs(ITEMS, INDEX[:6], raters=given).raters)
    assert names.tolist() == [9, 10, 2**70, "a", "b"]
    assert names[codes].tolist() == given


def test_a_blank_rater_is_refused_only_while_its_pair_is_kept():
    pairs = Pairs(ITEMS, INDEX[:3], raters=["a", np.nan, "b"])
    assert number_raters(pairs[[0, 2]].raters)[0].tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="no rater, the first at position 1"):
        number_raters(pairs.raters)
