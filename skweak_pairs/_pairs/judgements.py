"""Pairs that come from one answer, such as a ranking, and what each counts for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tables import read_column
from .._utils import Floats, Positions

# Columns of `Rows`: the answer that a pair comes from, and the weight that this leaves.
JUDGEMENT, SHARE = "judgement", "share"


def number_judgements(ids: NDArray[Any], askers: Any = None) -> Positions:
    """Number the answers. A blank is one of its own, and no two `askers` share one."""
    if ids.dtype == object:
        column = read_column(ids, "judgements").distinct()
        ids = np.where(column.blank(), -1 - np.arange(len(ids)), column.codes)
    codes = np.unique(ids, return_inverse=True)[1]
    if askers is None:
        return codes
    return number_judgements(codes * len(ids) + number_judgements(askers))


class Mentions:
    """Each item of each answer once, however many of the answer's pairs hold it."""

    def __init__(self, judgements: Positions, index: Positions) -> None:
        size, self._judgements = index.max() + 1, judgements
        keys, places = np.unique(judgements[:, None] * size + index, False, True)
        self._answers, self._items = np.divmod(keys, size)
        self._places = places.ravel()

    def n_items(self) -> Positions:
        """Give each pair the number of items in its answer."""
        return np.bincount(self._answers)[self._judgements]

    def shares(self, pulls: Floats) -> Floats:
        """Give each pair the weight at which its answer says no more than it does.

        `pulls` (n_pairs, 2) on one item add up before they are squared. The weight
        undoes that design effect (Kish, 1965): a ranking of k gets 3 / (k + 1).
        """
        apart = np.bincount(self._judgements, np.sum(pulls**2, axis=1)) + 1e-30
        joint = np.bincount(self._answers, self._sums(pulls) ** 2) + 1e-30
        return (apart / np.maximum(joint, apart))[self._judgements]

    def count(self, counts: Floats) -> Floats:
        """Count each item's answers, where each pair was given `counts` times."""
        each = self._sums(counts.repeat(2))
        return np.bincount(self._items, each / np.bincount(self._places)).astype(float)

    def _sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._places, values.ravel()), float)
