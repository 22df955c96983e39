"""Collections of single items: arrays, frames, sparse matrices and lists."""

import sys
from collections.abc import Iterator
from itertools import compress
from math import prod
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_polars_dataframe
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

# Small enough to stay in the cache, large enough for BLAS to thread.
_BLOCK_VALUES = 2**19


def is_frame(items: Any) -> bool:
    """Whether `items` is a pandas or polars DataFrame."""
    return is_pandas_like_dataframe(items) or is_polars_dataframe(items)


def frame_arrays(frame: Any) -> Iterator[NDArray[Any]]:
    """Give each column of a frame as an array."""
    columns = (c for _, c in frame.items()) if hasattr(frame, "iloc") else frame
    return map(np.asarray, columns)


def count_items(items: Any) -> int:
    """Count the rows of any collection of items."""
    return int(items.shape[0]) if hasattr(items, "shape") else len(items)


def slices(n_rows: int, size: int) -> Iterator[slice]:
    """Cover `n_rows` rows with consecutive slices of at most `size`."""
    return (slice(start, start + size) for start in range(0, n_rows, size))


def blocks(items: Any, n_rows: int | None = None) -> Iterator[slice]:
    """Cover an array, or `n_rows` rows like its own, with slices cheap to copy."""
    size = max(1, _BLOCK_VALUES // max(1, prod(items.shape[1:])))
    return slices(items.shape[0] if n_rows is None else n_rows, size)


def as_array(X: Any) -> NDArray[Any]:
    """Stack items or pairs, saying so if their shapes differ."""
    try:
        return np.asanyarray(X)
    except ValueError as error:
        raise ValueError(
            "The items differ in shape. Give each the same shape, or pass "
            "Pairs(items, index) through a Pairwise transformer that does."
        ) from error


def as_matrix(items: Any) -> Any:
    """Flatten each item into a row."""
    return items if items.ndim == 2 else items.reshape(-1, prod(items.shape[1:]))


def item_rank(items: Any) -> int:
    """Count the axes of one item: 0 for a text, 1 for a vector."""
    if hasattr(items, "shape"):
        return len(items.shape) - 1
    if isinstance(items, list | tuple):
        return np.ndim(items[0]) if len(items) else 0
    return np.asarray(items).ndim - 1


def kept_items(items: Any, kept: Mask) -> tuple[Any, Positions]:
    """Give the items that are marked, and the new position of each of those."""
    if isinstance(items, list) and not kept.all():
        items = list(compress(items, kept.tobytes()))
    elif not kept.all():
        rows = items.tocsr() if sparse.issparse(items) else items
        items = _safe_indexing(rows, np.flatnonzero(kept))
    return items, np.cumsum(kept) - 1


def used_items(items: Any, index: Positions) -> tuple[Any, Positions]:
    """Drop the items that `index` does not name, and renumber it."""
    used = np.zeros(count_items(items), dtype=bool)
    used[index] = True
    if used.all():
        return items, index
    items, places = kept_items(items, used)
    return items, places[index]


def factorise(values: list[Any]) -> tuple[list[Any], Positions]:
    """List the distinct values in order of first use, and each value's place there."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return list(places), np.fromiter(map(places.get, values), np.intp, len(values))


def pair_keys(index: Positions, n_items: int) -> Positions:
    """Number pairs, whichever item is first."""
    return np.minimum(*index.T) * n_items + np.maximum(*index.T)


def size_of(items: Any) -> int:
    """Give about the bytes that any collection of items holds."""
    if sparse.issparse(items):
        return items.nnz * (items.dtype.itemsize + 4)
    if hasattr(items, "estimated_size"):  # polars
        return items.estimated_size()
    if hasattr(items, "iloc"):
        return sys.getsizeof(items)
    if isinstance(items, list | tuple) or getattr(items, "dtype", None) == "O":
        step = 1 + len(items) // 100
        return step * sum(8 + size_of(item) for item in items[::step])
    return getattr(items, "nbytes", None) or sys.getsizeof(items)
