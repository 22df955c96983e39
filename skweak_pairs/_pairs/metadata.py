"""Turning what is given for each pair, such as its weight, into one value an item."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from .items import count_items
from .pairs import Pairs
from .pool import is_taught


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
