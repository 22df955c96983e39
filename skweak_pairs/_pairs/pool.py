"""Which items a fit needs, and which pairs and items are a fair sample."""

from copy import copy
from typing import Any

import numpy as np

from .._utils import Mask, Positions
from .items import count_items, kept_items
from .marks import is_labelled
from .pairs import Pairs

# Enough to measure a prior to within about 0.007.
_POOL = 5000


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
    kept.labels = None if pairs.labels is None else pairs.labels[needed]
    kept._originals = None if pairs._originals is None else pairs._originals[needed]
    return kept


def with_items(pairs: Pairs, items: Any) -> Pairs:
    """Give the same pairs over their transformed items."""
    other = copy(pairs)
    other.items, other._ids = items, None
    return other
