"""Every method learns on every backbone, and its options do what they say."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from synthetic import (
    BACKBONES,
    METHODS,
    NEW_ITEMS,
    PRIOR,
    agreement,
    default_model,
    draw,
    fitted,
    make_model,
    posterior,
    small_backbone,
)

from skweak_pairs import SupervisedClassifier
from skweak_pairs.backbones import Linear
from skweak_pairs.exceptions import WeakFitWarning

DATA = draw(1000)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_on_every_backbone(method, backbone):
    model = fitted(method, backbone)
    assert agreement(model) > 0.85
    assert_array_equal(model.classes_, [0, 1])
    assert model.n_features_in_ == 3
    assert method == "same_class" or model.prior_ == PRIOR

    far_and_near = np.vstack([NEW_ITEMS, 1e6 * NEW_ITEMS])
    probabilities = model.predict_proba(far_and_near)
    assert np.all((probabilities >= 0) & (probabilities <= 1))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.predict(far_and_near), probabilities[:, 1] > 0.5)
    assert_allclose(expit(model.decision_function(far_and_near)), probabilities[:, 1])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_defaults_learn_at_an_unbalanced_prior(method):
    prior = 0.8
    model = default_model(method, prior).fit(*draw(1000, prior).given_to(method))
    assert isinstance(model.backbone_, Linear)
    # With no prior to go by, the largest class is the first.
    assert abs(agreement(model, prior) - (method == "same_class")) > 0.9


@pytest.mark.parametrize("backbone", BACKBONES)
def test_true_labels_keep_their_names(backbone):
    names = np.array(["ham", "spam"])
    model = SupervisedClassifier(backbone=small_backbone(backbone), random_state=0)
    model.fit(DATA.items, names[DATA.labels.ravel()])
    assert_array_equal(model.classes_, names)
    assert model.score(NEW_ITEMS, names[1 * (posterior(NEW_ITEMS) > 0.5)]) > 0.93


@pytest.mark.parametrize("method", ["sconf", "confdiff", "crcr", "pcomp"])
@pytest.mark.parametrize("loss", ["sigmoid", "squared"])
def test_other_losses_learn(method, loss):
    model = make_model(method, loss=loss).fit(*DATA.given_to(method))
    assert agreement(model) > 0.9


@pytest.mark.parametrize("backbone", BACKBONES)
def test_matching_learns_from_balanced_similarities(backbone):
    data = draw(1000, prior=0.5)
    model = make_model("match_similarity", backbone, prior=0.5)
    model.set_params(positive_class="majority").fit(data.X, data.s)
    assert abs(agreement(model, 0.5) - 0.5) > 0.42


def five_points(c):
    return np.round(2 * c) / 2


def noisy(c):
    return c + np.random.default_rng(0).normal(0, np.sqrt(2) / 3, len(c))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("method", ["confdiff", "crcr", "match_difference"])
@pytest.mark.parametrize("spoil", [five_points, noisy])
def test_coarse_ratings_and_noise_past_one_are_accepted(method, spoil):
    assert agreement(METHODS[method](prior=PRIOR).fit(DATA.X, spoil(DATA.c))) > 0.93


@pytest.mark.parametrize("method", ["sconf", "confdiff", "crcr", "sd"])
def test_calibration_is_a_scale_and_an_offset_that_recover_the_posterior(method):
    def fit(calibrate):
        model = make_model(method, Linear(l2=0.1), calibrate=calibrate)
        return model.fit(*DATA.given_to(method))

    def error(model):
        return np.abs(
            model.predict_proba(NEW_ITEMS)[:, 1] - posterior(NEW_ITEMS)
        ).mean()

    raw, calibrated = fit(False), fit(True)
    assert_allclose(raw.coef_, raw.backbone_.coef_)
    assert_allclose(raw.intercept_, raw.backbone_.intercept_)
    ratios = calibrated.coef_ / calibrated.backbone_.coef_
    if method != "crcr":  # whose calibrated risk also has more pairs
        assert_allclose(calibrated.backbone_.coef_, raw.coef_)
    assert_allclose(ratios, abs(ratios[0, 0]))
    assert error(calibrated) < error(raw) / 3
    linear = NEW_ITEMS @ calibrated.coef_[0] + calibrated.intercept_
    assert_allclose(calibrated.decision_function(NEW_ITEMS), linear, atol=1e-9)


def test_pcomp_calibrates_only_the_offset():
    X, y = draw(4000).given_to("pcomp")
    raw = make_model("pcomp", Linear(l2=0.1), calibrate=False).fit(X, y)
    calibrated = make_model("pcomp", Linear(l2=0.1)).fit(X, y)
    assert_allclose(calibrated.coef_, raw.coef_)
    gaps = [abs(model.predict(NEW_ITEMS).mean() - PRIOR) for model in (calibrated, raw)]
    assert gaps[0] < 0.04 < gaps[1]


@pytest.mark.parametrize("backbone", ["mlp", "trees"])
@pytest.mark.parametrize("change", [{"teacher_weight": 0.0}, {"teacher_decay": 0.1}])
def test_the_mean_teacher_acts_on_backbones_that_train_in_steps(backbone, change):
    X, y = draw(300).given_to("pcomp")
    backbone = small_backbone(backbone, early_stopping=False)
    scores = [
        make_model("pcomp_teacher", backbone, **params)
        .fit(X, y)
        .decision_function(NEW_ITEMS)
        for params in ({}, change)
    ]
    assert np.abs(scores[0] - scores[1]).mean() > 0.01


@pytest.mark.parametrize("sampling", ["similar", "dissimilar"])
def test_one_sided_similarities_learn_and_warn_of_collapse(sampling):
    data = draw(6000, sharpness=2)
    kept = (data.labels[:, 0] == data.labels[:, 1]) == (sampling == "similar")
    with pytest.warns(WeakFitWarning, match="collapse"):
        model = make_model("sconf", sampling=sampling).fit(data.X[kept], data.s[kept])
    assert np.mean(model.predict(data.items) == (data.p.ravel() > 0.5)) > 0.85


def test_without_reorder_the_correction_sees_the_stored_order():
    flipped = np.where(DATA.c[:, None, None] < 0, DATA.X[:, ::-1], DATA.X)
    model = make_model("confdiff", reorder=False, calibrate=False)
    as_drawn = model.fit(DATA.X, DATA.c).coef_
    assert np.abs(model.fit(flipped, np.abs(DATA.c)).coef_ - as_drawn).max() > 0.5


def test_parameters_of_a_named_backbone_can_be_set():
    model = METHODS["crcr"](backbone="linear").set_params(backbone__l2=0.5)
    assert model.get_params()["backbone__l2"] == 0.5
    with pytest.raises(ValueError, match="backbone='linear'"):
        METHODS["crcr"]().set_params(backbone__l2=0.5)


def test_attributes_of_another_backbone_are_absent():
    model = make_model().fit(DATA.X, DATA.c)
    assert model.n_iter_ > 0
    assert not hasattr(model, "module_")
    assert not hasattr(make_model(), "coef_")


@pytest.mark.parametrize("backbone", ["mlp", "trees"])
@pytest.mark.parametrize("verbose", [0, 1])
def test_a_progress_bar_shows_only_if_verbose(backbone, verbose, capfd):
    make_model(backbone=backbone, verbose=verbose).fit(DATA.X[:200], DATA.c[:200])
    printed = "".join(capfd.readouterr())
    assert "%|" in printed if verbose else printed == ""
