"""CRCR's default risk, the readings of its consistency term, and too large an alpha."""

import warnings

import numpy as np
import published
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from sklearn.metrics import average_precision_score
from synthetic import (
    BACKBONES,
    NEW_ITEMS,
    agreement,
    default_model,
    difference,
    draw,
    make_model,
    need_torch,
    posterior,
)

from skweak_pairs import CRCRClassifier, Pairs
from skweak_pairs.backbones import MLP
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.objectives import (
    LOSSES,
    BatchCRCRRisk,
    ConfDiffRisk,
    Correction,
    CRCRRisk,
)

RISK = ConfDiffRisk(0.3, LOSSES["logistic"], Correction(1.0))
DATA = draw(1000, prior=0.5)


def as_published(**params):
    need_torch()
    network = MLP((), max_epochs=30, learning_rate=0.03, early_stopping=False)
    return make_model("crcr", network, prior=0.5, calibrate=False, **params)


def says_flattened(model, y=DATA.c):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(DATA.X, y)
    return any(
        w.category is WeakFitWarning and "has flattened the scores" in str(w.message)
        for w in caught
    )


@given(st.integers(0, 2**32 - 1))
def test_the_batch_reading_is_torchs_norm(seed):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(seed)
    scores, c = rng.normal(size=(9, 2)), np.append(rng.uniform(-1, 1, 7), [0.1, 0.9])
    weak, g = abs(c) <= 0.4, torch.tensor(scores, requires_grad=True)
    gaps = (g[:, 0] - g[:, 1]) / torch.tensor(np.log(abs(c) + 1.1))
    pull = 0.7 * torch.linalg.norm(gaps[weak]) / weak.sum()
    pull.backward()
    risk, slopes = RISK(scores, c, 1.0 * ~weak)
    value, gradient = BatchCRCRRisk(RISK, 0.7, 0.4, 1.1)(scores, c, np.ones(9))
    assert value == pytest.approx(risk + pull.item())
    assert_allclose(gradient, slopes + g.grad.numpy(), atol=1e-12)


def test_the_docstrings_translation_is_exact_for_equal_gaps():
    batch = np.tile([0.0, 2.0], (145, 1)), np.append(np.zeros(144), 1), np.ones(145)
    theirs = BatchCRCRRisk(RISK, 1, 0.4, 1.1)(*batch)
    ours = CRCRRisk(RISK, 1 / 12, 0.4, 1.1)(*batch)
    assert theirs[0] == pytest.approx(ours[0])
    assert_allclose(theirs[1], ours[1])


@pytest.mark.parametrize("c", [[0.9, 0.0], [0.9, 0.9]], ids=["no gap", "no weak pair"])
def test_a_norm_of_zero_pulls_nothing(c):
    scores, c = np.array([[0.0, 1.0], [2.0, 2.0]]), np.array(c)
    found = BatchCRCRRisk(RISK, 1, 0.4, 1.1)(scores, c, np.ones(2))
    for ours, risk in zip(found, RISK(scores, c, 1.0 * (c > 0.4)), strict=True):
        assert_allclose(ours, risk)


def test_large_differences_alone_can_put_every_score_below_zero():
    risk = CRCRRisk(ConfDiffRisk(0.2, LOSSES["logistic"], Correction(1.0)), 0, 0.2, 1.1)

    def value(scores):
        negative_first = np.array([scores, scores[::-1]])
        return risk(negative_first, np.array([1.0, -1.0]), np.ones(2))[0]

    best = minimize(value, [-1, 1], method="Nelder-Mead", tol=1e-10)
    assert_allclose(best.x, [-6.6, -4.4], atol=0.05)


