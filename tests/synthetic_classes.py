"""Items of several classes, and "same or different" answers about them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from skweak_pairs import Pairs


class Kinds(NamedTuple):
    items: np.ndarray
    classes: np.ndarray
    index: np.ndarray

    @property
    def pairs(self):
        return Pairs(self.items, self.index)

    @property
    def same(self):
        return 1.0 * np.equal(*self.classes[self.index.T])

    @property
    def shares(self):
        return np.bincount(self.classes) / len(self.classes)

    def matched_accuracy(self, model):
        counts = contingency_matrix(self.classes, model.predict(self.items))
        return counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum()


def kinds(shares=(0.2, 0.5, 0.3), n_items=300, n_pairs=800, seed=0):
    """Give each class an axis, and split all by a wider gap that means nothing."""
    rng, n_classes = np.random.default_rng(seed), len(shares)
    classes = rng.choice(n_classes, n_items, p=np.divide(shares, sum(shares)))
    items = np.c_[4.5 * np.eye(n_classes)[classes], rng.choice([-9, 9], n_items)]
    items += rng.normal(size=items.shape)
    return Kinds(items, classes, rng.integers(n_items, size=(n_pairs, 2)))
