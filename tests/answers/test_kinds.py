"""Each kind of answer agrees with the probabilities that it stands for."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.metrics import r2_score

from skweak_pairs._answers import Both, Difference, Order, SameClass, Similarity
from skweak_pairs._pairs import Rows
from skweak_pairs.objectives import MatchingLoss

CONFIDENCES = [Difference(), Similarity(), SameClass(), Both()]
INDEX = np.array([[0, 1], [2, 3], [3, 0], [1, 2]])

posteriors = arrays(float, 4, elements=st.floats(0.01, 0.99))


def each(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: type(kind).__name__)


def mean_answer(kind, p, q):
    """Average the answers about two items over the classes that they can have."""
    answers, chances = [], []
    for a, b in product((0, 1), repeat=2):
        chance = (p if a else 1 - p) * (q if b else 1 - q)
        if isinstance(kind, Order):
            # Each order that the classes do not contradict is drawn equally often.
            possible = [order for order in (-1, 1) if order * (b - a) >= 0]
        else:
            both = [a == b, b - a]
            possible = [{Difference: b - a, Both: both}.get(type(kind), a == b)]
        answers += possible
        chances += [chance] * len(possible)
    return np.average(answers, axis=0, weights=chances)


@each([*CONFIDENCES, Order()])
@given(p=posteriors)
def test_the_implied_answer_is_the_mean_answer(kind, p):
    expected = [mean_answer(kind, *pair) for pair in p[INDEX]]
    assert_allclose(kind.implied(*p[INDEX].T), expected, atol=1e-12)


@each([*CONFIDENCES, Order()])
@given(p=posteriors, where=arrays(bool, 4))
def test_swapping_a_pair_keeps_its_answer_true(kind, p, where):
    rows = kind.swap(Rows(INDEX, kind.implied(*p[INDEX].T), np.ones(4)), where)
    assert_array_equal(rows.index, np.where(where[:, None], INDEX[:, ::-1], INDEX))
    assert_allclose(rows.y, kind.implied(*p[rows.index].T), atol=1e-12)


@each([*CONFIDENCES, Order()])
def test_only_some_kinds_can_tell_the_classes_apart(kind):
    p = np.array([[0.9], [0.3]])
    assert kind.names_classes != np.allclose(kind.implied(*p), kind.implied(*(1 - p)))


@each(CONFIDENCES)
@given(p=posteriors)
def test_matching_fits_what_the_kind_implies(kind, p):
    y = kind.implied(*p[INDEX].T) + 0.1
    value, _ = MatchingLoss(kind.signal)(logit(p[INDEX]), y, np.ones(4))
    assert value == pytest.approx(0.01 * y[0].size)


@each(CONFIDENCES)
def test_the_held_out_loss_is_one_minus_r2_over_both_orders(kind):
    truth, p, weights = np.random.default_rng(0).random((3, 4))
    rows = Rows(INDEX, kind.implied(*truth[INDEX].T), weights)
    both_orders = np.vstack([INDEX, INDEX[:, ::-1]])
    r2 = r2_score(
        kind.implied(*truth[both_orders].T),
        kind.implied(*p[both_orders].T),
        sample_weight=np.tile(weights, 2),
        multioutput="variance_weighted",
    )
    assert kind.held_out_loss(logit(p[INDEX]), rows) == pytest.approx(1 - r2)
