"""Copies of an item stay on one side of every split, and unrelated equals need not."""

import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    Pairwise,
)
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.inspection import item_scores
from skweak_pairs.model_selection import ItemDisjointKFold

RESPELLINGS = [
    str,
    str.upper,
    lambda text: f" {text}\n",
    lambda text: text.replace(" ", "\N{NO-BREAK SPACE} "),
    lambda text: unicodedata.normalize("NFD", text),
]


def written_out(items):
    return Pairs(items, np.arange(np.shape(items)[0]).reshape(-1, 2))


def respelt(n_texts=90, n_pairs=700):
    """Which text each cell is, and the cells, each typed in one of five ways."""
    rng = np.random.default_rng(3)
    words = rng.integers(5000, size=(n_texts, 10))
    texts = [" ".join(f"é{word}x" for word in row) for row in words]
    which = rng.integers(n_texts, size=2 * n_pairs)
    return which.reshape(-1, 2), [rng.choice(RESPELLINGS)(texts[k]) for k in which]


def assert_kept_apart(pairs, which):
    for train, test in ItemDisjointKFold(3).split(pairs):
        assert len(test) > len(which) / 20
        assert not set(which[train].flat) & set(which[test].flat)


@pytest.mark.parametrize(
    "store",
    [
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda cells: pd.DataFrame({"text": cells}),
        lambda cells: pd.DataFrame({"text": pd.Categorical(cells), "gap": np.nan}),
        lambda cells: pl.DataFrame({"text": cells}).with_columns(year=2020),
        lambda cells: np.array([[cell, None] for cell in cells]),
    ],
)
def test_respelt_texts_are_on_one_side(store):
    which, cells = respelt()
    assert_kept_apart(written_out(store(cells)), which)


def test_respelt_texts_in_an_array_of_pairs_are_on_one_side():
    which, cells = respelt()
    assert_kept_apart(np.reshape(cells, (-1, 2)), which)


@pytest.mark.parametrize(
    "store", [np.asarray, list, sparse.coo_array, pd.DataFrame, pl.DataFrame]
)
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(80, 1)),
        lambda rng: rng.normal(size=(80, 3)),
        lambda rng: rng.integers(2, size=(80, 40)),
        lambda rng: np.eye(80),
    ],
)
def test_equal_rows_are_on_one_side_however_they_are_stored(store, draw):
    rng = np.random.default_rng(0)
    which = rng.integers(80, size=(500, 2))
    assert_kept_apart(written_out(store(draw(rng)[which.ravel()])), which)


def test_an_encoder_does_not_hide_the_copies_and_they_stay_different_items():
    which, cells = respelt()
    encoded = Pairwise(CountVectorizer(lowercase=False)).fit_transform(
        written_out(cells)[:600]
    )
    assert len(np.unique(encoded.items.toarray(), axis=0)) > 2 * 90
    assert_kept_apart(encoded, which[:600])


def test_a_copy_stays_with_its_twin_when_an_encoder_equates_it_with_a_third():
    texts = [form.format(n) for n in range(90) for form in ("x{}!", "x{}", "X{}")]
    index = np.random.default_rng(0).integers(len(texts), size=(700, 2))
    step = Pairwise(CountVectorizer(lowercase=False))
    assert_kept_apart(step.fit_transform(Pairs(texts, index)), index // 3)


@pytest.mark.parametrize(
    "method", [BradleyTerryClassifier, ConfidenceMatchingClassifier]
)
def test_inner_hold_outs_see_that_respelt_noise_teaches_nothing(method):
    which, cells = respelt()
    y = np.diff(np.random.default_rng(0).integers(2, size=90)[which]).ravel()
    # Each spelling gets features of its own, beside those that it shares.
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(4, 5), lowercase=False)
    model = make_pipeline(Pairwise(vectorizer), method(prior=0.5))
    with pytest.warns(WeakFitWarning) as caught:
        model.fit(written_out(cells), y)
    assert any("Little was learnt" in str(each.message) for each in caught)


def one_hot(table):
    return OneHotEncoder().fit_transform(table)


@pytest.mark.parametrize(
    "store", [np.asarray, one_hot, lambda t: pd.DataFrame(t).astype(str)]
)
@pytest.mark.parametrize("levels", [[6], [2, 2, 2], [3, 4, 5, 2], [70, 2]])
def test_a_table_of_few_discrete_columns_splits_and_loses_nothing(store, levels):
    table = np.random.default_rng(0).integers(levels, size=(3000, len(levels)))
    for train, test in ItemDisjointKFold().split(written_out(store(table))):
        assert (len(train), len(test)) == (1200, 300)


def test_a_few_profiles_that_never_meet_their_equal_still_split():
    X = np.random.default_rng(0).integers(2, size=(400, 2, 3))
    X = X[(X[:, 0] != X[:, 1]).any(axis=1)]
    assert sum(len(test) for _, test in ItemDisjointKFold().split(X)) == len(X)


def test_item_scores_takes_a_frame_whose_rows_are_in_one_pair_each():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"size": rng.normal(size=400), "shop": ["a", "b", "b", "a"] * 100}
    )
    pairs, y = written_out(frame), np.sign(np.diff(frame["size"]))[::2]
    encoder = make_column_transformer(
        (OneHotEncoder(), ["shop"]), remainder="passthrough"
    )
    model = make_pipeline(Pairwise(encoder), BradleyTerryClassifier()).fit(pairs, y)
    assert np.corrcoef(item_scores(model, pairs, y).score, frame["size"])[0, 1] > 0.9


@pytest.mark.parametrize("n_items", [150, 5000, 10**6])
@pytest.mark.parametrize("name", [int, "day {}".format])
def test_groups_and_items_are_both_kept_apart(n_items, name):
    rng = np.random.default_rng(0)
    which, days = rng.integers(n_items, size=(1500, 2)), rng.integers(12, size=1500)
    pairs = Pairs(np.arange(n_items), which)
    splits = list(ItemDisjointKFold(3).split(pairs, groups=list(map(name, days))))
    for train, test in splits:
        assert not set(days[train]) & set(days[test])
        assert not set(which[train].flat) & set(which[test].flat)
    if n_items == 10**6:  # the few items that link the days cost only their own pairs
        assert sum(len(test) for _, test in splits) > 1490


@pytest.mark.parametrize(
    ("groups", "message"),
    [([0, 1] * 30, "2 groups.*GroupKFold"), ([0, 1, 2], "3 for 60 pairs")],
)
def test_groups_that_leave_nothing_to_test_on_say_so(groups, message):
    with pytest.raises(ValueError, match=message):
        next(ItemDisjointKFold(3).split(written_out(np.arange(120)), groups=groups))


def test_groups_arrive_by_metadata_routing():
    X = np.random.default_rng(0).normal(size=(300, 2, 1))
    y, days = np.sign(np.diff(X[..., 0])).ravel(), np.arange(300) // 50
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            BradleyTerryClassifier(prior=0.5),
            X,
            y,
            cv=ItemDisjointKFold(3),
            params={"groups": days},
            return_indices=True,
        )
    assert [len(set(days[test])) for test in found["indices"]["test"]] == [2, 2, 2]
