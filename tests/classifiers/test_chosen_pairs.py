"""Pairs that were not drawn at random say nothing of the prior or the accuracy."""

import warnings

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import PRIOR, agreement, difference, draw, make_model, posterior

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.metrics import estimate_accuracy

ITEMS = draw(3000).items
P = posterior(ITEMS)
_RNG = np.random.default_rng(0)
# 100 random pairs, then 400 of which nearly two items in three are positive.
INDEX = np.r_[
    _RNG.choice(6000, (100, 2)), _RNG.choice(6000, (400, 2), p=(w := P + 0.1) / w.sum())
]
MARKED = Pairs(ITEMS, INDEX, suggested=np.arange(500) >= 100)
UNMARKED, C = Pairs(ITEMS, INDEX), difference(P[INDEX])
RISKS = ["confdiff", "crcr", "pcomp", "sconf", "sd"]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def answers(method):
    same = P[INDEX].prod(axis=1) + (1 - P[INDEX]).prod(axis=1)
    kinds = {"sconf": same, "match_similarity": same, "sd": same.round()}
    return kinds.get(method, np.sign(C) if method in ("pcomp", "bradley_terry") else C)


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("method", ["match_difference", "crcr", "match_similarity"])
def test_the_prior_is_that_of_the_pool(method, in_pipeline):
    params = {"positive_class": "minority"} if "similarity" in method else {}
    last = make_model(method, prior="auto", **params)
    model = make_pipeline(Pairwise(StandardScaler()), last) if in_pipeline else last
    model.fit(MARKED, answers(method))
    assert last.prior_ == pytest.approx(PRIOR, abs=0.03)
    model.fit(UNMARKED, answers(method))
    assert last.prior_ > PRIOR + 0.05


@pytest.mark.parametrize("backbone", ["linear", "trees"])
@pytest.mark.parametrize("method", ["match_difference", "bradley_terry"])
def test_a_given_prior_is_met_on_the_pool(method, backbone):
    model = make_model(method, backbone).fit(MARKED, answers(method))
    assert model.predict_proba(ITEMS)[:, 1].mean() == pytest.approx(PRIOR, abs=0.03)
    assert agreement(model) > 0.9


@pytest.mark.parametrize("method", ["match_difference", "bradley_terry"])
def test_accuracy_comes_from_the_random_pairs_alone(method):
    model = make_model(method).fit(MARKED, answers(method))
    index = INDEX % 50  # winners need items that recur
    y = difference(P[index]) if "match" in method else np.sign(difference(P[index]))
    marked, unmarked = (
        Pairs(ITEMS, index, suggested=MARKED.suggested),
        Pairs(ITEMS, index),
    )
    expected = estimate_accuracy(model, unmarked[:100], y[:100])
    assert estimate_accuracy(model, marked, y) == expected
    assert estimate_accuracy(model, unmarked, y) != expected
    with pytest.raises(ValueError, match="only pairs drawn at random"):
        estimate_accuracy(model, marked[100:], y[100:])


def test_so_does_the_score():
    model, weights = make_model().fit(MARKED, C), np.arange(500) % 3
    expected = model.score(UNMARKED[:100], C[:100], weights[:100])
    assert model.score(MARKED, C, weights) == expected
    assert model.score(UNMARKED, C, weights) != expected


@pytest.mark.parametrize("method", [*RISKS, "match_difference", "bradley_terry"])
def test_only_the_published_risks_warn_and_only_of_chosen_pairs(method):
    def warns(pairs, y):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", WeakFitWarning)
            make_model(method).fit(pairs, y)
        return any("assumes pairs drawn at random" in str(w.message) for w in caught)

    assert warns(MARKED, answers(method)) == (method in RISKS)
    assert not warns(MARKED[:100], answers(method)[:100])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", RISKS)
def test_the_published_risks_learn_from_the_random_pairs_alone(method):
    y, random = answers(method), ~MARKED.suggested
    expected = make_model(method).fit(MARKED[random], y[random]).coef_
    assert make_model(method).fit(MARKED, y).coef_ == pytest.approx(expected)
    with pytest.raises(ValueError, match="all were suggested"):
        make_model(method).fit(MARKED[~random], y[~random])
