"""Many pairs take other paths through the linear backbone, to the same answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from synthetic import NEW_ITEMS, agreement, difference, draw, make_model, posterior

from skweak_pairs import Pairs
from skweak_pairs.backbones import Linear

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def probabilities(model, items=NEW_ITEMS):
    return model.predict_proba(items)[:, 1]


@pytest.mark.parametrize(
    "method", ["sconf", "confdiff", "crcr", "pcomp", "match_difference", "match_both"]
)
def test_many_copies_of_the_pairs_give_the_model_of_one(method):
    X, y = draw(1001, sharpness=3).given_to(method)
    params = {} if method.startswith("match") else {"calibrate": False}
    if method in ("confdiff", "crcr"):
        params["reorder"] = False
    rows = np.tile(np.arange(len(y)), 110_000 // len(y))
    small = make_model(method, **params).fit(X, y)
    large = make_model(method, **params).fit(X[rows], y[rows])
    assert_allclose(probabilities(large), probabilities(small), atol=0.01)


@pytest.mark.parametrize("method", ["sconf", "crcr", "match_similarity"])
def test_defaults_on_many_pairs_follow_the_bayes_rule(method):
    model = make_model(method, Linear()).fit(*draw(45_000).given_to(method))
    assert agreement(model) > 0.98


def widened(items):
    """Add enough features that the data is too large to be centred in a copy."""
    noise = np.random.default_rng(0).integers(-8, 9, (*items.shape[:-1], 22)) / 4
    # Multiples of 1/64 lose nothing in float32, even after an offset.
    return np.concatenate([np.round(items * 64) / 64, noise], axis=-1)


@pytest.fixture(scope="module")
def wide():
    data = draw(45_000, sharpness=3)
    X = widened(data.X)
    return X, data.c, probabilities(make_model().fit(X, data.c), widened(NEW_ITEMS))


STORED = {
    "float32": lambda X: X.astype(np.float32),
    "float32 with a small offset": lambda X: (X + 20).astype(np.float32),
    "float32 with a large offset": lambda X: (X + 1e5).astype(np.float32),
    "other units": lambda X: X * 1e6 + 1e9,
    "int16": lambda X: (X * 64).astype(np.int16),
    "strided": lambda X: np.repeat(X, 2, axis=-1)[..., ::2],
}


@pytest.mark.parametrize("form", STORED)
def test_the_form_of_large_data_changes_nothing(wide, form):
    X, c, expected = wide
    model = make_model().fit(STORED[form](X), c)
    found = probabilities(model, STORED[form](widened(NEW_ITEMS)))
    assert_allclose(found, expected, atol=2e-3)


def test_many_pairs_over_few_items():
    rng = np.random.default_rng(0)
    items, index = rng.normal(size=(2000, 3)), rng.integers(2000, size=(120_000, 2))
    model = make_model(backbone=Linear(), prior="auto")
    model.fit(Pairs(items, index), difference(posterior(items)[index]))
    assert np.abs(probabilities(model) - posterior(NEW_ITEMS)).mean() < 0.01


def test_thousands_of_empty_sparse_columns_change_nothing():
    def padded(items):
        return sparse.hstack([items, sparse.csr_array((len(items), 3000))], "csr")

    data = draw(sharpness=3)
    pairs = Pairs(padded(data.items), np.arange(800).reshape(-1, 2))
    found = probabilities(make_model().fit(pairs, data.c), padded(NEW_ITEMS))
    assert_allclose(found, probabilities(make_model().fit(data.X, data.c)), atol=2e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["crcr", "match_difference"])
def test_a_feature_too_rare_for_the_starting_sample_is_learnt(method):
    data = draw(45_000)
    sampled = np.random.default_rng(0).choice(45_000, 20_000, replace=False)
    unsampled = np.setdiff1d(np.arange(45_000), sampled)
    flagged = unsampled[data.p[unsampled, 1] < 0.01][:40]
    X = np.concatenate([data.X, np.zeros((45_000, 2, 1))], axis=2)
    X[flagged, 1, 3], data.p[flagged, 1] = 1, 1
    model = make_model(
        method, Linear(l2=1e-6), **({"alpha": 0.01} if method == "crcr" else {})
    )
    assert model.fit(X, data.c).coef_[0, 3] > 1
