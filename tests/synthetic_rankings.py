"""Rankings and best-worst answers, from worths plus Gumbel noise (Plackett-Luce)."""

from itertools import combinations

import numpy as np

from skweak_pairs import Pairs


def orders(worth, n_answers, k, rng, gains=1.0):
    """Give each answer's items, best first."""
    shown = rng.random((n_answers, len(worth))).argpartition(k - 1)[:, :k]
    felt = np.reshape(gains, (-1, 1)) * worth[shown] + rng.gumbel(size=shown.shape)
    return np.take_along_axis(shown, np.argsort(-felt), axis=1)


def broken(items, order, kind="ranking", raters=None):
    """Give the pairs that the answers imply, winner first, and their `y`."""
    n_answers, k = order.shape
    ends = {"ranking": range(k), "best-worst": (0, k - 1), "best": (0,)}[kind]
    seats = [(a, b) for a, b in combinations(range(k), 2) if a in ends or b in ends]
    pairs = Pairs(
        items,
        order[:, seats].reshape(-1, 2),
        judgements=np.arange(n_answers).repeat(len(seats)),
        raters=None if raters is None else np.repeat(raters, len(seats)),
    )
    return pairs, -np.ones(len(pairs))