def test_the_papers_alpha_flattens_the_printed_formula_and_not_the_batch_one():
    printed, batch = as_published(alpha=1), as_published(alpha=1, consistency="batch")
    assert says_flattened(printed)
    assert not says_flattened(batch)
    assert agreement(batch, 0.5) > 0.95 > 0.85 > agreement(printed, 0.5)
    automatic = as_published(consistency="batch").fit(DATA.X, DATA.c)
    assert_allclose(*(m.decision_function(DATA.items) for m in (automatic, batch)))
    assert says_flattened(as_published(alpha=100, consistency="batch"))


def test_the_scale_of_the_weights_does_not_weaken_the_norm():
    weights = 1.0 + np.arange(1000) % 2
    models = (
        as_published(consistency="batch").fit(DATA.X, DATA.c, w)
        for w in (weights, 100 * weights)
    )
    assert_allclose(*(m.decision_function(DATA.items) for m in models), atol=1e-4)


@pytest.mark.parametrize("calibrate", [True, False])
def test_only_a_large_alpha_is_blamed_for_flat_scores(calibrate):
    def flattened(alpha, y=DATA.c):
        model = make_model("crcr", prior=0.5, alpha=alpha, calibrate=calibrate)
        return says_flattened(model, y)

    assert flattened(10)
    assert not flattened(0.07)
    assert not flattened("auto", draw(1000, seed=1).c)


@pytest.mark.parametrize("backbone", ["auto", "linear", "trees"])
def test_the_batch_reading_needs_batches(backbone):
    if backbone == "trees":
        pytest.importorskip("lightgbm")
    model = CRCRClassifier(consistency="batch", backbone=backbone)
    with pytest.raises(ValueError, match=r"trains in batches.*backbone='mlp'"):
        model.fit(DATA.X, DATA.c)


def test_an_unknown_reading_is_refused():
    with pytest.raises(ValueError, match=r"consistency.*'pairs'.*'batch'"):
        CRCRClassifier(consistency="norm").fit(DATA.X, DATA.c)


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_only_calibrate_keeps_the_small_differences_in_the_risk(seed, calibrate):
    rng = np.random.default_rng(seed)
    g, c = rng.normal(size=(9, 2)), np.append(rng.uniform(-1, 1, 7), [0.1, 0.9])
    objective = CRCRClassifier(alpha=1, calibrate=calibrate)._objective(0.3)
    printed = published.crcr(g, c, 0.3, "logistic", 1, 1, 0.4)
    pull = printed - published.crcr(g, c, 0.3, "logistic", 1, 0, 0.4)
    everything = published.corrected(published.confdiff_partials(g, c, 0.3), 1)
    everything += 2 * 0.3 * 0.7 * pull
    value, gradient = objective(g, c, np.ones(9))
    assert value == pytest.approx(everything if calibrate else printed)
    slopes = approx_fprime(
        g.ravel(), lambda flat: objective(flat.reshape(9, 2), c, np.ones(9))[0]
    )
    assert_allclose(gradient.ravel(), slopes, atol=1e-4)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("prior", [0.02, 0.98])
def test_a_rare_class_is_ranked_first(prior, backbone):
    data, side = draw(2000, prior=prior), 1 if prior < 0.5 else -1
    model = make_model("crcr", backbone, prior=prior).fit(data.X, data.c)
    is_rare = (posterior(NEW_ITEMS, prior) > 0.5) == (side > 0)
    scores = side * model.decision_function(NEW_ITEMS)
    assert average_precision_score(is_rare, scores) > 0.8


@pytest.mark.parametrize("prior", [0.2, 0.8])
def test_trees_keep_up_with_confdiffs(prior):
    pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    items, index = rng.normal(size=(6000, 6)), rng.integers(1000, size=(3000, 2))
    worth = items[:, 0] * items[:, 1] + items[:, 2]
    labels = 1.0 * (worth > np.quantile(worth, 1 - prior))
    given = Pairs(items, index), difference(labels[index])
    crcr, confdiff = (
        default_model(method, prior, backbone="trees", random_state=0)
        .fit(*given)
        .score(items[1000:], labels[1000:])
        for method in ("crcr", "confdiff")
    )
    assert crcr > confdiff - 0.015
