"""Putting pairs into one form, however they were stored."""

from typing import Any, NamedTuple

import numpy as np

from .._pairs import identify
from .._utils import Floats, Mask, Positions

# Beyond this, finding repeats costs more than the fit, and what depends on them
# (the turns and the held-out pairs) averages out.
_MERGE_LIMIT = 100_000


class Judgements(NamedTuple):
    """Pairs of item positions, with what was said of each and its weight."""

    pairs: Positions
    y: Floats
    weights: Floats

    def take(self, rows: Any) -> "Judgements":
        """Select rows."""
        return Judgements(self.pairs[rows], self.y[rows], self.weights[rows])

    def swapped(self, where: Mask) -> "Judgements":
        """Exchange the items of some pairs whose `y` is a difference or an order."""
        first, second = self.pairs.T
        shift = (second - first) * where
        pairs = np.stack([first + shift, second - shift], axis=1)
        return Judgements(pairs, self.y * (1 - 2 * where.view(np.int8)), self.weights)


def winner_second(judgements: Judgements) -> Judgements:
    """Put the item that is more likely positive second."""
    return judgements.swapped(judgements.y < 0)


def merge_repeats(items: Any, judgements: Judgements) -> Judgements:
    """Turn repeats of one judgement into a weight, and drop weights of zero."""
    if not judgements.weights.all():
        judgements = judgements.take(judgements.weights > 0)
    if len(judgements.y) > _MERGE_LIMIT:
        return judgements
    judgements = judgements._replace(pairs=identify(items, judgements.pairs))
    keys = np.column_stack([judgements.pairs, judgements.y + 0.0])
    _, first, group = np.unique(
        np.ascontiguousarray(keys).view(f"V{keys.itemsize * keys.shape[1]}").ravel(),
        return_index=True,
        return_inverse=True,
    )
    order = np.argsort(first)
    weights = np.bincount(group, judgements.weights).astype(float, copy=False)[order]
    return judgements.take(first[order])._replace(weights=weights)


def alternate_winners(items: Any, judgements: Judgements) -> Judgements:
    """Put the winner first and second in turn, leaving ties as given.

    A pair that outweighs the lightest stands for several, so it takes both turns with
    half its weight. Weights and repeats then give the same risk.
    """
    if len(judgements.y) > _MERGE_LIMIT:
        judgements = merge_repeats(items, judgements)
    else:
        judgements = merge_repeats(items, winner_second(judgements))
        weights = judgements.weights
        turns = 1 + ((weights > weights.min()) & (judgements.y != 0))
        judgements = judgements._replace(weights=weights / turns)
        judgements = judgements.take(np.repeat(np.arange(len(turns)), turns))
    decided = judgements.y != 0
    wanted_first = np.logical_xor.accumulate(decided)
    return judgements.swapped(decided & (wanted_first != (judgements.y < 0)))
