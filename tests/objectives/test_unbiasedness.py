"""Exact enumeration: under its own sampling, each risk is the supervised risk."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from published import LOSS, Population
from scipy.special import logit

from skweak_pairs.objectives import (
    LOSSES,
    ConfDiffRisk,
    Correction,
    MatchingLoss,
    PcompRisk,
    SconfRisk,
)


def four(low, high):
    return st.lists(st.floats(low, high), min_size=4, max_size=4).map(np.array)


populations = st.builds(Population, four(0.1, 1), four(0.02, 0.98))


def sampled(method, world):
    """Give the risk, its options, and every possible pair with its y and chance."""
    index, chance, s = world.index, world.chance, world.s
    if method == "confdiff":
        return ConfDiffRisk, [], index, world.c, chance
    if method == "pcomp":
        return PcompRisk, [], index, np.ones(len(s)), chance * world.survives
    if method == "sd":
        answers = np.repeat([1.0, 0.0], len(s))
        chances = np.r_[chance * s, chance * (1 - s)]
        return SconfRisk, [], np.vstack([index, index]), answers, chances
    drawn = {"all": 1, "similar": s, "dissimilar": 1 - s}[method]
    return SconfRisk, [method], index, s, chance * drawn


@pytest.mark.parametrize("loss", LOSS)
@pytest.mark.parametrize(
    "method", ["all", "similar", "dissimilar", "sd", "confdiff", "pcomp"]
)
@given(world=populations, scores=four(-4, 4))
def test_uncorrected_risk_is_the_supervised_risk(method, loss, world, scores):
    assume(abs(world.prior - 0.5) > 0.01)
    risk, options, index, y, chance = sampled(method, world)
    objective = risk(world.prior, LOSSES[loss], Correction(-1), *options)
    value, _ = objective(scores[index], y, chance)
    assert value == pytest.approx(world.risk(scores, loss))


def test_pcomp_is_biased_when_every_pair_is_ordered():
    world = Population([1, 2, 3, 4], [0.9, 0.6, 0.2, 0.1])
    scores = logit(world.posteriors)
    objective = PcompRisk(world.prior, LOSSES["logistic"], Correction(-1))
    value, _ = objective(np.sort(scores[world.index]), np.ones(16), world.chance)
    assert value < world.risk(scores, "logistic") - 0.1


@pytest.mark.parametrize("signal", ["difference", "similarity", "both"])
@given(world=populations)
def test_matching_is_zero_and_flat_at_the_truth(signal, world):
    both = np.column_stack([world.s, world.c])
    y = {"difference": world.c, "similarity": world.s, "both": both}[signal]
    scores = logit(world.posteriors)[world.index]
    value, gradient = MatchingLoss(signal, world.prior)(scores, y, world.chance)
    assert value == pytest.approx(0, abs=1e-20)
    assert gradient == pytest.approx(0, abs=1e-12)
