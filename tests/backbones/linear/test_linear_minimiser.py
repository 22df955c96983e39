"""The linear backbone lands where independent solvers of the papers' formulas do."""

from itertools import combinations

import numpy as np
import published
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from synthetic import NEW_ITEMS, PRIOR, difference, draw, make_model, similarity

from skweak_pairs import SupervisedClassifier
from skweak_pairs.backbones import Linear

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def score(point, X):
    return X @ point[:3] + point[3]


def distance(model, point):
    return np.abs(model.decision_function(NEW_ITEMS) - score(point, NEW_ITEMS)).mean()


def as_published(method, **params):
    if method in ("confdiff", "crcr"):
        params["reorder"] = False
    return make_model(method, Linear(l2=0), calibrate=False, **params)


@pytest.mark.parametrize("method", published.PARTIALS)
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_unbiased_risks(method, loss):
    X, y = draw(2000, sharpness=1.5).given_to(method)
    partials = published.PARTIALS[method]
    best = minimize(lambda w: partials(score(w, X), y, PRIOR, loss).sum(), np.zeros(4))
    assert best.success
    assert (
        distance(as_published(method, correction=None, loss=loss).fit(X, y), best.x)
        < 0.02
    )


def solve_with_kinks(partials, slope, gaps=None, pulls=()):
    """Replace each kink by a variable that bounds both branches, and use SLSQP."""
    n_risks = len(partials(np.zeros(4)))
    costs = np.r_[np.zeros(4), np.ones(n_risks), pulls]
    gaps = np.empty((0, 3)) if gaps is None else gaps

    def slack(point):
        risks, gap = partials(point), gaps @ point[:3]
        tops, sizes = point[4 : 4 + n_risks], point[4 + n_risks :]
        return np.r_[tops - risks, tops + slope * risks, sizes - gap, sizes + gap]

    best = minimize(
        lambda point: costs @ point,
        np.r_[np.zeros(4), np.ones(len(costs) - 4)],
        jac=lambda point: costs,
        method="SLSQP",
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-11, "maxiter": 500},
    )
    assert best.success
    return best.x


@pytest.mark.parametrize(
    ("method", "seed"), [("sconf", 2), ("confdiff", 1), ("pcomp", 2)]
)
@pytest.mark.parametrize(("correction", "slope"), [("abs", 1), (0.5, 0.5), (3, 3)])
def test_corrected_risks(method, seed, correction, slope):
    X, y = draw(60, seed=seed).given_to(method)

    def partials(point):
        return published.PARTIALS[method](score(point, X), y, PRIOR)

    best = solve_with_kinks(partials, slope)
    # If every partial risk were zero, the minimiser would not be unique.
    assert np.abs(partials(best)).min() < 1e-7 < partials(best).sum(), "not on a kink"
    assert distance(as_published(method, correction=correction).fit(X, y), best) < 0.02


@pytest.mark.parametrize("alpha", [0.01, 0.05, 1.0])
def test_crcr(alpha):
    data = draw(80, sharpness=3)
    X, c = data.X, data.c
    strong = np.abs(c) > 0.4
    best = solve_with_kinks(
        lambda w: published.confdiff_partials(score(w, X[strong]), c[strong], PRIOR),
        slope=1,
        gaps=X[~strong, 1] - X[~strong, 0],
        pulls=alpha / np.log(np.abs(c[~strong]) + 1.1) / np.sum(~strong),
    )
    model = as_published("crcr", alpha=alpha, theta=0.4).fit(X, c)
    assert distance(model, best) < 0.02


def test_each_correction_changes_the_fit_by_lifting_a_negative_risk():
    data = draw(60)
    lowest, coefs = [], []
    for correction in (None, "relu", "abs"):
        params = {"correction": correction, "calibrate": False, "reorder": False}
        model = make_model("confdiff", Linear(l2=1e-3), **params).fit(data.X, data.c)
        scores = model.decision_function(data.items).reshape(-1, 2)
        lowest.append(published.confdiff_partials(scores, data.c, PRIOR).min())
        coefs.append(model.coef_)
    assert lowest[0] < lowest[1] < lowest[2]
    assert lowest[0] < -0.05
    assert all(np.abs(a - b).max() > 0.05 for a, b in combinations(coefs, 2))


@pytest.mark.parametrize(
    ("method", "implied"),
    [("match_difference", difference), ("match_similarity", similarity)],
)
def test_matching_is_least_squares(method, implied):
    data = draw(500, sharpness=3)
    noise = np.random.default_rng(1).normal(0, 0.1, 500)
    y = np.clip(implied(data.p) + noise, implied(data.p).min().round(), 1)
    best = least_squares(
        lambda w: implied(expit(score(w, data.X))) - y, [2.0, -2.0, 0.0, -2.0]
    )
    model = make_model(method, Linear(l2=0), prior="auto", positive_class="minority")
    assert distance(model.fit(data.X, y), best.x) < 0.02


def test_true_labels_give_logistic_regression():
    data = draw(300, sharpness=2)
    X, y, weights = data.items, data.labels.ravel(), np.arange(600) % 3
    ours = SupervisedClassifier(backbone=Linear(l2=0)).fit(X, y, weights)
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


@pytest.mark.parametrize("method", ["sconf", "confdiff", "crcr", "match_difference"])
@pytest.mark.parametrize("n_features", [3, 150])
def test_a_default_fit_is_near_the_minimiser_at_its_penalty(method, n_features):
    X, y = draw(600, sharpness=3).given_to(method)
    rng = np.random.default_rng(0)
    X = X @ rng.normal(size=(3, n_features)) + 0.3 * rng.normal(
        size=(600, 2, n_features)
    )
    params = {} if method.startswith("match") else {"calibrate": False}
    default = make_model(method, Linear(), **params).fit(X, y)
    exact = make_model(method, Linear(l2=default.backbone_.l2_), **params).fit(X, y)
    gaps = default.predict_proba(X[:, 0]) - exact.predict_proba(X[:, 0])
    assert np.abs(gaps).mean() < 0.01
