"""Every backbone minimises a sum of terms, and can go on from an earlier fit."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit
from synthetic import BACKBONES, QUICK_NETWORK, draw, need_torch, small_backbone

from skweak_pairs._pairs import Rows
from skweak_pairs.backbones import Linear, TorchModule
from skweak_pairs.backbones._problem import Problem, Term, Tuning
from skweak_pairs.objectives import (
    LOSSES,
    ConfDiffRisk,
    Correction,
    CRCRRisk,
    MatchingLoss,
    Objective,
    SupervisedRisk,
)

DATA = draw(400, sharpness=3)
ITEMS, LABELS = DATA.items, 1.0 * DATA.labels.ravel()
# The last hundred items are in no pair.
INDEX = np.arange(700).reshape(-1, 2)
PAIRS = Rows(INDEX, DATA.c[:350], 1.0 + np.arange(350) % 3)
MATCHING = Term(PAIRS, MatchingLoss("difference"))

each_backbone = pytest.mark.parametrize("backbone", BACKBONES)


def labelled(positions, weight, labels=LABELS):
    rows = Rows(positions[:, None], labels[positions], np.ones(len(positions)))
    return Term(rows, SupervisedRisk(), weight)


def mismatch(scores, rows):
    return np.average((np.diff(expit(scores))[:, 0] - rows.y) ** 2, None, rows.weights)


def problem(*terms):
    return Problem(ITEMS, list(terms), mismatch, seed=0)


def two_terms(scores, weight):
    """Write `MATCHING` plus the log loss of the last 150 items out by hand."""
    losses = np.logaddexp(0, scores) - LABELS * scores
    return mismatch(scores[INDEX], PAIRS) + weight * losses[650:].mean()


def test_the_linear_backbone_finds_the_minimum_of_the_weighted_sum():
    def of_parameters(point):
        return two_terms(ITEMS @ point[:3] + point[3], 0.3)

    expected = minimize(of_parameters, np.zeros(4), tol=1e-9).x
    fitted = Linear(l2=0)._fit(problem(MATCHING, labelled(np.arange(650, 800), 0.3)))
    assert_allclose(np.append(fitted.coef_, fitted.intercept_), expected, atol=2e-3)


def test_a_large_problem_that_is_not_smooth_keeps_its_other_terms():
    risk = ConfDiffRisk(0.3, LOSSES["logistic"], Correction(1.0))
    main = Term(PAIRS, CRCRRisk(risk, 0.05, 0.4, 1.1))
    many = replace(main, rows=PAIRS[np.tile(np.arange(350), 200)])
    contrary = labelled(np.arange(650, 800), 0.5, 1 - LABELS)
    small, large, alone = (
        expit(Linear(l2=1e-3)._fit(problem(*terms))._scores(ITEMS))
        for terms in ([main, contrary], [many, contrary], [main])
    )
    assert_allclose(large, small, atol=0.01)
    assert np.abs(alone - small).max() > 0.05


def test_a_network_takes_adams_steps_on_the_weighted_sum():
    torch = need_torch()
    layer = torch.nn.Linear(3, 1)
    settings = {"early_stopping": False, "batch_size": 350, "weight_decay": 0}
    backbone = TorchModule(layer, **QUICK_NETWORK | settings)
    backbone._fit(problem(MATCHING, labelled(np.arange(650, 800), 0.3)))

    items, labels, c, weights = (
        torch.tensor(a).float() for a in (ITEMS, LABELS, PAIRS.y, PAIRS.weights)
    )
    adam = torch.optim.Adam(layer.parameters(), lr=0.02)
    for recorded in backbone.history_[:, "train_loss"]:
        p = layer(items)[:, 0].sigmoid()
        loss = weights @ (p[1:700:2] - p[:700:2] - c) ** 2 / weights.sum()
        loss += 0.3 * torch.nn.functional.binary_cross_entropy(p[650:], labels[650:])
        assert recorded == pytest.approx(loss.item(), abs=1e-5)
        adam.zero_grad()
        loss.backward()
        adam.step()
    assert_allclose(backbone._scores(ITEMS), layer(items).detach()[:, 0], atol=1e-4)


@each_backbone
@pytest.mark.parametrize(("weight", "follows_labels"), [(1e-3, False), (30, True)])
def test_the_heavier_term_wins(backbone, weight, follows_labels):
    contrary = labelled(np.arange(400, 800), weight, 1 - LABELS)
    fitted = small_backbone(backbone)
    if backbone in ("mlp", "trees"):
        fitted.set_params(early_stopping=False)
    fitted._encode(ITEMS, reset=True)
    scores = fitted._fit(problem(MATCHING, contrary))._scores(ITEMS)
    correlation = np.corrcoef(scores[400:700], DATA.p.ravel()[400:700])[0, 1]
    assert correlation < -0.5 if follows_labels else correlation > 0.5


def test_trees_on_two_parts_of_a_term_are_the_trees_on_the_whole():
    def scores(*weights):
        trees = small_backbone("trees", n_estimators=5, early_stopping=False)
        trees._encode(ITEMS, reset=True)
        terms = [replace(MATCHING, weight=weight) for weight in weights]
        return trees._fit(problem(*terms))._scores(ITEMS)

    assert_allclose(scores(0.25, 0.75), scores(1.0), atol=1e-6)


def test_no_term_trains_on_a_held_out_item():
    train, held_out = problem(MATCHING, labelled(np.arange(600, 800), 1)).holdout(0.3)
    hidden = set(held_out.rows.index.ravel())
    assert set(train.terms[1].rows.index.ravel()) == set(range(600, 800)) - hidden
    assert not hidden.isdisjoint(range(600, 800))
    assert len(held_out.terms) == 1


def test_a_term_that_loses_all_its_rows_is_dropped():
    whole = problem(MATCHING, labelled(np.array([0]), 1))
    counts = [len(train.terms) for train, _ in whole.splits([0.5, 0.5], seed=0)]
    assert sorted(counts) == [1, 2]


def test_compacting_keeps_the_items_of_every_term():
    whole = problem(MATCHING, labelled(np.array([790, 3]), 1))
    compact = whole.compact()
    assert len(compact.items) == 701
    for new, old in zip(compact.terms, whole.terms, strict=True):
        assert_array_equal(compact.items[new.rows.index], ITEMS[old.rows.index])


@dataclass(frozen=True)
class InnerProduct(Objective):
    def sums(self, scores, y, weights):
        return np.array([weights @ scores.prod(axis=1).sum(axis=1)])

    def value(self, sums):
        return sums[0]

    def gradient(self, scores, y, weights, sums):
        return weights[:, None, None] * scores[:, ::-1]


def test_a_problem_takes_several_outputs_for_each_item():
    rows = Rows(np.array([[0, 1], [1, 2]]), np.zeros(2), np.array([1.0, 10.0]))
    scores = np.array([[1.0, 2], [3, 4], [5, 6]])
    value, gradient = problem(Term(rows, InnerProduct())).evaluate(scores)
    assert value == 11 + 10 * 39
    assert gradient.tolist() == [[3, 4], [51, 62], [30, 40]]


def test_a_linear_fit_takes_a_penalty_that_was_chosen_before():
    tuned = replace(problem(MATCHING), tuning=Tuning(0.25, 0.5))
    fitted = Linear()._fit(tuned)
    assert (fitted.l2_, fitted.validation_loss_) == (0.25, 0.5)
    assert Linear(l2=0.1)._fit(tuned).l2_ == 0.1
