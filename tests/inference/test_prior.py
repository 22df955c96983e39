"""Estimating the prior, and naming the classes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from published import Population
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import METHODS, NEW_ITEMS, agreement, draw, make_model, posterior

from skweak_pairs import Pairwise, orient
from skweak_pairs.exceptions import PriorWarning

pytestmark = pytest.mark.filterwarnings("error::skweak_pairs.exceptions.PriorWarning")

DATA = draw(1500)
LABELS = (posterior(NEW_ITEMS) > 0.5).astype(int)
SIMILARITY_METHODS = ["sconf", "sd", "match_similarity"]


@pytest.mark.parametrize("method", ["crcr", "match_difference", "match_both"])
@pytest.mark.parametrize("prior", [0.2, 0.5, 0.8])
def test_the_prior_is_read_off_differences(method, prior):
    data = draw(600, prior)
    model = METHODS[method]().fit(*data.given_to(method))
    low, high = model.prior_bounds_
    assert model.prior_ == pytest.approx(data.p.mean(), abs=0.02)
    assert model.prior_ - 0.03 < low <= model.prior_ <= high < model.prior_ + 0.03
    assert agreement(model, prior) > 0.93


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.ConfidenceScaleWarning")
@pytest.mark.parametrize("method", ["confdiff", "match_difference"])
def test_items_that_are_never_certain_leave_a_wide_range(method):
    data = draw(sharpness=0.3)
    with pytest.warns(PriorWarning, match="cannot identify the prior"):
        model = make_model(method, prior="auto").fit(data.X, data.c)
    low, high = model.prior_bounds_
    assert low < data.p.mean() < high
    assert high - low == pytest.approx(1 - np.ptp(data.p), abs=0.1)


def test_the_mean_similarity_gives_the_exact_prior_of_a_population():
    world = Population([1, 2, 3, 4], [0.95, 0.6, 0.1, 0.02])
    # Each kind of item comes in many slightly different copies.
    items = np.eye(4)[np.tile(world.index, (100, 1))]
    pairs = items + np.random.default_rng(0).normal(0, 1e-3, items.shape)
    model = make_model("sconf", prior="auto", positive_class="minority")
    model.fit(pairs, np.tile(world.s, 100), np.tile(world.chance, 100))
    assert model.prior_ == pytest.approx(world.prior)


@pytest.mark.parametrize("method", SIMILARITY_METHODS)
@pytest.mark.parametrize(
    ("params", "minority_is_positive"),
    [
        ({"prior": "auto", "positive_class": "minority"}, True),
        ({"prior": "auto", "positive_class": "majority"}, False),
        ({"prior": 0.3, "positive_class": "majority"}, True),
        ({"prior": 0.7}, False),
    ],
)
def test_the_prior_or_else_positive_class_names_the_classes(
    method, params, minority_is_positive
):
    model = make_model(method, **params).fit(*DATA.given_to(method))
    assert agreement(model) == pytest.approx(float(minority_is_positive), abs=0.1)
    assert model.prior_ == pytest.approx(0.3 if minority_is_positive else 0.7, abs=0.04)


@pytest.mark.parametrize("method", SIMILARITY_METHODS)
def test_with_neither_the_scores_are_above_zero_for_the_majority(method):
    model = make_model(method, prior="auto").fit(*DATA.given_to(method))
    assert (model.decision_function(DATA.items) > 0).mean() > 0.5
    assert model.prior_ > 0.5


@pytest.mark.parametrize("method", ["sconf", "sd"])
def test_balanced_classes_point_to_matching(method):
    with pytest.raises(ValueError, match="too balanced.*ConfidenceMatchingClassifier"):
        make_model(method, prior="auto").fit(*draw(prior=0.5).given_to(method))


def test_nearly_balanced_classes_get_their_prior_from_a_model():
    data = draw(400, prior=0.4)
    model = make_model("sconf", prior="auto", positive_class="minority")
    with pytest.warns(PriorWarning, match="nearly too balanced"):
        model.fit(data.X, data.s)
    assert model.prior_ == pytest.approx(data.p.mean(), abs=0.02)


def upside_down(backbone="linear"):
    return make_model("match_similarity", backbone, prior=0.7)


@pytest.mark.parametrize("backbone", ["linear", "mlp", "trees"])
def test_orient_flips_in_place_and_only_once(backbone):
    model = upside_down(backbone).fit(DATA.X, DATA.s)
    before, score = model.predict_proba(NEW_ITEMS), model.score(DATA.X, DATA.s)
    for _ in range(2):
        assert orient(model, NEW_ITEMS[:10], LABELS[:10]) is model
        assert_allclose(model.predict_proba(NEW_ITEMS), before[:, ::-1], atol=1e-12)
        assert_allclose([model.prior_, *model.prior_bounds_], 0.3)
    assert model.score(DATA.X, DATA.s) == score
    assert model.prior == 0.7


def in_pipeline(model):
    return make_pipeline(Pairwise(StandardScaler()), "passthrough", model)


def in_search(model):
    return GridSearchCV(model, {}, cv=2)


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        in_pipeline,
        in_search,
        lambda model: in_search(in_pipeline(model)),
        lambda model: in_pipeline(in_search(model)),
    ],
)
def test_orient_reaches_through_pipelines_and_searches(wrap):
    model = wrap(upside_down()).fit(DATA.X * 50 + 300, DATA.s)
    items = NEW_ITEMS * 50 + 300
    assert model.score(items, LABELS) < 0.05
    assert orient(model, items[:10], LABELS[:10]) is model
    assert model.score(items, LABELS) > 0.95


@pytest.mark.parametrize(
    "coded", [lambda y: y == 1, lambda y: 2 * y - 1, lambda y: y[:, None] * 1.0, list]
)
def test_orient_takes_the_usual_codes_and_outvotes_a_wrong_label(coded):
    model = upside_down().fit(DATA.X, DATA.s)
    labels = np.r_[1 - LABELS[0], LABELS[1:10]]
    assert agreement(orient(model, NEW_ITEMS[:10], coded(labels))) > 0.95
    assert_array_equal(np.sign(model.coef_[0, :2]), [1, -1])


def test_orient_refuses_what_it_cannot_use():
    model = upside_down().fit(DATA.X, DATA.s)
    with pytest.raises(ValueError, match="1 for the positive class"):
        orient(model, NEW_ITEMS[:2], ["ham", "spam"])
    with pytest.raises(ValueError, match="inconsistent"):
        orient(model, NEW_ITEMS[:3], [0, 1])
    with pytest.raises(ValueError, match="single items"):
        orient(model, DATA.X[:2], [0, 1])
    with pytest.raises(NotFittedError):
        orient(upside_down(), NEW_ITEMS, LABELS)
    with pytest.raises(TypeError, match="LogisticRegression"):
        orient(LogisticRegression().fit(NEW_ITEMS, LABELS), NEW_ITEMS, LABELS)
    assert model.prior_ == 0.7
