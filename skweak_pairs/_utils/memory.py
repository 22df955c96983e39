"""Refusing a request that cannot fit, before any memory is taken."""

import os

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
