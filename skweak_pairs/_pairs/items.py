"""Collections of single items: arrays, frames, sparse matrices and lists."""

from collections.abc import Iterator
from math import prod
from typing import Any

from narwhals.dependencies import is_pandas_like_dataframe, is_polars_dataframe
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils import Positions

# Small enough to stay in the cache, large enough for BLAS to thread.
_BLOCK_VALUES = 2**19


def is_frame(items: Any) -> bool:
    """Whether `items` is a pandas or polars DataFrame."""
    return is_pandas_like_dataframe(items) or is_polars_dataframe(items)


def count_items(items: Any) -> int:
    """Count the rows of any collection of items."""
    return int(items.shape[0]) if hasattr(items, "shape") else len(items)


def take_items(items: Any, positions: Positions) -> Any:
    """Select rows by position, keeping the kind of container."""
    if sparse.issparse(items):
        items = items.tocsr()
    return _safe_indexing(items, positions)


def slices(n_rows: int, size: int) -> Iterator[slice]:
    """Cover `n_rows` rows with consecutive slices of at most `size`."""
    return (slice(start, start + size) for start in range(0, n_rows, size))


def blocks(items: Any, n_rows: int | None = None) -> Iterator[slice]:
    """Cover an array, or `n_rows` rows like its own, with slices cheap to copy."""
    size = max(1, _BLOCK_VALUES // max(1, prod(items.shape[1:])))
    return slices(items.shape[0] if n_rows is None else n_rows, size)
