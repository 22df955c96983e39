"""Trees stop when more would add little, and say so if their limit stops them."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from synthetic import agreement, draw, make_model

from skweak_pairs.backbones import BoostedTrees

pytest.importorskip("lightgbm")

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

DATA = draw(1000)


def fit(**params):
    return make_model(backbone=BoostedTrees(**params)).fit(DATA.X, DATA.c)


def test_exact_answers_do_not_keep_a_default_fit_going():
    model = fit()
    assert model.n_iter_ < 250
    assert agreement(model) > 0.98


@pytest.mark.parametrize("params", [{"n_estimators": 10}, {"learning_rate": 1e-4}])
def test_a_limit_that_cuts_a_fit_short_is_named(params):
    with pytest.warns(ConvergenceWarning, match="Raise n_estimators"):
        fit(num_leaves=4, **params)


def test_without_early_stopping_the_number_and_the_rate_are_as_given():
    model = fit(n_estimators=80, num_leaves=4, early_stopping=False)
    trees = model.backbone_.booster_.dump_model()["tree_info"]
    assert np.array_equal([tree["shrinkage"] for tree in trees], [0.1] * 80)
