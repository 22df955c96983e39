"""The losses over any number of classes, against sums written out in full."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.metrics import log_loss

from skweak_pairs.objectives import ClassLoss, SameClassLoss

cases = given(st.integers(2, 5), st.integers(0, 1000))


def batch(n_classes, seed):
    """Give scores, their probabilities, answers with rates and classes, and weights."""
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(6, 2, n_classes))
    scores = logits if n_classes > 2 else logits[..., 1] - logits[..., 0]
    y = np.c_[rng.uniform(0.05, 0.95, (6, 3)), rng.integers(n_classes, size=(6, 2))]
    return scores, softmax(logits, axis=-1), y, rng.uniform(1, 3, 6)


@cases
def test_an_answers_chance_sums_over_both_items_classes(n_classes, seed):
    scores, p, y, weights = batch(n_classes, seed)
    same, wrongly, rightly = y.T[:3]
    chance = sum(
        p[:, 0, a] * p[:, 1, b] * (rightly if a == b else wrongly)
        for a, b in product(range(n_classes), repeat=2)
    )
    losses = -same * np.log(chance) - (1 - same) * np.log(1 - chance)
    value, _ = SameClassLoss(n_classes)(scores, y, weights)
    assert value == pytest.approx(np.average(losses, weights=weights))


@cases
def test_the_loss_against_classes_is_the_log_loss(n_classes, seed):
    scores, p, y, weights = batch(n_classes, seed)
    expected = log_loss(
        y[:, 3:].ravel(),
        p.reshape(12, -1),
        sample_weight=weights.repeat(2),
        labels=range(n_classes),
    )
    assert ClassLoss(n_classes)(scores, y, weights)[0] == pytest.approx(expected)


each_loss = pytest.mark.parametrize(
    "make", [SameClassLoss, partial(ClassLoss, smoothing=0.2)]
)


@each_loss
@cases
def test_gradients_are_the_numerical_ones(make, n_classes, seed):
    loss, (scores, _, y, weights) = make(n_classes), batch(n_classes, seed)
    expected = approx_fprime(
        scores.ravel(), lambda flat: loss(flat.reshape(scores.shape), y, weights)[0]
    )
    assert_allclose(loss(scores, y, weights)[1].ravel(), expected, atol=1e-6)


@each_loss
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("stretch", [1, 1e4])
def test_torch_agrees_in_float32_at_any_size_of_score(make, n_classes, stretch):
    torch = pytest.importorskip("torch")
    loss, (scores, _, y, weights) = make(n_classes), batch(n_classes, 0)
    arrays = stretch * scores, y, weights
    found = loss(*(torch.tensor(a).float() for a in arrays))
    for result, expected in zip(found, loss(*arrays), strict=True):
        assert result.dtype == torch.float32
        assert_allclose(result, expected, rtol=1e-4, atol=1e-6)
