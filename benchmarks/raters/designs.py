"""Item scores on many designs, beside choix and the plain maximum-likelihood fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.inspection import item_scores


class Design(NamedTuple):
    """Which pairs are asked how often, and what the items' features hold."""

    n_items: int
    pairs: Callable[[int, np.random.Generator], np.ndarray]
    votes: int = 1
    # With none, the features are only names.
    n_features: int = 0
    # Whether an item's position is its rank, as for the levels of a ladder.
    is_sorted: bool = False
    lean: float = 0.0
    as_counts: bool = False
    is_mirrored: bool = False


def neighbours(n, rng):
    return np.c_[np.arange(n - 1), np.arange(1, n)]


def nearby(n, rng):
    return np.argwhere(np.triu(np.tri(n, k=3), 1))


def everyone(n, rng):
    return np.transpose(np.triu_indices(n, 1))


def both_orders(n, rng):
    return np.argwhere(1 - np.eye(n))


def one_baseline(n, rng):
    return np.c_[np.arange(1, n), np.zeros(n - 1, int)]


def at_random(n_pairs):
    def draw(n, rng):
        first = rng.integers(n, size=n_pairs)
        return np.c_[first, (first + rng.integers(1, n, n_pairs)) % n]

    return draw


def two_leagues(n, rng):
    return np.concatenate([at_random(600)(n // 2, rng) + k * n // 2 for k in (0, 1)])


DESIGNS = {
    "ladder of 15, 10 votes a pair": Design(15, neighbours, 10, is_sorted=True),
    "ladder of 15, 50 votes a pair": Design(15, neighbours, 50, is_sorted=True),
    "ladder of 80, 50 votes a pair": Design(80, neighbours, 50, is_sorted=True),
    "ladder of 80, three rungs apart": Design(80, nearby, 5, is_sorted=True),
    "ladder of 15, one vote a pair": Design(15, neighbours, is_sorted=True),
    "all pairs of 20, one vote": Design(20, everyone),
    "all pairs of 20, the worse first": Design(20, everyone, is_sorted=True),
    "all pairs of 10, 200 votes": Design(10, everyone, 200),
    "the same as counts": Design(10, everyone, 200, n_features=2, as_counts=True),
    "both orders of 20, with a lean": Design(20, both_orders, lean=0.7),
    "every answer also mirrored": Design(20, everyone, is_mirrored=True),
    "3 items, 10 votes a pair": Design(3, everyone, 10),
    "6 items, 2 votes a pair": Design(6, everyone, 2, n_features=2),
    "30 against one baseline, 20 votes": Design(31, one_baseline, 20),
    "100 items, 2,000 random pairs": Design(100, at_random(2000), n_features=5),
    "the same, 150 features": Design(100, at_random(2000), n_features=150),
    "300 items, 450 pairs, 10 votes": Design(300, at_random(450), 10, n_features=5),
    "500 items, 300 random pairs": Design(500, at_random(300), n_features=5),
    "two leagues of 20": Design(40, two_leagues, is_sorted=True),
}


def simulate(design, seed):
    """Give pairs, winners and the true worths. A ladder's steps average a half."""
    rng, n = np.random.default_rng([seed, 27]), design.n_items
    items, worth = np.eye(n), rng.normal(size=n)
    if design.n_features:
        items = rng.normal(size=(n, design.n_features))
        worth += items.sum(axis=1) / design.n_features**0.5
    if design.is_sorted:
        is_ladder = design.pairs in (neighbours, nearby)
        worth = np.cumsum(rng.random(n)) if is_ladder else np.sort(worth)
    index = design.pairs(n, rng).repeat(design.votes, axis=0)
    y = np.sign(rng.logistic(np.diff(worth[index])[:, 0] + design.lean))
    return Pairs(items, index), y, worth


def ours(design, pairs, y):
    index, counts = pairs.index, None
    if design.is_mirrored:
        index, y = np.r_[index, index[:, ::-1]], np.r_[y, -y]
    if design.as_counts:
        table, counts = np.unique(np.c_[index, y], axis=0, return_counts=True)
        index, y = table[:, :2], table[:, 2]
    pairs = Pairs(pairs.items, index)
    model = BradleyTerryClassifier(prior=0.5).fit(pairs, y, counts)
    return item_scores(model, pairs, y, sample_weight=counts)


def maximum_likelihood(pairs, y):
    steps = np.diff(np.eye(len(pairs.items))[pairs.index], axis=1)[:, 0]
    model = LogisticRegression(C=1e6, fit_intercept=False, solver="newton-cholesky")
    return model.fit(np.r_[steps, -steps], np.r_[y, -y]).coef_[0]


def by_choix(pairs, y):
    import choix

    ordered = np.where(y[:, None] > 0, pairs.index[:, ::-1], pairs.index)
    return choix.ilsr_pairwise(len(pairs.items), ordered.tolist(), 1e-3, max_iter=10**4)


def coverage(folder, seeds):
    """How often the intervals hold the worths, and each method's typical error."""
    for name, design in DESIGNS.items():
        held, errors = [], []
        for seed in range(len(seeds) * max(4, 600 // design.n_items)):
            pairs, y, worth = simulate(design, seed)
            score, std = ours(design, pairs, y)
            error = score - worth
            held.append(np.mean(abs(error - error.mean()) < 1.96 * std))
            if seed < 2 * len(seeds):
                found = score, by_choix(pairs, y), maximum_likelihood(pairs, y)
                errors.append(np.var(np.subtract(found, worth), axis=1))
        rms = "/".join(f"{error:.2f}" for error in np.mean(errors, axis=0) ** 0.5)
        print_figure(f"{name} (ours/choix/plain {rms})", np.mean(held), 0.92, 0.98)
