"""What a fit learns of its raters, for every classifier that takes them."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import agreement, draw, make_model
from synthetic_winners import GAINS, choices

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.backbones import Linear
from skweak_pairs.exceptions import RaterWarning
from skweak_pairs.metrics import estimate_accuracy
from skweak_pairs.model_selection import ItemDisjointKFold

GRADED = ["match_difference", "match_similarity", "match_both"]
GRADED += ["sconf", "confdiff", "crcr"]
RATED = [*GRADED, "bradley_terry"]
BIASES = np.array([0.3, -0.3, 0, 0, 0, 0, 0, 0, 0])
NAMES = np.array([f"r{number}" for number in range(len(GAINS))])

pytestmark = pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.RaterWarning")


def answers(method, n_pairs=1800, seed=0, gains=GAINS, biases=BIASES):
    """Give pairs with named raters, and their answers."""
    if method == "bradley_terry":
        data = choices(300, 2 * n_pairs, seed=seed, gains=gains, bias=3 * biases)
        return named(data.pairs, NAMES[data.pairs.raters]), data.y
    data, rng = draw(n_pairs, seed=seed), np.random.default_rng(seed)
    who = rng.integers(len(gains), size=n_pairs)

    def given(exact):
        noise = np.where(gains == 0, 0.5, 0.1)[who]
        return rng.normal(0.7 * (gains[who] * exact + biases[who]), noise).clip(-1, 1)

    c, s = given(data.c), (1 + given(2 * data.s - 1)) / 2
    y = {"match_both": np.c_[s, c], "match_similarity": s, "sconf": s}.get(method, c)
    index = np.arange(2 * n_pairs).reshape(-1, 2)
    return Pairs(data.items, index, raters=NAMES[who]), y


def named(pairs, raters):
    return Pairs(pairs.items, pairs.index, raters=raters)


@pytest.mark.parametrize("method", RATED)
def test_gains_biases_and_weights_are_found(method):
    pairs, y = answers(method)
    with pytest.warns(RaterWarning, match=r"Rater\(s\) 'r8' answer backwards"):
        model = make_model(method).fit(pairs, y)
    found = model.raters_
    assert_array_equal(found["rater"], NAMES)
    assert found["n_answers"].tolist() == [np.sum(pairs.raters == n) for n in NAMES]
    assert_allclose(found["gain"], GAINS, atol=0.25)
    assert np.sum((found["gain_low"] < GAINS) & (found["gain_high"] > GAINS)) >= 7
    assert (found["bias"].argmax(), found["bias"].argmin()) == (0, 1)
    assert found["weight"][7] < 0.1 * np.delete(found["weight"], 7).min()
    assert agreement(model) > 0.94


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("backbone", ["linear", "trees", "kernel"])
@pytest.mark.parametrize("method", ["match_difference", "crcr"])
def test_a_busy_backwards_rater_does_not_outvote_the_rest(method, backbone):
    pairs, y = answers(method, gains=np.r_[1, 1, 1, -np.ones(6)], biases=0 * BIASES)
    pairs = named(pairs, np.where(np.isin(pairs.raters, NAMES[3:]), "x", pairs.raters))
    model = make_model(method, backbone)
    assert agreement(model.fit(named(pairs, None), y)) < 0.75
    assert not hasattr(model, "raters_")
    assert agreement(model.fit(pairs, y)) > 0.9
    assert not hasattr(model.fit(named(pairs, None), y), "raters_")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["sconf", "confdiff", "crcr"])
def test_without_calibration_the_published_risks_ignore_the_raters(method):
    pairs, y = answers(method, 600)
    model = make_model(method, calibrate=False).fit(pairs, y)
    published = make_model(method, calibrate=False).fit(named(pairs, None), y)
    assert_array_equal(model.coef_, published.coef_)
    assert_array_equal(model.intercept_, published.intercept_)
    assert model.raters_["gain"][8] < 0


@pytest.mark.parametrize("method", RATED)
def test_few_answers_one_rater_and_a_new_rater(method):
    pairs, y = answers(method, 600, gains=np.ones(9), biases=0 * BIASES)
    raters = np.where(np.arange(len(y)) < 3, "visitor", pairs.raters)
    with warnings.catch_warnings(action="error", category=RaterWarning):
        crowd = make_model(method).fit(named(pairs, raters), y)
        alone = make_model(method).fit(named(pairs, ["me"] * len(y)), y)
    widths = crowd.raters_["gain_high"] - crowd.raters_["gain_low"]
    assert crowd.raters_["gain"][-1] == pytest.approx(1, abs=0.3)
    assert widths.argmax() == len(NAMES)
    assert alone.raters_["gain"] == pytest.approx([1], abs=0.05)
    assert agreement(alone) > 0.93
    strangers = named(pairs, np.char.add("new ", pairs.raters))
    assert crowd.score(strangers, y) == pytest.approx(crowd.score(pairs, y), abs=0.03)


@pytest.mark.parametrize("method", ["match_difference", "sconf"])
def test_held_out_answers_are_judged_by_what_training_showed(method):
    model = make_model(method).fit(*answers(method))
    test = draw(20_000, seed=2)
    actual = model.score(test.items, test.labels.ravel())
    pairs, y = answers(method, seed=1)
    assert model.score(pairs, y) == pytest.approx(actual, abs=0.03)
    assert estimate_accuracy(model, pairs, y).accuracy == model.score(pairs, y)
    # Without their names, the guesser and the one who answers backwards count too.
    assert model.score(named(pairs, None), y) < model.score(pairs, y) - 0.02


@pytest.mark.parametrize("method", ["crcr", "bradley_terry"])
def test_raters_reach_the_classifier_through_a_search(method):
    model = make_pipeline(Pairwise(StandardScaler()), make_model(method))
    grid = {f"{model.steps[-1][0]}__backbone": [Linear(l2=0.1), Linear(l2=0.01)]}
    search = GridSearchCV(model, grid, cv=ItemDisjointKFold(2), error_score="raise")
    search.fit(*answers(method))
    assert search.best_estimator_[-1].raters_["gain"][8] < -0.7
    assert agreement(search) > 0.94


@pytest.mark.parametrize("method", ["match_difference", "bradley_terry"])
def test_the_order_of_the_answers_does_not_matter(method):
    pairs, y = answers(method, 600)
    order = np.random.default_rng(0).permutation(len(y))
    first = make_model(method).fit(pairs, y)
    second = make_model(method).fit(pairs[order], y[order])
    assert_allclose(first.raters_["gain"], second.raters_["gain"], atol=1e-6)
    assert_allclose(first.coef_, second.coef_, atol=1e-4)
