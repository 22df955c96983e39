"""Ordinary faults of a table cost little, or are named."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from synthetic import (
    BACKBONES,
    METHODS,
    NEW_ITEMS,
    SOME_MODELS,
    agreement,
    difference,
    draw,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.backbones import MLP, Linear
from skweak_pairs.exceptions import ConfidenceScaleWarning, WeakFitWarning
from skweak_pairs.metrics import estimate_accuracy

DATA = draw(600)
INDEX = np.arange(1200).reshape(-1, 2)

SPOILT = {
    "a sentinel": lambda X: X[5, 0, :1].fill(99999),
    "a repeated sentinel": lambda X: X[::100, 1, 1].fill(-999),
    "a row in other units": lambda X: np.multiply(X[7, 1], 1000, out=X[7, 1]),
}


def spoilt(X, fault="a sentinel"):
    X = X.copy()
    SPOILT[fault](X)
    return X


@pytest.mark.parametrize("fault", SPOILT)
@pytest.mark.parametrize("method", METHODS)
def test_wild_values_cost_a_linear_model_little(method, fault):
    X, y = DATA.given_to(method)
    clean = agreement(make_model(method, Linear()).fit(X, y))
    with pytest.warns(UserWarning, match="far from all the others in column"):
        model = make_model(method, Linear()).fit(spoilt(X, fault), y)
    assert agreement(model) > clean - 0.025
    items = (X if "sentinel" in fault else spoilt(X, fault)).reshape(-1, 3)
    linear = items @ model.coef_[0] + model.intercept_
    assert_allclose(model.decision_function(items), linear, atol=1e-8)


@pytest.mark.parametrize("backbone", ["linear", "mlp"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, np.float32])
def test_a_sentinel_in_any_container_is_pulled_in_and_left_in_place(backbone, form):
    items = form(spoilt(DATA.X).reshape(-1, 3))
    labelled = SupervisedClassifier(backbone=small_backbone(backbone), random_state=0)
    with pytest.warns(UserWarning, match="99999 .* column 0"):
        assert agreement(labelled.fit(items, DATA.labels.ravel())) > 0.95
    assert items.max() == 99999


@pytest.mark.filterwarnings("error")
def test_skewed_and_mostly_zero_columns_are_not_wild():
    rng = np.random.default_rng(0)
    counts, flags = rng.poisson(0.05, (600, 2, 1)), rng.random((600, 2, 1)) < 0.01
    skewed = rng.lognormal(size=(600, 2, 1))
    make_model().fit(np.concatenate([DATA.X, counts, flags, skewed], axis=2), DATA.c)


def test_a_rare_class_that_only_wild_values_mark_is_still_learnt():
    rng = np.random.default_rng(0)
    labels = rng.random((2000, 2)) < 0.03
    amounts = rng.random((2000, 2)) + labels * rng.uniform(200, 900, (2000, 2))
    model = make_model(backbone=Linear(), prior="auto")
    with pytest.warns(UserWarning, match="far from all"):
        model.fit(amounts[..., None], difference(1.0 * labels))
    assert model.score(amounts.reshape(-1, 1), labels.ravel()) > 0.995


@pytest.mark.parametrize("form", ["pandas", "polars", "array", "sparse"])
def test_a_gap_is_located(form):
    items = DATA.items.copy()
    items[17, 1] = np.nan
    if form in ("pandas", "polars"):
        columns = dict(zip(["age", "income", "visits"], items.T, strict=True))
        items, name = pytest.importorskip(form).DataFrame(columns), "'income'"
    else:
        items, name = sparse.csr_array(items) if form == "sparse" else items, "1"
    with pytest.raises(ValueError, match=f"NaN or infinity, in column {name}\\."):
        make_model().fit(Pairs(items, INDEX), DATA.c)


def with_site(site):
    return np.column_stack([DATA.items, site])


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", ["crcr", "sconf", "match_difference"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_column_that_no_pair_crosses_is_named(method, backbone, form):
    pairs = Pairs(form(with_site(np.arange(1200) // 2 % 3)), INDEX)
    with pytest.warns(WeakFitWarning, match="equal in column 3,"):
        make_model(method, backbone).fit(pairs, DATA.given_to(method)[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "site",
    [np.ones(1200), np.arange(1200) < 2, np.arange(1200) < 601],
    ids=["constant", "one pair by chance", "one pair crosses"],
)
def test_other_columns_are_not_called_unlinked(site):
    make_model().fit(Pairs(with_site(site), INDEX), DATA.c)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", ["confdiff", "crcr", "match_difference"])
def test_shares_of_votes_are_told_from_winners_stored_second(method, backbone):
    model = make_model(method, backbone)
    votes = np.random.default_rng(0).binomial(5, (DATA.c + 1) / 2) / 5
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        model.fit(DATA.X, votes)
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConfidenceScaleWarning)
        ordered = np.where(DATA.c[:, None, None] < 0, DATA.X[:, ::-1], DATA.X)
        model.fit(ordered, np.abs(DATA.c))
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        estimate_accuracy(model, DATA.X, votes)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("method", "backbone"), SOME_MODELS)
def test_the_order_of_the_rows_changes_nothing(method, backbone):
    X, y = draw(200).given_to(method)
    order = np.argsort(X[:, 0, 0])
    backbone = Linear() if backbone == "linear" else backbone
    given, by_feature = (
        make_model(method, backbone).fit(X[rows], y[rows]).predict_proba(NEW_ITEMS)
        for rows in (slice(None), order)
    )
    assert_allclose(by_feature, given, atol=1e-4)


def test_pcomp_teacher_ranks_all_of_many_sorted_pairs_at_once():
    X, y = draw(135_000).given_to("pcomp")
    assert len(y) > 100_000, "too few to stay in the order given"
    model = make_model("pcomp_teacher", Linear(l2=1e-3, tol=1e-2))
    assert agreement(model.fit(X[np.argsort(X[:, 0, 0])], y)) > 0.97


def few_kinds(n_pairs=6000):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(n_pairs, 2, 3)).astype(float)
    p = expit(X @ [4, 3, 2] - 6.2)
    return X, p, rng.random(p.shape) < p


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("counted", [False, True])
def test_equal_rows_count_towards_the_sample(counted):
    X, p, labels = few_kinds()
    y, weights = labels[:, 0] == labels[:, 1], None
    if counted:
        table, weights = np.unique(
            np.c_[X.reshape(-1, 6), y], axis=0, return_counts=True
        )
        X, y = table[:, :6].reshape(-1, 2, 3), table[:, 6]
    model = make_model("sd", Linear(), prior="auto", positive_class="minority")
    assert model.fit(X, y, weights).prior_ == pytest.approx(p.mean(), abs=0.03)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_few_kinds_of_item_are_learnt_from_noisy_repeats(backbone):
    X, p, labels = few_kinds()
    model = make_model(backbone=backbone, prior=p.mean())
    found = model.fit(X, difference(1.0 * labels)).predict_proba(X[:, 0])[:, 1]
    assert np.abs(found - p[:, 0]).mean() < 0.05


@pytest.mark.parametrize("backbone", ["linear", "mlp"])
def test_a_refused_refit_keeps_the_earlier_model(backbone):
    model = make_model("sd", backbone, prior="auto", positive_class="minority")
    X, y = DATA.given_to("sd")
    before = model.fit(X, y).predict_proba(NEW_ITEMS)
    for refused, why in [
        ((X, np.ones(600)), "identify"),
        ((X * 1e200, y), "too large"),
    ]:
        with pytest.raises(ValueError, match=why):
            model.fit(*refused)
        assert_array_equal(model.predict_proba(NEW_ITEMS), before)


def test_a_million_sparse_columns_suit_the_linear_backbone_and_not_the_mlp():
    need_torch()
    items = sparse.csr_array(DATA.items)
    items.resize(1200, 10**6)
    pairs = Pairs(items, INDEX)
    wide, narrow = (
        make_model(backbone=Linear()).fit(X, DATA.c) for X in (pairs, DATA.X)
    )
    assert_allclose(wide.coef_[:, :3], narrow.coef_, rtol=1e-3)
    assert not wide.coef_[:, 3:].any()
    with pytest.raises(ValueError, match="1,000,000 features.*8 GiB.*'linear'"):
        make_model(backbone=MLP()).fit(pairs, DATA.c)
