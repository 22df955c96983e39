"""The search down the penalties stops where the held-out loss says."""

import numpy as np
import pytest
from synthetic import PRIOR, draw

from skweak_pairs._pairs import Rows
from skweak_pairs.backbones import Linear
from skweak_pairs.backbones._linear import penalty
from skweak_pairs.backbones._problem import Problem, Term
from skweak_pairs.objectives import (
    LOSSES,
    ConfDiffRisk,
    Correction,
    SameClassLoss,
)

DATA = draw(300)
CONFDIFF = ConfDiffRisk(PRIOR, LOSSES["logistic"], Correction(1.0))


def test_the_search_stops_at_the_first_rise(monkeypatch):
    monkeypatch.setattr(penalty, "_ENOUGH_HELD_OUT", 1)
    monkeypatch.setattr(penalty, "_FLAT", 0)
    losses = iter([0.6, 0.5, 0.55, 0.4])
    rows = Rows(np.arange(600).reshape(-1, 2), DATA.c, np.ones(300))
    problem = Problem(DATA.items, [Term(rows, CONFDIFF)], lambda *_: next(losses), 0)
    assert Linear()._fit(problem).validation_loss_ == 0.5


@pytest.mark.parametrize(("n_features", "expected"), [(3, 0.79), (300, 0.8)])
def test_wide_features_make_same_class_take_a_firmer_penalty(
    n_features, expected, monkeypatch
):
    monkeypatch.setattr(penalty, "_ENOUGH_HELD_OUT", 1)
    monkeypatch.setattr(penalty, "_FLAT", 0)
    losses = iter([0.9, 0.8, 0.79, 0.85])
    items = np.random.default_rng(0).normal(size=(200, n_features))
    classes = (items[:, 0] > 0).reshape(-1, 2)
    y = np.c_[np.equal(*classes.T), np.tile([0.1, 0.9], (100, 1)), classes]
    term = Term(Rows(np.arange(200).reshape(-1, 2), y, np.ones(100)), SameClassLoss(2))
    problem = Problem(items, [term], lambda *_: next(losses), 0)
    assert Linear()._fit(problem).validation_loss_ == expected


def test_losses_that_differ_only_by_rounding_still_give_a_penalty():
    assert penalty._vertex([4.0, 1.0, 2.0], 1) == 0.25
    assert penalty._vertex([1 + 2**-52, 1.0, 1.0], 1) == 0.5
