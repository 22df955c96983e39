"""The gains that pairs are drawn by, against inverting each matrix in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from synthetic import difference, draw, make_model

from skweak_pairs._answers import Difference
from skweak_pairs.active._suggest import Information


class FirstOpen:
    """Stands in for a generator, to record the chances."""

    def __init__(self):
        self.chances = []

    def choice(self, size, p):
        self.chances.append(p)
        return np.flatnonzero(p)[0]


@pytest.mark.parametrize("method", ["match_difference", "bradley_terry"])
def test_each_gain_is_the_fall_in_variance_after_the_earlier_picks(method):
    data, index = draw(60, sharpness=2), np.arange(120).reshape(-1, 2)
    model = make_model(method).fit(*draw(sharpness=2).given_to(method))
    information = Information(model, data.items, np.arange(120), np.zeros(120, int))
    information.add(index[40:])
    focus, precision = information.focus, information.precision.copy()
    slopes = information.kind.sensitivity(information.scores[index[:40]])
    gradients = difference(slopes[:, :, None] * information.features[index[:40]])

    def variance(precision):
        return np.trace(focus @ np.linalg.inv(precision))

    information.pick(index[:40], 6, rng := FirstOpen())
    for step, chances in enumerate(rng.chances):
        after = [variance(precision + np.outer(g, g)) for g in gradients[step:]]
        squares = (variance(precision) - np.array(after)) ** 2
        assert_allclose(chances[step:], squares / squares.sum(), rtol=0.01, atol=1e-6)
        precision += np.outer(gradients[step], gradients[step])
    assert step == 5
    assert_allclose(information.precision, precision, rtol=1e-4)


def test_sensitivity_follows_the_slope_of_the_answer():
    scores, step = np.random.default_rng(0).normal(size=(9, 2)), np.array([0, 1e-6])
    slopes = (difference(expit(scores + step)) - difference(expit(scores))) / 1e-6
    assert np.ptp(Difference().sensitivity(scores)[:, 1] / slopes) < 1e-4
