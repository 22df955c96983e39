"""Judging a model without labels."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from published import Population
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import (
    METHODS,
    NEW_ITEMS,
    difference,
    draw,
    make_model,
    posterior,
    similarity,
)

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.exceptions import ConfidenceScaleWarning
from skweak_pairs.metrics import confidence_r2, estimate_accuracy

DATA, HELD_OUT = draw(), draw(500, seed=1)
POSITIVE, NEGATIVE = [4.0, -3.0, 0.0], [-4.0, 3.0, 0.0]


BY_LIKELIHOOD = ("bradley_terry", "same_class")


def fitted(method="match_difference", **params):
    return make_model(method, **params).fit(*DATA.given_to(method))


def true_accuracy(model):
    data = draw(100_000, seed=2)
    p = data.p.ravel()
    return np.where(model.predict(data.items), p, 1 - p).mean()


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
@pytest.mark.parametrize(
    ("method", "sampling"),
    [(method, None) for method in METHODS if method not in BY_LIKELIHOOD]
    + [("sconf", "similar"), ("sconf", "dissimilar")],
)
def test_the_score_of_a_whole_population_is_the_accuracy(method, sampling):
    world = Population([1, 2, 3, 4], [0.9, 0.6, 0.2, 0.1])
    model = fitted(method, prior=world.prior)
    index, chance, y = world.index, world.chance, world.c
    if method.startswith("pcomp"):
        y, chance = np.ones(16), chance * world.survives
    elif method == "sd":
        index, y = np.tile(index, (2, 1)), np.repeat([1, 0], 16)
        chance = np.r_[chance * world.s, chance * (1 - world.s)]
    elif method == "match_both":
        y = np.column_stack([world.s, world.c])
    elif method in ("sconf", "match_similarity"):
        y = world.s
    if sampling:
        model.set_params(sampling=sampling)
        chance = chance * (y if sampling == "similar" else 1 - y)

    for predicted in product([0, 1], repeat=4):
        pairs = Pairs(np.array([NEGATIVE, POSITIVE])[list(predicted)], index)
        expected = world.accuracy(predicted)
        if method in ("sconf", "sd", "match_similarity"):
            expected = max(expected, 1 - expected)
        assert model.score(pairs, y, chance) == pytest.approx(expected, abs=1e-7)


def test_the_score_of_labelled_items_is_their_accuracy():
    items = [POSITIVE, POSITIVE, NEGATIVE, NEGATIVE]
    assert fitted().score(items, [1, 0, 0, 0]) == 0.75
    assert fitted().score(items, [1, -1, -1, -1], sample_weight=[1, 3, 1, 1]) == 0.5


def test_the_score_does_not_depend_on_the_parameters_of_the_risk():
    model = fitted("crcr")
    before = model.score(HELD_OUT.X, HELD_OUT.c)
    model.set_params(alpha=9.0, theta=0.1, correction=None)
    assert model.score(HELD_OUT.X, HELD_OUT.c) == before


@pytest.mark.parametrize("method", ["match_difference", "match_both", "sconf", "pcomp"])
def test_the_interval_covers_the_accuracy_as_often_as_it_says(method):
    model = fitted(method, prior=draw(100_000).p.mean())
    truth = true_accuracy(model)
    estimates = np.array(
        [
            estimate_accuracy(model, *draw(300, seed=seed).given_to(method))
            for seed in range(10, 210)
        ]
    )
    accuracy, low, high = estimates.T
    assert np.all((low >= 0) & (low <= accuracy) & (accuracy <= high) & (high <= 1))
    assert accuracy.mean() == pytest.approx(truth, abs=0.01)
    assert 0.9 <= np.mean((low <= truth) & (truth <= high)) <= 0.99


def shared_items(seed, n_items=150, n_pairs=1500):
    rng = np.random.default_rng(seed)
    items, index = (
        rng.normal(size=(n_items, 3)),
        rng.integers(n_items, size=(n_pairs, 2)),
    )
    return Pairs(items, index), posterior(items)[index]


@pytest.mark.parametrize(
    ("method", "implied"),
    [("match_difference", difference), ("match_similarity", similarity)],
)
def test_the_interval_allows_for_shared_items(method, implied):
    model = fitted(method, prior=draw(100_000).p.mean())
    truth, covered = true_accuracy(model), []
    for seed in range(200):
        pairs, p = shared_items(seed)
        _, low, high = estimate_accuracy(model, pairs, implied(p))
        covered.append(low <= truth <= high)
    assert 0.88 <= np.mean(covered) <= 0.99


def test_equal_rows_are_shared_items_and_repeats_add_no_certainty():
    model, (pairs, p) = fitted(), shared_items(0)
    X, c = pairs.items[pairs.index], difference(p)
    expected = estimate_accuracy(model, pairs, c)
    assert_allclose(estimate_accuracy(model, X, c), expected)
    twice = estimate_accuracy(model, np.vstack([X, X[:, ::-1]]), np.r_[c, -c])
    assert_allclose(twice, expected, atol=1e-4)


def test_a_higher_level_widens_the_interval_and_one_pair_says_nothing():
    model, X, c = fitted(), HELD_OUT.X, HELD_OUT.c
    narrow = estimate_accuracy(model, X, c, confidence_level=0.5)
    wide = estimate_accuracy(model, X, c, confidence_level=0.99)
    assert wide.low < narrow.low < narrow.high < wide.high
    assert narrow.accuracy == model.score(X, c)
    one = np.argmax(c, keepdims=True)
    assert estimate_accuracy(model, X[one], c[one])[1:] == (0, 1)
    with pytest.raises(ValueError, match="confidence_level"):
        estimate_accuracy(model, X, c, confidence_level=95)


def test_uncalibrated_confidences_warn_and_stay_within_bounds():
    with pytest.warns(ConfidenceScaleWarning, match="part of the scale"):
        estimate = estimate_accuracy(fitted(), HELD_OUT.X, HELD_OUT.c / 2)
    assert 0 <= estimate.low <= estimate.accuracy <= estimate.high <= 1


@pytest.mark.parametrize("method", ["sconf", "sd", "crcr", "match_both"])
def test_r2_compares_the_implied_confidences_with_the_given(method):
    model, (X, y) = fitted(method), HELD_OUT.given_to(method)
    p = model.predict_proba(HELD_OUT.items)[:, 1].reshape(-1, 2)
    both = np.column_stack([similarity(p), difference(p)])
    implied = {"crcr": difference(p), "match_both": both}.get(method, similarity(p))
    assert confidence_r2(model, X, y) == pytest.approx(r2_score(y, implied))


def test_metrics_take_a_search_of_a_pipeline_and_r2_can_be_its_scoring():
    pipeline = make_pipeline(Pairwise(StandardScaler()), make_model())
    grid = {"confidencematchingclassifier__backbone__l2": [1.0, 1e-5]}
    search = GridSearchCV(pipeline, grid, scoring=confidence_r2, cv=2)
    search.fit(DATA.X * 50 + 300, DATA.c)
    X, c = HELD_OUT.X * 50 + 300, HELD_OUT.c
    assert search.best_index_ == 1
    assert confidence_r2(FrozenEstimator(search), X, c) > 0.98
    assert estimate_accuracy(search, X, c).accuracy == search.best_estimator_.score(
        X, c
    )


@pytest.mark.parametrize("metric", [estimate_accuracy, confidence_r2])
def test_metrics_refuse_single_items(metric):
    with pytest.raises(ValueError, match="single items"):
        metric(fitted(), NEW_ITEMS, np.zeros(len(NEW_ITEMS)))


def test_order_has_no_r2():
    with pytest.raises(ValueError, match="order alone"):
        confidence_r2(fitted("pcomp"), *DATA.given_to("pcomp"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_interval_allows_for_an_estimated_prior():
    train, test, new = draw(60, prior=0.15), draw(20_000, 0.15, seed=1), []
    for prior in ("auto", 0.15):
        model = make_model(prior=prior).fit(train.X, train.c)
        new.append(estimate_accuracy(model, test.X, test.c))
    (_, low, high), (accuracy, *given) = new
    assert high - low > 3 * np.ptp(given)
    assert low < accuracy < high
