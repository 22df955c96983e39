"""Measuring memory, and refusing a request that cannot fit before any is taken."""

import os
import sys
from typing import Any

from scipy import sparse

# Stands in where the platform does not say, as on Windows.
_ASSUMED_BYTES = 2**40


class TooLargeError(MemoryError, ValueError):
    """A bad request, which callers may also catch as a failed allocation."""


def check_fits_in_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise if `what`, which takes `n_bytes`, exceeds the machine's memory."""
    try:
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        source = "this machine's memory"
    except (AttributeError, ValueError):
        limit, source = _ASSUMED_BYTES, "memory that a machine is assumed to have"
    if n_bytes > limit > 0:
        raise TooLargeError(
            f"{what} would take about {n_bytes / 2**30:,.1f} GiB, and the limit is "
            f"the {limit / 2**30:,.1f} GiB of {source}. {advice}"
        )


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
