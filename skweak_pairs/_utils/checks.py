"""Checks of parameters, and the random generator that they name."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_scalar

from .aliases import Seed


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
