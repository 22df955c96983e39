"""Reading the labels of a few items, and which pairs were suggested."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import Floats, Mask, count_items
from .cells import normal_form, quote
from .column import numbers_in, read_column

_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}


def read_labels(labels: Any, items: Any) -> NDArray[Any]:
    """Give a label for each item: floats with NaN for a blank, or names with None."""
    if (values := numbers_in(labels)) is not None:
        values = values.astype(np.float64)
    else:
        cells, codes = read_column(labels, "labels").distinct()
        are_numbers = all(cell is None or isinstance(cell, Real) for cell in cells)
        values = np.array(cells, dtype=np.float64 if are_numbers else object)[codes]
    if len(values) != count_items(items):
        raise ValueError(
            f"labels must have one entry for each item, NaN where the class is "
            f"unknown; got {len(values)} for {count_items(items)} items. Fill out a "
            "Series of the known ones with labels.reindex(items.index)."
        )
    are_pandas = hasattr(labels, "iloc") and hasattr(items, "iloc")
    is_unaligned = are_pandas and not labels.index.equals(items.index)
    if is_unaligned and labels.index.isin(items.index).all():
        raise ValueError(
            "labels are matched to items by position, but their index is in another "
            "order. Pass labels.reindex(items.index), or labels.to_numpy() if the "
            "positions are right."
        )
    return values


def is_labelled(labels: NDArray[Any]) -> Mask:
    """Mark the labels that are known."""
    return ~np.equal(labels, None) if labels.dtype == object else ~np.isnan(labels)  # type: ignore[call-overload]


def read_truths(column: Any, name: str) -> tuple[Floats, list[Any]]:
    """Read numbers, booleans and their spellings, and list the cells that are none.

    Those, and blanks, become NaN.
    """
    cells, codes = read_column(column, name).distinct()
    meanings = [_TRUTHS.get(key, key) for key in map(normal_form, cells)]
    numbers = [m if isinstance(m, Real) else None for m in meanings]
    others = [c for c, n in zip(cells, numbers, strict=True) if n is None]
    return np.array(numbers, dtype=np.float64)[codes], list(filter(None, others))


def read_suggested(suggested: Any, n_pairs: int) -> Mask:
    """Give a flag for each pair. A blank, as in a row added by hand, is false."""
    flags, others = read_truths(suggested, "suggested")
    if others := others or np.setdiff1d(np.nan_to_num(flags), [0, 1]).tolist():
        raise ValueError(
            f"suggested must be true or false for each pair, but holds {quote(others)}."
            " Recode it as True and False, or as 1 and 0."
        )
    if len(flags) != n_pairs:
        raise ValueError(
            f"suggested must have one entry for each pair; got {len(flags)} for "
            f"{n_pairs} pairs."
        )
    return flags == 1
