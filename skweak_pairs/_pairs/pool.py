"""Which items a fit needs, and which pairs and items are a fair sample."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from .._tables import is_labelled
from .._utils import Mask, Positions, count_items, kept_items
from .copies import recurring_items
from .pairs import Pairs

# Enough to measure a prior to within about 0.007.
_POOL = 5000
# Two seats hold the same item this much more often than if all were used alike.
_UNEVEN = 4


def sample_items(n_items: int, size: int, rng: np.random.Generator) -> Positions:
    """Give the sorted positions of at most `size` items."""
    return np.sort(rng.choice(n_items, min(size, n_items), replace=False))


def pool_of(pairs: Pairs) -> Positions | None:
    """Give a fair sample of the items, or None if those of the pairs are one."""
    if pairs.suggested is None or not pairs.suggested.any():
        return None
    if pairs._pool is not None:
        return pairs._pool
    return sample_items(count_items(pairs.items), _POOL, np.random.default_rng(0))


def pool_beside_baselines(items: Any, index: Positions, merged: Positions) -> Any:
    """Give a sample of the items in use if a few of them fill most seats, else None.

    `merged` has all equal rows as one item, which `index` may know better.
    """

    def is_uneven(index: Positions) -> bool:
        shares = np.bincount(index.ravel()) / index.size
        return bool(shares @ shares * np.count_nonzero(shares) > _UNEVEN)

    if not (is_uneven(merged) and is_uneven(index := recurring_items(items, index))):
        return None
    used = np.unique(index)
    return used[sample_items(len(used), _POOL, np.random.default_rng(0))]


def random_rows(pairs: Pairs) -> Mask | slice:
    """Select the pairs that can estimate an accuracy."""
    if pairs.suggested is None:
        return slice(None)
    if len(pairs) and pairs.suggested.all():
        raise ValueError(
            f"All {len(pairs)} of these pairs were suggested, and only pairs drawn at "
            "random can estimate the accuracy. Ask some more, from sample_pairs. To "
            "compare models on any graded answers, use scoring=confidence_r2."
        )
    return ~pairs.suggested


def is_taught(pairs: Pairs) -> Mask:
    """Mark the items that are in a pair or have a label."""
    taught = np.zeros(count_items(pairs.items), dtype=bool)
    taught[pairs.index] = True
    return taught if pairs.labels is None else taught | is_labelled(pairs.labels)


def needed_items(pairs: Pairs) -> Pairs:
    """Drop the items that are neither taught nor needed for the prior."""
    needed, pool = is_taught(pairs), pool_of(pairs)
    if pool is not None:
        needed[pool] = True
    if needed.all():
        return pairs
    items, places = kept_items(pairs.items, needed)
    kept = with_items(pairs, items)
    kept.index, kept._pool = places[pairs.index], None if pool is None else places[pool]
    for name in ("labels", "_originals", "_codes"):
        if (values := getattr(pairs, name)) is not None:
            setattr(kept, name, values[needed])
    return kept


def with_items(pairs: Pairs, items: Any) -> Pairs:
    """Give the same pairs over their transformed items."""
    other = copy(pairs)
    other.items, other._ids = items, None
    return other


def for_taught_items(pairs: Pairs, name: str, values: Any) -> Any:
    """Give a value for each item that is in a pair or has a label.

    A weight is the mean over the item's pairs, so that equal weights change nothing.
    Any other value must be the same in all of them.
    """
    if np.ndim(values) == 0:
        return values
    check_consistent_length(pairs.index, values)
    values, places = np.repeat(np.asarray(values), 2, axis=0), pairs.index.ravel()
    n_items, taught = count_items(pairs.items), is_taught(pairs)
    counts = np.bincount(places, minlength=n_items)
    if name == "sample_weight":
        totals = np.bincount(places, values, n_items)
        usual = np.full(n_items, values.mean())  # for a labelled item in no pair
        return np.divide(totals, counts, out=usual, where=counts > 0)[taught]
    by_item = np.empty_like(values, shape=(n_items, *values.shape[1:]))
    by_item[places] = values
    if not (counts[taught].all() and np.array_equal(by_item[places], values)):
        raise ValueError(
            f"The transformer takes {name} for each item, but they are given for each "
            "pair, and some item is in pairs that disagree, or in none. Put the value "
            "in a column of the items instead."
        )
    return by_item[taught]
