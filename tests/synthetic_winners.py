"""People's choices between items whose worths, and whose raters, are known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from synthetic import DIRECTION

from skweak_pairs import Pairs

# Seven careful raters, one who guesses and one who answers backwards.
GAINS = np.array([1.3, 0.7, 1.1, 0.9, 1.0, 1.2, 0.8, 0.0, -1.0])


@dataclass
class Choices:
    pairs: Pairs
    y: np.ndarray
    worth: np.ndarray

    @property
    def unnamed(self):
        return Pairs(self.pairs.items, self.pairs.index)


def choices(
    n_items=200, n_answers=2000, *, seed=0, unseen=1.0, gains=None, bias=0.0, votes=1
):
    """Draw worths of which the features miss a part of deviation `unseen`."""
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(n_items, len(DIRECTION)))
    worth = 2 * items @ DIRECTION + unseen * rng.normal(size=n_items)
    index = rng.integers(n_items, size=(n_answers, 2))
    odds, raters = np.diff(worth[index])[:, 0], None
    if gains is not None:
        raters = rng.integers(len(gains), size=n_answers)
        odds = gains[raters] * odds + np.broadcast_to(bias, len(gains))[raters]
    y = 2 * rng.binomial(votes, expit(odds)) / votes - 1
    return Choices(Pairs(items, index, raters=raters), y, worth)
