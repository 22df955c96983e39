"""Explaining a model from pairs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from synthetic import METHODS, NEW_ITEMS, PRIOR, draw, make_model, posterior

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.inspection import permutation_importance

DATA, HELD_OUT = draw(600), draw(600, seed=1)
INDEX = np.arange(1200).reshape(-1, 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_only_the_features_that_matter_are_important(method):
    model = make_model(method).fit(*DATA.given_to(method))
    found = permutation_importance(model, *HELD_OUT.given_to(method), random_state=0)
    assert found.importances.shape == (3, 5)
    assert_allclose(found.importances_std, found.importances.std(axis=1))
    assert min(found.importances_mean[:2]) > 0.05 > abs(found.importances_mean[2])


def test_it_is_the_fall_in_the_accuracy_that_labels_would_show():
    model, many = make_model().fit(DATA.X, DATA.c), draw(10_000, seed=2)
    found = permutation_importance(model, many.X, many.c, random_state=0)
    p = posterior(many.items, PRIOR)

    def accuracy(items):
        return np.mean(np.where(model.predict(items), p, 1 - p))

    for column, fall in enumerate(found.importances_mean):
        items = many.items.copy()
        items[:, column] = items[::-1, column].copy()
        assert fall == pytest.approx(accuracy(many.items) - accuracy(items), abs=0.015)


@pytest.mark.parametrize("form", ["Pairs", "array"])
def test_a_column_moves_among_the_paired_items_alone(form):
    seen = []
    spy = FunctionTransformer(lambda items: seen.append(items) or items)
    model = make_pipeline(Pairwise(spy), make_model()).fit(DATA.X, DATA.c)
    index = np.column_stack([np.arange(60) % 20, (np.arange(60) + 7) % 20])
    X = Pairs(NEW_ITEMS, index) if form == "Pairs" else NEW_ITEMS[index]
    before, answers = NEW_ITEMS.copy(), np.diff(posterior(NEW_ITEMS[index]))[:, 0]
    permutation_importance(model, X, answers, n_repeats=1, random_state=0)
    last = np.unique(seen[-1], axis=0)
    original = np.unique(NEW_ITEMS[:20], axis=0)
    assert_array_equal(last[:, :2], original[:, :2])
    assert_array_equal(np.sort(last[:, 2]), np.sort(original[:, 2]))
    assert not np.array_equal(last[:, 2], original[:, 2])
    assert_array_equal(NEW_ITEMS, before)


def table(items, make):
    side = np.where(items[:, 0] > 0, "right", "left")
    return make({"side": side, "b": items[:, 1], "noise": items[:, 2]})


@pytest.mark.parametrize("backbone", ["linear", "trees"])
def test_frames_keep_their_types_and_a_search_counts_raw_columns(backbone):
    model = make_model(backbone=backbone)
    if backbone == "linear":
        encoder = make_column_transformer(
            (OneHotEncoder(), ["side"]), remainder=StandardScaler()
        )
        model = GridSearchCV(make_pipeline(Pairwise(encoder), model), {}, cv=2)
    found = []
    for make in (lambda d: pd.DataFrame(d, index=[7] * 1200), pl.DataFrame):
        model.fit(Pairs(table(DATA.items, make), INDEX), DATA.c)
        pairs = Pairs(table(HELD_OUT.items, make), INDEX)
        result = permutation_importance(model, pairs, HELD_OUT.c, random_state=0)
        assert pairs.items.equals(table(HELD_OUT.items, make))
        found.append(result.importances_mean)
    assert_allclose(*found)
    assert min(found[0][:2]) > 0.05 > abs(found[0][2])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (Pairs(sparse.csr_array(DATA.items), INDEX), {}, "toarray"),
        (Pairs(["a text"] * 1200, INDEX), {}, "texts or images"),
        (DATA.X[..., None], {}, "texts or images"),
        (DATA.X[:, 0], {}, "Expected pairs"),
        (DATA.X, {"n_repeats": 0}, "n_repeats"),
    ],
)
def test_what_cannot_be_shuffled_is_explained(X, options, message):
    model = make_model().fit(DATA.X, DATA.c)
    with pytest.raises((TypeError, ValueError), match=message):
        permutation_importance(model, X, DATA.c, **options)


def test_only_fitted_trees_have_feature_importances():
    model = make_model(backbone="trees")
    with pytest.raises(NotFittedError):
        model.feature_importances_  # noqa: B018
    gains = model.fit(DATA.X, DATA.c).backbone_.booster_.feature_importance("gain")
    assert_allclose(model.feature_importances_, gains / gains.sum())
    assert not hasattr(make_model().fit(DATA.X, DATA.c), "feature_importances_")
