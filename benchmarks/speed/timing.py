"""Timing several calls side by side."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Calls = dict[Any, Callable[[], Any]]


def interleaved(
    calls: Calls, repeats: range, clock: Callable[[], float] = time.perf_counter
) -> dict[Any, float]:
    """Run the calls in turn, and give each one's median time."""
    times: dict[Any, list[float]] = {name: [] for name in calls}
    for _ in repeats:
        for name, call in calls.items():
            start = clock()
            call()
            times[name].append(clock() - start)
    return {name: float(np.median(runs)) for name, runs in times.items()}


def cpu_seconds(calls: Calls, repeats: range) -> dict[Any, float]:
    """Give each call's median CPU time, with the loaded libraries on one thread."""
    with threadpool_limits(1):
        return interleaved(calls, repeats, time.process_time)
