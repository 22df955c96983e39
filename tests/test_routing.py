"""Weights and groups under scikit-learn's metadata routing."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.fixes import parse_version
from synthetic import METHODS, NEW_ITEMS, draw, make_model

from skweak_pairs import Pairs, Pairwise

DATA = draw(200)
PAIRS = Pairs(DATA.items, np.arange(400).reshape(-1, 2))
WEIGHTS, GROUPS = 1 + 3 * (DATA.X[:, 0, 2] > 0), np.arange(200) % 5
CHAIN = np.array([[0, 1], [1, 2], [4, 5]])


@pytest.fixture(autouse=True)
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def weighted(method="match_difference"):
    model = make_model(method).set_fit_request(sample_weight=True)
    return model.set_score_request(sample_weight=True)


def scaler(request=True):
    return StandardScaler().set_fit_request(sample_weight=request)


class Noting(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, sample_weight=None, groups=None):
        self.weights_, self.groups_ = sample_weight, groups
        return self

    def transform(self, X):
        return X


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_weights_reach_the_classifier_past_a_silent_transformer(method):
    X, y = DATA.given_to(method)
    step, weights = Pairwise(StandardScaler()), WEIGHTS[: len(X)]
    model = make_pipeline(step, weighted(method)).fit(X, y, sample_weight=weights)
    alone = weighted(method).fit(step.transform(X), y, weights)
    assert_allclose(step.transformer_.mean_, X.mean(axis=(0, 1)))
    assert_allclose(model[-1].coef_, alone.coef_)
    X = X + np.sin(X[::-1])  # so that no model is always right
    expected = alone.score(step.transform(X), y, weights)
    assert model.score(X, y, sample_weight=weights) == pytest.approx(expected)
    assert model.score(X, y) != pytest.approx(expected)


@pytest.mark.parametrize("X", [DATA.X, PAIRS], ids=["array", "Pairs"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_transformer_that_asks_counts_a_weight_as_repeats(X, nested):
    step = Pairwise(make_pipeline(scaler()) if nested else scaler())
    model = make_pipeline(step, weighted()).fit(X, DATA.c, sample_weight=WEIGHTS)
    repeated = clone(model).fit(DATA.X.repeat(WEIGHTS, 0), DATA.c.repeat(WEIGHTS))
    assert_allclose(step.transform(NEW_ITEMS), repeated[0].transform(NEW_ITEMS))


def test_an_alias_gives_the_transformer_weights_of_its_own():
    step = Pairwise(scaler("for_scaler"))
    model = make_pipeline(step, make_model()).fit(PAIRS, DATA.c, for_scaler=WEIGHTS)
    expected = np.average(DATA.X.mean(axis=1), 0, WEIGHTS)
    assert_allclose(model[0].transformer_.mean_, expected)


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_an_items_weight_is_the_mean_over_its_pairs(method):
    labels = [None, None, None, None, None, None, 1]
    step = Pairwise(Noting().set_fit_request(sample_weight=True))
    pairs = Pairs(np.eye(7), CHAIN, labels=labels)
    getattr(step, method)(pairs, sample_weight=[1, 2, 6])
    assert_array_equal(step.transformer_.weights_, [1, 1.5, 2, 6, 6, 3])


def test_an_items_group_is_that_of_its_pairs_or_is_refused():
    step = Pairwise(Noting().set_fit_request(groups=True))
    pairs = Pairs(np.eye(7), CHAIN)
    step.fit_transform(pairs, groups=["a", "a", "b"])
    assert step.transformer_.groups_.tolist() == list("aaabb")
    with pytest.raises(ValueError, match="groups.*disagree"):
        step.fit(pairs, groups=["a", "b", "b"])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        step.fit(pairs, groups=list("aaaabbb"))


def test_single_items_keep_their_own_weights():
    step = Pairwise(scaler()).fit(DATA.X[:, 0], sample_weight=WEIGHTS)
    assert_allclose(step.transformer_.mean_, np.average(DATA.X[:, 0], 0, WEIGHTS))


def test_metadata_that_nothing_requested_is_refused():
    with pytest.raises(TypeError, match="sample_weight"):
        Pairwise(StandardScaler()).fit(PAIRS, sample_weight=WEIGHTS)


def test_without_routing_a_prefix_reaches_the_transformer():
    with config_context(enable_metadata_routing=False):
        model = make_pipeline(Pairwise(Noting()), make_model())
        model.fit(PAIRS, DATA.c, pairwise__sample_weight=WEIGHTS)
    assert_array_equal(model[0].transformer_.weights_, WEIGHTS.repeat(2))


@pytest.mark.parametrize("X", [DATA.X, PAIRS], ids=["array", "Pairs"])
def test_searches_split_by_groups_and_weigh_each_fold(X):
    model, cv = make_pipeline(Pairwise(scaler()), weighted()), GroupKFold(2)
    expected = [
        clone(model)
        .fit(X[train], DATA.c[train], sample_weight=WEIGHTS[train])
        .score(X[test], DATA.c[test], sample_weight=WEIGHTS[test])
        for train, test in cv.split(DATA.c, groups=GROUPS)
    ]
    params = {"sample_weight": WEIGHTS, "groups": GROUPS}
    scoring = None
    if parse_version(sklearn.__version__).release < (1, 8):  # for any Pipeline
        scoring = check_scoring(model).set_score_request(sample_weight=True)
    search = GridSearchCV(
        model, {"pairwise__transformer__with_std": [True]}, cv=cv, scoring=scoring
    )
    assert search.fit(X, DATA.c, **params).best_score_ == pytest.approx(
        np.mean(expected)
    )
    found = cross_validate(model, X, DATA.c, cv=cv, scoring=scoring, params=params)
    assert_allclose(found["test_score"], expected)
