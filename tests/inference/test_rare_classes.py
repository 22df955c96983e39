"""A rare class is learnt, its prior is found, and the advice fits."""

import warnings

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from synthetic import BACKBONES, METHODS, draw, make_model, posterior

from skweak_pairs.backbones import Linear
from skweak_pairs.exceptions import WeakFitWarning

pytestmark = [
    pytest.mark.filterwarnings("error::skweak_pairs.exceptions.ConfidenceScaleWarning"),
    pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.PriorWarning"),
]

NEW = draw(25_000, seed=99).items


def precision(model, prior):
    """Judge how well the model finds the items of the rare class."""
    sign = 1 if prior < 0.5 else -1
    is_rare = sign * (posterior(NEW, prior, sharpness=3) - 0.5) > -0.4
    return average_precision_score(is_rare, sign * model.decision_function(NEW))


@pytest.mark.parametrize("prior", [0.002, 0.02, 0.998])
@pytest.mark.parametrize("is_given", [True, False])
@pytest.mark.parametrize("method", ["match_difference", "match_similarity", "confdiff"])
def test_a_linear_model_finds_a_rare_class_and_its_prior(method, prior, is_given):
    data = draw(6000, prior, sharpness=3)
    model = make_model(method, Linear(), prior=prior if is_given else "auto")
    if method == "match_similarity":
        model.set_params(positive_class="minority" if prior < 0.5 else "majority")
    model.fit(*data.given_to(method))
    assert precision(model, prior) > 0.9
    share = min(prior, 1 - prior)
    assert model.prior_ == pytest.approx(prior, abs=share / 2)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("prior", [0.01, 0.99])
def test_every_backbone_estimates_a_rare_prior(backbone, prior):
    data = draw(3000, prior, sharpness=3)
    model = make_model(backbone=backbone, prior="auto").fit(data.X, data.c)
    assert model.prior_ == pytest.approx(prior, abs=0.007)
    assert precision(model, prior) > 0.7


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_ties_of_unsure_raters_are_no_rare_class(backbone):
    data = draw(2000, 0.5, sharpness=0.4)
    answers = np.round(2 * data.c) / 2
    assert 0.88 < np.mean(answers == 0) < 0.97
    model = make_model(backbone=backbone, prior="auto").fit(data.X, answers)
    assert 0.25 < model.prior_ < 0.75


def test_only_the_published_crcr_warns_of_a_rare_class():
    data, model = draw(2000, 0.01, sharpness=3), METHODS["crcr"](prior=0.01)
    with warnings.catch_warnings(action="error"):
        model.fit(data.X, data.c)
    with pytest.warns(WeakFitWarning) as caught:
        model.set_params(calibrate=False).fit(data.X, data.c)
    assert any("can collapse" in str(warning.message) for warning in caught)


def test_predicting_one_class_is_explained_by_a_rare_prior():
    data = draw(2000, 0.002, sharpness=1)
    with pytest.warns(WeakFitWarning, match="move the threshold"):
        make_model(backbone=Linear(), prior=0.002).fit(data.X, data.c)
