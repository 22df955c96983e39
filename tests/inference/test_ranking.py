"""Item scores on designs that are not random, against the plain fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.inspection import item_scores


def ranked(n_items, index, y, counts=None, **known):
    pairs = Pairs(np.eye(n_items), index, **known)
    model = BradleyTerryClassifier().fit(pairs, y, counts)
    return item_scores(model, pairs, y, sample_weight=counts)


def answered(worth, index, votes, lean=0.0):
    index = np.repeat(index, votes, axis=0)
    odds = np.diff(worth[index])[:, 0] + lean
    return index, np.sign(np.random.default_rng(0).logistic(odds))


def plain_fit(n_items, index, y):
    """Give the maximum-likelihood worths, and their errors about the mean."""
    steps = np.diff(np.eye(n_items)[index], axis=1)[:, 0]
    model = LogisticRegression(C=1e8, fit_intercept=False, tol=1e-10, max_iter=5000)
    chances = model.fit(steps, y).predict_proba(steps)
    information = steps.T @ (chances.prod(axis=1)[:, None] * steps)
    return model.coef_[0], np.diag(np.linalg.pinv(information, rcond=1e-10)) ** 0.5


def ladder(n_items):
    return np.c_[np.arange(n_items - 1), np.arange(1, n_items)]


@pytest.mark.parametrize(
    ("n_items", "index"), [(15, ladder(15)), (70, ladder(70)), (2, ladder(2))]
)
def test_a_ladder_with_the_lower_level_first_is_the_plain_fit(n_items, index):
    index, y = answered(0.5 * np.arange(n_items), index, 200)
    (score, std), (worths, errors) = (f(n_items, index, y) for f in (ranked, plain_fit))
    assert_allclose(score - score.mean(), worths, rtol=0.02, atol=0.02)
    assert_allclose(std, errors, rtol=0.03)


def test_one_vote_on_each_rung_gives_the_order_and_no_certainty():
    score, std = ranked(10, ladder(10), np.ones(9))
    assert np.all(np.diff(score) > 0)
    assert np.all(np.diff(score) < std[1:])


WORTH, ALL_PAIRS = np.linspace(-1, 1, 6), np.argwhere(1 - np.eye(6))


def test_a_weight_counts_as_that_many_rows():
    index, y = answered(WORTH, ALL_PAIRS, 20)
    table, counts = np.unique(np.c_[index, y], axis=0, return_counts=True)
    once, tenfold = (ranked(6, table[:, :2], table[:, 2], k * counts) for k in (1, 10))
    assert_allclose(once, ranked(6, index, y), atol=1e-6)
    assert_allclose(tenfold.std, once.std / 10**0.5, rtol=0.03)


def test_weights_below_one_are_only_relative():
    index, y = answered(WORTH, ALL_PAIRS, 5)
    assert_allclose(ranked(6, index, y, np.full(150, 1 / 150)), ranked(6, index, y))


def test_a_table_with_its_own_mirror_image_says_no_more():
    index, y = answered(WORTH, ALL_PAIRS, 5)
    mirrored = ranked(6, np.r_[index, index[:, ::-1]], np.r_[y, -y])
    assert_allclose(mirrored.std, ranked(6, index, y).std, rtol=0.03)


def test_the_lean_is_the_intercept_of_the_plain_fit():
    index, y = answered(WORTH, ALL_PAIRS, 40, lean=-0.6)
    pairs = Pairs(np.eye(6), index, raters=np.zeros(len(y)))
    steps = np.diff(np.eye(6)[index], axis=1)[:, 0]
    expected = LogisticRegression(C=1e6).fit(steps, y).intercept_
    found = BradleyTerryClassifier().fit(pairs, y).raters_["bias"]
    assert_allclose(found, expected, atol=0.03)


def test_groups_that_nothing_links_are_not_placed_against_each_other():
    index, y = answered(np.r_[WORTH, WORTH + 4], np.r_[ALL_PAIRS, ALL_PAIRS + 6], 20)
    with pytest.warns(WeakFitWarning, match="No pair links these 2 groups"):
        score, std = ranked(12, index, y)
    assert std.min() > 3
    alone = ranked(12, index[:600], y[:600])
    assert_allclose(np.diff(alone.score[:6]), np.diff(score[:6]), atol=0.02)
