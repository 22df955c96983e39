"""Seeding nested estimators, and the noise on pairs."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._pairs import Pairs, fingerprint
from .._utils import Seed, make_rng

# These move on with each draw, where a seed starts again.
GENERATORS = (np.random.Generator, np.random.RandomState)


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """Clone `estimator`, with a seed wherever its `random_state` was left None."""
    twin = clone(estimator)
    for name, value in sorted(twin.get_params().items()):
        if name.split("__")[-1] == "random_state" and value is None:
            twin.set_params(**{name: draw_seed(rng)})
        # A splitter is no estimator, so get_params does not look inside it.
        elif (
            hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None
        ):
            value.random_state = draw_seed(rng)
    return twin


def rng_for(pairs: Pairs, random_state: Seed) -> np.random.Generator:
    """Make a generator that repeats only for the same seed and the same pairs."""
    rng = make_rng(random_state)
    if random_state is None or isinstance(random_state, GENERATORS) or not len(pairs):
        return rng
    return np.random.default_rng([int(rng.integers(2**63)), fingerprint(pairs)])


def draw_seed(rng: np.random.Generator) -> int:
    """Draw a seed that every library accepts."""
    return int(rng.integers(2**31 - 1))
