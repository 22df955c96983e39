"""Assigning items to folds so that pairs stay together where they can."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._utils import Floats, Mask, Positions


def assign_folds(
    index: Positions,
    shares: Sequence[float],
    rng: np.random.Generator,
    groups: Positions | None = None,
) -> Positions:
    """Give the fold of each entry of `index`; an item has one fold wherever it is.

    A set of pairs linked by shared items goes to one fold, unless it is too large for
    the folds to get near their `shares`. The result depends on the order of the pairs,
    but neither on how items are numbered nor on which comes first in a pair.

    The `groups` of the pairs count as a third item of each, with a column of its own.
    """
    if groups is not None:
        index = np.column_stack([index, groups + index.max() + 1])
    order = rng.permutation(len(index))
    shuffled = index[order]
    n_items, width = int(index.max()) + 1, index.shape[1]
    ends = shuffled[:, 0].repeat(width - 1), shuffled[:, 1:].ravel()
    graph = sparse.coo_array((np.ones(len(ends[0]), bool), ends), (n_items, n_items))
    linked = connected_components(graph, directed=False)[1][shuffled[:, 0]]
    pieces = np.arange(len(index)) if groups is None else groups[order]

    # An item follows the first pair that holds it, which keeps that pair whole.
    items, first_entry = np.unique(shuffled, return_index=True)
    first_row = first_entry // width
    n_brought = np.bincount(first_row, minlength=len(index))

    def assign(cut: Mask) -> Positions:
        # The pairs of a cut set go singly or by group, and count by their new items.
        loads = np.ones(len(index))
        if cut.any() and groups is None:
            loads[cut] = n_brought[cut] / n_brought[cut].mean()
        units = np.where(cut, n_items + pieces, linked)
        return _assign_groups(units, loads, shares, rng)[first_row]

    limit = min(2 * max(shares), (1 + max(shares)) / 2) * len(index)
    assigned = assign(np.bincount(linked)[linked] > limit)
    if np.count_nonzero(np.bincount(assigned)) < len(shares):
        assigned = assign(np.ones(len(index), dtype=bool))
    item_folds = np.empty(n_items, dtype=np.intp)
    item_folds[items] = assigned
    return item_folds[index]


def deal_items(index: Positions, n_folds: int, rng: np.random.Generator) -> Positions:
    """Give even folds, and -1 to an item in most pairs, which every fit must keep."""
    folds = assign_folds(index, [1 / n_folds] * n_folds, rng)
    return np.where(np.bincount(index.ravel())[index] > len(index) / 2, -1, folds)


def split_off(folds: Positions, fold: int) -> tuple[Positions, Positions]:
    """Give the rows wholly outside and wholly inside one fold."""
    inside = folds == fold
    return np.flatnonzero(~inside.any(axis=1)), np.flatnonzero(inside.all(axis=1))


def _assign_groups(
    groups: Positions,
    loads: Floats,
    shares: Sequence[float],
    rng: np.random.Generator,
) -> Positions:
    _, first_row, inverse = np.unique(groups, return_index=True, return_inverse=True)
    sizes = np.bincount(inverse, loads)
    room = np.array(shares) * len(groups)
    folds = np.zeros(len(sizes), dtype=np.intp)
    in_order = np.argsort(first_row)
    is_large = sizes[in_order] > len(groups) / 200
    large, small = in_order[is_large], rng.permutation(in_order[~is_large])
    for group in large[np.argsort(-sizes[large], kind="stable")]:
        folds[group] = np.argmax(room)
        room[folds[group]] -= sizes[group]
    # The many small groups fill what room is left. They are shuffled again, or the
    # first fold would get the items that are in the most pairs.
    small = small[sizes[small] > 0]
    if len(small):
        ends = np.cumsum(np.maximum(room, 0))
        middles = (np.cumsum(sizes[small]) - sizes[small] / 2) / sizes[small].sum()
        folds[small] = np.searchsorted(ends, middles * ends[-1])
    return folds[inverse]
