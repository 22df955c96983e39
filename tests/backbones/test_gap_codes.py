"""A code for a gap is not read as an amount, in training or in predictions."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import (
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    agreement,
    difference,
    draw,
    make_model,
    need_torch,
    posterior,
)

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.active import suggest_pairs
from skweak_pairs.backbones import TorchModule
from skweak_pairs.backbones._outliers import find_gap_codes
from skweak_pairs.export import to_sklearn

DATA, INDEX = draw(800), np.arange(1600).reshape(-1, 2)


def coded(X, code=-9999, share=0.2, column=1):
    X = X.copy()
    X[np.random.default_rng(1).random(X.shape[:-1]) < share, column] = code
    return X


def fit(model, X, y):
    with pytest.warns(UserWarning, match="read as a code for a gap"):
        return model.fit(X, y)


@pytest.mark.parametrize("method", METHODS)
def test_the_other_items_lose_little_and_new_gaps_are_not_certain(method):
    X, y = DATA.given_to(method)
    clean = agreement(make_model(method).fit(X, y))
    model = fit(make_model(method), coded(X), y)
    assert agreement(model) > clean - 0.04
    gaps = model.predict(coded(NEW_ITEMS, share=1))
    assert np.mean(gaps == (posterior(NEW_ITEMS) > 0.5)) > 0.74  # one class gives 0.7


@pytest.mark.parametrize("backbone", ["linear", "mlp"])
@pytest.mark.parametrize("form", [np.float32, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(("code", "share"), [(999.9, 0.01), (32767, 0.3), (-1e30, 0.6)])
def test_any_code_in_any_container(code, share, form, backbone):
    items = form(coded(DATA.items, code, share))
    model = fit(make_model(backbone=backbone), Pairs(items, INDEX), DATA.c)
    assert np.mean(model.predict(form(NEW_ITEMS)) == (posterior(NEW_ITEMS) > 0.5)) > 0.9
    assert (
        0.15 < model.predict_proba(form(coded(NEW_ITEMS, code, 1)))[:, 1].mean() < 0.45
    )


def test_a_code_is_found_after_a_scaler_has_changed_it():
    model = make_pipeline(Pairwise(StandardScaler()), make_model())
    assert agreement(fit(model, coded(DATA.X), DATA.c)) > 0.95


def test_a_code_that_marks_the_class_is_learnt():
    rng = np.random.default_rng(0)
    X, is_capped = rng.normal(size=(800, 2, 2)), rng.random((800, 2)) < 0.1
    p = np.where(is_capped, 1, expit(6 * X[..., 0] - 6))
    X[is_capped, 1] = 99999
    model = fit(make_model(prior=p.mean()), X, difference(p))
    assert model.predict([[0, 99999], [0, 3]]).tolist() == [1, 0]


RNG = np.random.default_rng(0)
AMOUNTS = RNG.lognormal(8.5, 1, 3000) * (RNG.random(3000) < 0.1)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (np.r_[RNG.integers(1, 6, 500), 98, 99, 99], [98, 99]),
        (np.r_[RNG.integers(2, size=500), [99] * 200], [99]),
        (np.r_[RNG.uniform(0, 2000, 500), -999], [-999]),
        (np.r_[RNG.integers(1900, 2020, 500), [-1] * 40], [-1]),
        (np.r_[RNG.normal(100, 1, 500), [0] * 200], []),
        (np.minimum(AMOUNTS, 9999), []),
        (np.r_[AMOUNTS, [99999] * 15], []),
        (RNG.choice([0, 5, 100], 500), []),
        (RNG.choice([0, 999], 500), []),
        (RNG.integers(-9, 10, 500), []),
        (RNG.standard_cauchy(500), []),
    ],
)
def test_codes_are_told_from_caps_and_plain_values(values, codes):
    for form in (np.asarray, sparse.csr_array):
        found = find_gap_codes(form(1.0 * values[:, None]), np.ones(len(values)))
        assert [code for _, code, _ in found] == codes


def test_the_export_refuses_and_its_advice_gives_the_same_model():
    X, new = coded(DATA.X), coded(NEW_ITEMS)
    model = fit(make_model(), X, DATA.c)
    assert model.coef_.shape == (1, 3)
    with pytest.raises(
        ValueError, match="-9999 marks a gap in column 1.*SimpleImputer"
    ):
        to_sklearn(model)
    step = Pairwise(SimpleImputer(missing_values=-9999, add_indicator=True))
    plain = to_sklearn(make_pipeline(step, make_model()).fit(X, DATA.c))
    assert_allclose(plain.predict_proba(new), model.predict_proba(new), atol=0.02)


def test_a_module_of_the_user_s_own_keeps_its_width():
    module = need_torch().nn.Linear(3, 1)
    backbone = TorchModule(module, normalize=True, **QUICK_NETWORK)
    assert agreement(fit(make_model(backbone=backbone), coded(DATA.X), DATA.c)) > 0.9


def test_pairs_can_be_suggested_among_items_with_gaps():
    pairs = Pairs(coded(DATA.items), INDEX)
    model = fit(make_model(backbone="mlp"), pairs, DATA.c)
    assert len(suggest_pairs(model, pairs, 5, random_state=0)) == 5


def test_a_short_text_among_long_ones_draws_no_warning():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=300)
    texts = [" ".join(f"w{k}" for k in rng.integers(400, size=2000)) for _ in labels]
    texts = [
        "w1",
        *(t + " yes" * 30 * k for t, k in zip(texts[1:], labels[1:], strict=True)),
    ]
    model = make_pipeline(Pairwise(TfidfVectorizer()), make_model(prior=0.5))
    with warnings.catch_warnings(action="error"):
        model.fit(Pairs(texts, INDEX[:150]), difference(labels[INDEX[:150]]))
