"""Checks of what a call asks for: its parameters, its memory and its extras."""

import os
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_scalar

Seed = int | np.random.RandomState | np.random.Generator | None

# Stands in where the platform does not say, as on Windows.
_ASSUMED_BYTES = 2**40


def check_number(
    value: Any,
    name: str,
    low: float = 0,
    high: float | None = None,
    *,
    closed: Literal["left", "right", "both", "neither"] = "left",
) -> float:
    """Return `value` as a finite float between `low` and `high`."""
    check_scalar(
        value, name, Real, min_val=low, max_val=high, include_boundaries=closed
    )
    if not np.isfinite(value):
        raise ValueError(f"{name} must be finite, got {value}.")
    return float(value)


def check_count(value: Any, name: str, low: int = 1) -> int:
    """Return `value` as an integer of at least `low`."""
    return int(check_scalar(value, name, Integral, min_val=low))


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    """Raise unless `value` is one of `choices`."""
    if value not in list(choices):
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_prior(prior: Any) -> float:
    """Return a numeric class prior as a float."""
    if isinstance(prior, bool) or not isinstance(prior, Real):
        raise ValueError(
            f"prior must be the share of positive items, such as 0.3; got {prior!r}."
        )
    share = float(prior)
    if not 0 < share < 1:
        hint = f" For {share:g}%, pass {share / 100:g}." if 1 < share < 100 else ""
        raise ValueError(
            "prior is the share of positive items and must lie strictly between 0 "
            f"and 1; got {prior}.{hint}"
        )
    return share


def make_rng(random_state: Seed) -> np.random.Generator:
    """Make a generator that never draws from NumPy's global one."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31 - 1))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "random_state must be None, a non-negative integer or a NumPy generator; "
            f"got {random_state!r}."
        ) from error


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


def require(module: str, extra: str, what: str = "This") -> ModuleType:
    """Import `module`, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{what} needs {module}, which comes with the '{extra}' extra, "
            f'skweak_pairs[{extra}]. In a checkout: pip install ".[{extra}]"'
        ) from error
