"""Keeping BLAS on one thread for work too small to share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is global, so only one thread at a time may set it and put it back.
_OWNER = Lock()
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """Stop BLAS threading, which on a busy machine slows tiny products tenfold."""
    if not (wanted and _OWNER.acquire(blocking=False)):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _OWNER.release()
