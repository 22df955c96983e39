"""The two-Gaussian problems of the Sconf paper (its appendices K.1 and K.2)."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from scipy.stats import multivariate_normal
from sklearn.utils import Bunch, check_array

from .._utils import (
    Floats,
    Seed,
    check_choice,
    check_count,
    check_fits_in_memory,
    check_prior,
    make_rng,
)

# The mean and covariance of the positive class, then of the negative class.
_SETUPS: dict[str, tuple[Any, Any]] = {
    "A": (([0, 0], [[7, -6], [-6, 7]]), ([-2, 5], [[2, 0], [0, 2]])),
    "B": (([0, 0], [[3, 0], [0, 3]]), ([4, 0], [[2, 0], [0, 2]])),
    "C": (([0, 0], [[2, 0], [0, 2]]), ([3, -3], [[4, -3], [-3, 4]])),
    "D": (([0, 0], [[2, 0], [0, 2]]), ([4, 4], [[6, -5], [-5, 6]])),
    "figure2": (([-4, 0], [[2, 0], [0, 2]]), ([2, 2], [[3, 0], [0, 3]])),
}
# The memory that a draw takes at its peak.
_BYTES_PER_ITEM = 54


def make_gaussian_setup(
    name: str,
    *,
    n_train: int = 800,
    n_test: int = 1600,
    prior: float = 0.625,
    random_state: Seed = None,
) -> Bunch:
    """Draw one of the Sconf paper's problems: two Gaussian classes in the plane.

    The defaults are the paper's: 500 positive and 300 negative training items, and
    twice as many for testing. The items come shuffled.

    Parameters
    ----------
    name : {"A", "B", "C", "D", "figure2"}
        A setup of the paper's synthetic table, or that of its Figure 2.
    n_train, n_test : int, default=800 and 1600
        Each item takes about 54 bytes to draw, and more than memory holds is an error.
    prior : float, default=0.625
        The share of positive items, met as nearly as whole counts allow.
    random_state : int, Generator, RandomState or None, default=None
        Seeds the draw.

    Returns
    -------
    Bunch
        ``X_train`` of shape (n_train, 2), ``y_train`` of shape (n_train,) in {0, 1},
        ``X_test``, ``y_test``, ``prior``, and ``posterior``: a function from items of
        shape (n_items, 2) to each one's exact probability of being positive.

    Examples
    --------
    >>> data = make_gaussian_setup("B", random_state=0)
    >>> data.X_train.shape, data.posterior([[0, 0], [4, 0]]).round(2)
    ((800, 2), array([0.98, 0.07]))
    """
    check_choice(name, "name", _SETUPS)
    n_train, n_test = check_count(n_train, "n_train"), check_count(n_test, "n_test")
    check_fits_in_memory(
        _BYTES_PER_ITEM * (n_train + n_test),
        f"Drawing n_train={n_train:,} and n_test={n_test:,} items",
        "Ask for fewer, or draw several sets with different seeds.",
    )
    prior, rng = check_prior(prior), make_rng(random_state)
    posterior = partial(gaussian_posterior, name=name, prior=prior)
    data = Bunch(prior=prior, posterior=posterior)
    for part, n_items in (("train", n_train), ("test", n_test)):
        y = (rng.permutation(n_items) < round(prior * n_items)).astype(np.int64)
        X = np.empty((n_items, 2))
        for rows, (mean, cov) in zip((y == 1, y == 0), _SETUPS[name], strict=True):
            # Unlike the default SVD, a Cholesky factor is the same on every platform.
            X[rows] = rng.multivariate_normal(mean, cov, rows.sum(), method="cholesky")
        data[f"X_{part}"], data[f"y_{part}"] = X, y
    return data


def gaussian_posterior(X: ArrayLike, *, name: str, prior: float) -> Floats:
    """Give P(positive | item)."""
    points = check_array(X, dtype=np.float64)
    if points.shape[1] != 2:
        raise ValueError(f"X must have shape (n_items, 2), got {points.shape}.")
    positive, negative = (
        multivariate_normal(*gaussian).logpdf(points) for gaussian in _SETUPS[name]
    )
    return np.atleast_1d(expit(logit(prior) + positive - negative))
