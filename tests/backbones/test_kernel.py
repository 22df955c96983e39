"""The kernel backbone."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from synthetic import METHODS, Sample, default_model, difference

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    SameClassClassifier,
    SupervisedClassifier,
)
from skweak_pairs.backbones import Kernel
from skweak_pairs.backbones._kernel.nystroem import Nystroem
from skweak_pairs.export import to_sklearn
from skweak_pairs.inspection import item_scores

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def ring(items):
    """Give a posterior with a mean of about 0.3, which no line can follow."""
    return expit(5 * ((items[..., :2] ** 2).sum(axis=-1) - 2.4))


def draw(n_pairs, truth=ring, n_features=2, seed=0):
    rng = np.random.default_rng(seed)
    p = truth(X := rng.normal(size=(n_pairs, 2, n_features)))
    return Sample(X, p, 1 * (rng.random(p.shape) < p))


def agreement(model, truth=ring):
    items = draw(1000, n_features=model.n_features_in_, seed=99).items
    return np.mean(model.predict(items) == (truth(items) > 0.5))


def matched(data, **params):
    model = ConfidenceMatchingClassifier(backbone=Kernel(**params))
    return model.fit(data.X, data.c)


@given(seed=st.integers(0, 2**16), n_features=st.integers(1, 6))
def test_features_multiply_to_the_kernel_with_any_candidate(seed, n_features):
    points = np.random.default_rng(seed).normal(size=(60, n_features))
    nystroem = Nystroem(candidates := np.vstack([points[:30], points[:5]]))
    nystroem.decorrelate(points)
    products = nystroem.features(points) @ nystroem.features(candidates).T
    assert_allclose(products, rbf_kernel(points, candidates, gamma=1), atol=0.01)
    assert len(nystroem.landmarks) <= 30


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_a_ring(method):
    least = 0.78 if method in ("sd", "pcomp", "pcomp_teacher") else 0.88  # noisy risks
    model = default_model(method, 0.3, backbone=Kernel(n_components=50))
    assert agreement(model.fit(*draw(400).given_to(method))) > least


def test_three_rings_are_three_classes():
    X = draw(1200).X
    kinds = np.digitize(np.linalg.norm(X, axis=2), [0.9, 1.5])
    model = SameClassClassifier(3).fit(X, kinds[:, 0] == kinds[:, 1])
    assert isinstance(model.backbone_, Kernel)
    assert model.score(X[:, 0], kinds[:, 0]) > 0.9


def test_the_width_follows_the_detail():
    def stripes(items):
        return expit(8 * np.sin(6 * items[..., 0]))

    fine = matched(data := draw(500, stripes))
    assert fine.backbone_.gamma_ > matched(draw(500)).backbone_.gamma_
    assert agreement(fine, stripes) > 0.9 > agreement(matched(data, gamma=0.3), stripes)


def test_columns_of_noise_cost_little():
    assert agreement(matched(draw(700, n_features=25))) > 0.9


def test_long_tails_cost_little():
    data, new = draw(400), draw(1000, seed=99).items
    model = ConfidenceMatchingClassifier(backbone="kernel").fit(np.exp(data.X), data.c)
    assert np.mean(model.predict(np.exp(new)) == (ring(new) > 0.5)) > 0.95


def test_few_answers_leave_the_prior_nearer_to_the_truth_than_to_one_half():
    def truth(X):  # with a mean of 0.3, and a last feature that the model cannot see
        return expit(4 * (X[..., 0] + X[..., 1] * X[..., 2] + X[..., -1]) - 3.5)

    priors = []
    for data in (draw(150, truth, 11, seed) for seed in range(6)):
        data.X = data.X[..., :-1]
        priors.append(matched(data).prior_)
    assert np.mean(priors) == pytest.approx(0.3, abs=0.1)


def test_many_items_are_sampled_to_bound_the_features(monkeypatch):
    sizes, features_of = [], Nystroem.features_of

    def recorded(*arguments):
        sizes.append((features := features_of(*arguments)).size)
        return features

    monkeypatch.setattr(Nystroem, "features_of", recorded)
    monkeypatch.setattr("skweak_pairs.backbones._kernel.backbone._MOST_VALUES", 80_000)
    monkeypatch.setattr("skweak_pairs.backbones._kernel.backbone._CHOICE_ROWS", 300)
    assert agreement(matched(draw(3000), n_components=40)) > 0.97
    assert 40_000 < max(sizes) <= 80_000


def test_more_landmarks_than_items_means_all():
    assert (
        matched(draw(50, n_features=30), n_components=10**9).backbone_.n_components_
        == 100
    )


@pytest.mark.parametrize("items", [np.ones((6, 2)), np.zeros((6, 1))])
def test_constant_items_get_the_commoner_class(items):
    model = SupervisedClassifier(backbone="kernel").fit(items, [0, 1, 1, 1, 1, 0])
    assert_allclose(model.predict_proba(items + 1)[:, 1], 2 / 3, atol=0.01)


@pytest.mark.parametrize(
    "params", [{"gamma": 0}, {"gamma": "scale"}, {"n_components": 0}, {"l2": -1}]
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises((ValueError, TypeError), match=next(iter(params))):
        matched(draw(20), **params)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, "named"])
def test_the_export_takes_what_the_model_takes(form):
    def stored(items):
        items = np.column_stack([items, np.zeros(len(items))])
        return pd.DataFrame(items, columns=list("abc")) if is_named else form(items)

    data, is_named = draw(200), form == "named"
    pairs = Pairs(stored(data.items), np.arange(400).reshape(-1, 2))
    model = ConfidenceMatchingClassifier().fit(pairs, data.c)
    saved = pickle.dumps(to_sklearn(model))
    assert b"skweak_pairs" not in saved
    plain, new = pickle.loads(saved), stored(draw(50, seed=1).items)
    assert_allclose(plain.predict_proba(new), model.predict_proba(new), atol=1e-6)
    if is_named:
        with pytest.raises(ValueError, match="same order"):
            plain.predict(new[list("bac")])


def test_item_scores_use_a_curved_model_for_items_of_no_pair():
    rng = np.random.default_rng(0)
    worths = (items := rng.normal(size=(300, 2)))[:, 0] * items[:, 1] * 3
    pairs = Pairs(items, rng.integers(200, size=(1500, 2)))
    y = np.sign(difference(worths[pairs.index]) + rng.logistic(size=1500))
    found = item_scores(BradleyTerryClassifier().fit(pairs, y), pairs, y)
    assert np.corrcoef(found.score[200:], worths[200:])[0, 1] > 0.85


def test_winners_on_an_encoder_get_its_leading_axes_and_a_steady_penalty():
    """The worth curves along two axes that hardly stand out from forty."""
    found, penalties = [], []
    for rng in map(np.random.default_rng, range(4)):
        latent = rng.normal(size=(1400, 40)) * np.r_[2, 2, np.ones(38)]
        items = latent @ np.linalg.qr(rng.normal(size=(40, 40)))[0]
        worth = latent[:, 0] + latent[:, 1] ** 2 / 3
        y = np.sign(worth[1:400:2] - worth[:400:2] + rng.logistic(size=200))
        model = BradleyTerryClassifier(prior=0.5, backbone="kernel")
        scores = model.fit(items[:400].reshape(200, 2, 40), y).decision_function(items)
        found.append(np.corrcoef(scores[400:], worth[400:])[0, 1])
        penalties.append(model.backbone_.l2_)
    assert np.mean(found) > 0.84
    assert max(penalties) < 5 * min(penalties)
    assert_allclose(to_sklearn(model).decision_function(items), scores, atol=1e-6)
