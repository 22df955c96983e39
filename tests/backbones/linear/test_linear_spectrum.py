"""The evidence, and the penalty that follows the items' spectrum."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.special import expit
from scipy.stats import multivariate_normal

from skweak_pairs import ConfidenceMatchingClassifier, Pairs
from skweak_pairs._pairs import Rows
from skweak_pairs.backbones._linear.evidence import _RIDGES, Evidence
from skweak_pairs.backbones._problem import Problem, Term
from skweak_pairs.objectives import WorthLoss

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@given(seed=st.integers(0, 2**16), n_features=st.sampled_from([2, 40]))
def test_the_evidence_is_a_gaussian_likelihood_ratio(seed, n_features):
    rng, n = np.random.default_rng(seed), 20
    items = rng.normal(size=(n, n_features)) / (1 + np.arange(n_features)) ** 2
    y = items[:, 0] + rng.normal(size=n)
    term = Term(Rows(np.arange(n)[:, None], y, np.ones(n)), WorthLoss())
    evidence = Evidence(Problem(items, [term], None, 0), n)
    found = evidence(items[evidence.positions])

    # The mean is free, so only contrasts are observed.
    contrasts = null_space(np.ones((1, n))).T
    x, y = contrasts @ items, contrasts @ y

    def likelihood(shape):
        variance = y @ np.linalg.solve(shape, y) / len(y)
        return multivariate_normal(cov=variance * shape).logpdf(y)

    ridges, noise = _RIDGES[:, 0] * np.sum(x**2), np.eye(n - 1)
    ratios = [likelihood(noise + x @ x.T / r) - likelihood(noise) for r in ridges]
    assert found.log_evidence == pytest.approx(max(ratios), abs=0.01)
    penalty = ridges[np.argmax(ratios)] * np.eye(n_features)
    assert_allclose(
        found.coef[:, 0], np.linalg.solve(x.T @ x + penalty, x.T @ y), atol=0.01
    )


def embedded(seed, axis, n_pairs=40):
    """Give 1,000 items of a decaying spectrum, whose worth lies along one axis."""
    rng = np.random.default_rng(seed)
    latent, rotation = (
        rng.normal(size=(1000, 100)),
        np.linalg.qr(rng.normal(size=(100, 100)))[0],
    )
    items = latent / (1 + np.arange(100)) ** 0.3 @ rotation
    index = np.arange(2 * n_pairs).reshape(-1, 2)
    y = np.diff((expit(3 * latent[:, axis]) + rng.normal(0, 0.2, 1000))[index])[:, 0]
    return Pairs(items, index), y, latent[:, axis]


def linear(pairs, y):
    return ConfidenceMatchingClassifier(prior=0.5, backbone="linear").fit(pairs, y)


def quality(axis, n_pairs=40, only_compared=False):
    found = []
    for pairs, y, worths in (embedded(seed, axis, n_pairs) for seed in range(4)):
        given = (
            Pairs(pairs.items[: 2 * n_pairs], pairs.index) if only_compared else pairs
        )
        found.append(
            np.corrcoef(linear(given, y).decision_function(pairs.items), worths)
        )
    return np.mean(found, axis=0)[0, 1]


def test_the_spectrum_helps_where_the_worth_is_a_wide_direction_and_harms_no_other(
    monkeypatch,
):
    wide, alone, narrow = quality(2), quality(2, 40, True), quality(99, 280)
    chooser = "skweak_pairs.backbones._linear.backbone.choose_spectrum"
    monkeypatch.setattr(chooser, lambda problem: None)
    assert wide > max(quality(2), alone) + 0.02
    assert narrow > quality(99, 280) - 0.01


def test_the_weights_are_those_of_the_given_features():
    pairs, y, _ = embedded(0, 0)
    model, items = linear(pairs, y), pairs.items
    assert model.backbone_._spectrum
    expected = items @ model.coef_[0] + model.intercept_
    assert_allclose(model.decision_function(items), expected, atol=1e-9)


def test_a_wild_item_of_no_pair_is_left_out_of_the_spectrum():
    pairs, y, _ = embedded(0, 0)
    wild = Pairs(np.vstack([pairs.items, np.full(100, 1e200)]), pairs.index)
    assert_allclose(linear(wild, y).coef_, linear(pairs, y).coef_, atol=1e-6)
