"""A researcher's own loss gets its gradient, and the published risks' treatment."""

import pickle

import numpy as np
import published
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import (
    BACKBONES,
    NEW_ITEMS,
    PRIOR,
    agreement,
    draw,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import ConfDiffClassifier, PairLossClassifier, Pairs, Pairwise
from skweak_pairs.backbones import Linear
from skweak_pairs.backbones._problem import Term
from skweak_pairs.report import evaluate

torch = need_torch()
from own_losses import absolute, confdiff, sconf  # noqa: E402

from skweak_pairs._pairs import Rows  # noqa: E402
from skweak_pairs.objectives._autograd import AutogradLoss  # noqa: E402

DATA = draw(600)


def own(loss=confdiff, backbone="linear", **params):
    shared = {"prior": PRIOR, "backbone": small_backbone(backbone), "random_state": 0}
    return PairLossClassifier(loss, **shared | params)


def same_class(scores, y, prior):
    p = scores.sigmoid()
    return (p.prod(dim=1) + (1 - p).prod(dim=1) - y) ** 2


@given(st.integers(0, 2**32 - 1))
def test_the_value_is_the_papers_and_the_gradient_is_its_slope(seed):
    rng = np.random.default_rng(seed)
    scores, c = 3 * rng.normal(size=(4, 2)), rng.uniform(-1, 1, 4)
    counts = rng.integers(1, 4, size=4)

    def paper(flat):
        repeated = flat.reshape(4, 2).repeat(counts, axis=0), c.repeat(counts)
        return published.corrected(published.confdiff_partials(*repeated, 0.3), 1)

    value, gradient = AutogradLoss(confdiff, absolute, 0.3)(scores, c, 1.0 * counts)
    assert value == pytest.approx(paper(scores))
    assert_allclose(gradient.ravel(), approx_fprime(scores.ravel(), paper), atol=1e-5)


def test_combine_sees_the_means_of_all_the_rows_however_many_pieces_they_take():
    rng, n = np.random.default_rng(0), 40_000
    scores, c = rng.normal(size=(n, 2)), rng.uniform(-1, 1, n)
    objective = AutogradLoss(confdiff, lambda means: means.square().sum(), 0.3)
    term = Term(Rows(np.arange(2 * n).reshape(n, 2), c, np.ones(n)), objective)
    sums = term.sums(scores.ravel())
    expected = np.sum(published.confdiff_partials(scores, c, 0.3) ** 2)
    assert term.value(sums) == pytest.approx(expected)
    whole = objective(scores, c, np.ones(n))[1]
    assert_allclose(term.gradient(scores.ravel(), sums), whole.ravel())


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize(
    ("method", "loss", "signal"),
    [("confdiff", confdiff, "difference"), ("sconf", sconf, "similarity")],
)
def test_a_published_risk_written_by_a_user_is_that_method(
    method, loss, signal, backbone
):
    model = make_model(method, Linear() if backbone == "linear" else backbone)
    written = own(loss, combine=absolute, signal=signal)
    models = written.set_params(backbone=model.backbone), model
    ours, theirs = (m.fit(*DATA.given_to(method)).predict(NEW_ITEMS) for m in models)
    assert np.mean(ours == theirs) > 0.99


def test_timid_answers_stored_winner_last_and_no_prior_are_treated_alike():
    X = np.where(DATA.c[:, None, None] < 0, DATA.X[:, ::-1], DATA.X)
    models = PairLossClassifier(confdiff, combine=absolute), ConfDiffClassifier()
    ours, theirs = (model.fit(X, abs(DATA.c) / 2) for model in models)
    assert ours.prior_ == theirs.prior_
    assert_allclose(*(m.predict_proba(NEW_ITEMS) for m in models), atol=0.02)


def test_uncalibrated_it_minimises_the_loss_on_the_pairs_as_given():
    def least_squares(scores, y, prior):
        return (scores[:, 0] - y) ** 2  # only the first item, so a swap would show

    model = own(least_squares, calibrate=False).set_params(backbone__l2=0)
    model.fit(DATA.X, DATA.c)
    design = np.column_stack([DATA.X[:, 0], np.ones(len(DATA.X))])
    expected = np.linalg.lstsq(design, DATA.c, rcond=None)[0]
    assert_allclose([*model.coef_[0], *model.intercept_], expected, atol=1e-4)


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_trees_take_a_loss_in_any_units(unit):
    model = own(lambda *given: unit * confdiff(*given), "trees", combine=absolute)
    assert agreement(model.fit(DATA.X, DATA.c)) > 0.92


def test_a_loss_that_is_zero_for_constant_scores_still_gets_a_penalty():
    rng = np.random.default_rng(0)
    X = np.concatenate([DATA.X, rng.normal(size=(600, 2, 60))], axis=2)
    model = own(lambda scores, y, _: -y * scores.sigmoid().diff()[:, 0])
    assert model.set_params(backbone="linear").fit(X, DATA.c).backbone_.l2_ > 1e-4


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_prior_names_the_classes_if_the_loss_cannot(backbone, calibrate):
    model = own(same_class, backbone, signal="similarity", calibrate=calibrate)
    assert agreement(model.fit(DATA.X, DATA.s)) > 0.9
    assert agreement(model.set_params(prior=1 - PRIOR).fit(DATA.X, DATA.s)) < 0.1


def test_both_signals_arrive_as_columns():
    def loss(scores, y, prior):
        s, c = y.T
        return confdiff(scores, c, prior).sum(dim=1) + same_class(scores, s, prior)

    assert agreement(own(loss, signal="both").fit(*DATA.given_to("match_both"))) > 0.95


def test_a_parallel_search_chooses_between_losses_and_the_winner_is_saved():
    def backwards(scores, y, prior):
        return confdiff(-scores, y, prior)

    pipeline = make_pipeline(Pairwise(StandardScaler()), own(combine=absolute))
    grid = {"pairlossclassifier__loss": [backwards, confdiff]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
    best = search.fit(DATA.X, DATA.c).best_estimator_
    assert best[-1].loss is confdiff
    assert agreement(pickle.loads(pickle.dumps(best))) > 0.95


def test_it_takes_raters_and_labels_and_is_evaluated():
    labels = np.where(np.arange(1200) % 20, np.nan, DATA.labels.ravel())
    index, raters = np.arange(1200).reshape(-1, 2), np.arange(600) % 4
    pairs = Pairs(DATA.items, index, raters=raters, labels=labels)
    y = DATA.c * np.where(raters, 1, 0.5)
    report = evaluate(own(combine=absolute), pairs, y, cv=2)
    assert report.agreement.low > 0.85
    assert report.model.raters_["gain"].argmin() == 0


@pytest.mark.parametrize("backbone", ["linear", "mlp"])
def test_a_loss_may_change_its_arguments_and_the_caller_may_forbid_gradients(backbone):
    def careless(scores, y, prior):
        return confdiff(scores.mul_(2) / 2, y.mul_(2) / 2, prior)

    expected = own(backbone=backbone).fit(DATA.X, DATA.c).predict_proba(NEW_ITEMS)
    with torch.inference_mode():
        model = own(careless, backbone).fit(DATA.X, DATA.c)
    assert_allclose(model.predict_proba(NEW_ITEMS), expected, atol=1e-4)


BAD_LOSSES = {
    "a mean": (lambda s, y, _: s.mean(), r"shape \(n,\) or \(n, k\).*shape \(\)"),
    "rows": (lambda s, y, _: s.T, r"returned shape \(2, 600\).*dim=1"),
    "a list": (lambda s, y, _: [s[:, 0], s[:, 1]], "returned a list"),
    "a cube": (lambda s, y, _: s[..., None], r"returned shape \(600, 2, 1\)"),
    "a square": (lambda s, y, _: s.diff() - y, "600 terms.*broadcast"),
    "NaN": (lambda s, y, _: s.log(), "NaN or infinity for scores=.*softplus"),
    "infinite": (lambda s, y, _: s / 0, "NaN or infinity"),
    "NaN slope": (lambda s, y, _: (s - s).sqrt(), "gradient of loss is NaN"),
    "answers": (lambda s, y, _: y**2, "does not depend on the scores"),
    "detached": (lambda s, y, _: s.detach(), "does not depend on the scores"),
    "cancelled": (lambda s, y, _: 0 * s, "does not depend on the scores"),
    "steps": (lambda s, y, _: s > 0, "only in steps"),
}
BAD_COMBINES = {
    "a vector": (lambda means: means.abs(), r"4 means.*shape \(4,\).*sum"),
    "a float": (lambda means: means.sum().item(), "returned a float"),
    "NaN": (lambda means: (-means).log().sum(), "combine returned nan"),
    "constant": (lambda means: torch.ones(()), "does not depend on the scores"),
}


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", BAD_LOSSES)
def test_a_bad_loss_is_refused_with_its_cause(name, backbone):
    loss, message = BAD_LOSSES[name]
    with pytest.raises(ValueError, match=message):
        own(loss, backbone).fit(DATA.X, DATA.c)


@pytest.mark.parametrize("name", BAD_COMBINES)
def test_a_bad_combine_is_refused_with_its_cause(name):
    combine, message = BAD_COMBINES[name]
    with pytest.raises(ValueError, match=message):
        own(combine=combine).fit(DATA.X, DATA.c)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_nan_that_appears_only_in_training_is_not_passed_over(backbone):
    def loss(scores, y, prior):
        return torch.where(
            scores > 6, torch.nan, (scores.diff() - 30 * y[:, None]) ** 2
        )

    model = own(loss, backbone, calibrate=False)
    with pytest.raises(ValueError, match="NaN or infinity for scores"):
        model.fit(DATA.X, DATA.c)


@pytest.mark.parametrize("params", [{"loss": "logistic"}, {"combine": "abs"}])
def test_names_are_not_functions(params):
    with pytest.raises(TypeError, match=f"{min(params)} must be a function"):
        own(**params).fit(DATA.X, DATA.c)
