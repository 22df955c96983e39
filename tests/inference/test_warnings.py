"""A fit that is valid but probably not as meant says so."""

import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from synthetic import BACKBONES, METHODS, NEW_ITEMS, PRIOR, draw, make_model

from skweak_pairs.backbones import Linear
from skweak_pairs.exceptions import ConfidenceScaleWarning, PriorWarning, WeakFitWarning

DATA = draw(500)
UNRELATED = draw(500, seed=1)


def said(model, X, y):
    """Give the text of a fit's warnings, by category."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    return {
        category: " ".join(str(w.message) for w in caught if w.category is category)
        for category in {w.category for w in caught}
    }


@pytest.mark.parametrize("method", ["confdiff", "crcr"])
def test_halved_differences_that_are_taken_as_given(method):
    model = make_model(method, calibrate=False)
    warned = said(model, DATA.X, DATA.c / 2)
    assert "part of the scale" in warned[ConfidenceScaleWarning]
    assert not said(make_model(method), DATA.X, DATA.c / 2)
    assert not said(make_model(method), DATA.X, np.round(2 * DATA.c) / 2)


def test_timid_similarities_that_are_taken_as_given():
    warned = said(make_model("sconf", calibrate=False), DATA.X, 0.25 + DATA.s / 2)
    assert "part of the scale" in warned[ConfidenceScaleWarning]


def test_averaged_ratings_that_pass_for_noise():
    y = np.random.default_rng(0).uniform(-2.5, 2.5, 500)
    assert "RatingScaler" in said(make_model(), DATA.X, y)[ConfidenceScaleWarning]


@pytest.mark.parametrize("backbone", [Linear(), *BACKBONES[1:]])
@pytest.mark.parametrize("method", ["sconf", "crcr", "match_difference"])
def test_confidences_unrelated_to_the_items(method, backbone):
    _, y = UNRELATED.given_to(method)
    warned = said(make_model(method, backbone), DATA.X, y)
    assert "Little was learnt" in warned[WeakFitWarning]


def test_unrelated_confidences_give_no_prior():
    assert PriorWarning in said(METHODS["match_difference"](), DATA.X, UNRELATED.c)


def test_the_papers_alpha_predicts_one_class():
    model = make_model("crcr", prior=0.2, alpha=10.0, calibrate=False)
    assert "one class" in said(model, *draw(prior=0.2).given_to("crcr"))[WeakFitWarning]
    assert not model.predict(NEW_ITEMS).any()


def test_an_unbounded_risk_diverges():
    X = np.random.default_rng(0).normal(size=(15, 2, 40))
    model = make_model("confdiff", Linear(l2=0), correction=None, calibrate=False)
    assert "diverged" in said(model, X, DATA.c[:15])[ConvergenceWarning]


def test_the_solver_runs_out_of_iterations():
    model = make_model("crcr", Linear(l2=1e-4, max_iter=2))
    assert "max_iter=2" in said(model, DATA.X, DATA.c)[ConvergenceWarning]


@pytest.mark.parametrize("backbone", [Linear(), *BACKBONES[1:]])
@pytest.mark.parametrize("method", METHODS)
def test_constant_features_warn_and_give_finite_scores(method, backbone):
    X, y = draw(60).given_to(method)
    model = make_model(method, backbone)
    warned = said(model, np.ones_like(X), y)
    assert WeakFitWarning in warned
    assert RuntimeWarning not in warned
    assert np.isfinite(model.decision_function(NEW_ITEMS)).all()


@pytest.mark.parametrize("backbone", [Linear(), *BACKBONES[1:]])
@pytest.mark.parametrize("prior", [PRIOR, "auto"])
def test_nothing_but_ties(backbone, prior):
    model = make_model(backbone=backbone, prior=prior)
    warned = said(model, DATA.X[:100], np.zeros(100))
    assert WeakFitWarning in warned
    assert RuntimeWarning not in warned


@pytest.mark.parametrize("backbone", [Linear(), *BACKBONES[1:]])
@pytest.mark.parametrize("method", ["crcr", "pcomp", "match_similarity"])
@pytest.mark.parametrize("n_pairs", [1, 3, 13])
def test_a_handful_of_pairs_gives_finite_scores(backbone, method, n_pairs):
    rows = np.argsort(-np.abs(DATA.c))[:n_pairs]
    y = {"crcr": DATA.c, "pcomp": np.sign(DATA.c)}.get(method, DATA.s)
    model = make_model(method, backbone)
    assert RuntimeWarning not in said(model, DATA.X[rows], y[rows])
    assert np.isfinite(model.decision_function(NEW_ITEMS)).all()


def test_a_warning_points_at_the_callers_line():
    model = make_model("confdiff", calibrate=False)
    search = GridSearchCV(make_pipeline(model), {}, cv=2)
    for fit in (model.fit, search.fit):
        with pytest.warns(ConfidenceScaleWarning) as caught:
            fit(DATA.X, DATA.c / 2)
        assert {warning.filename for warning in caught} == {__file__}
