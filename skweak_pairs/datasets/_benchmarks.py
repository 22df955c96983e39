"""Each paper's positive classes and split of the public benchmarks."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.datasets import get_data_home
from sklearn.utils import Bunch, check_consistent_length, column_or_1d

from .._utils import Mask, Seed, check_choice, make_rng
from ._sources import download

_EVEN = range(0, 10, 2)
_ANIMALS = range(2, 8)
_CRCR = {
    "mnist": _EVEN,
    "kmnist": _EVEN,
    "fashion_mnist": _EVEN,
    "cifar10": _ANIMALS,
    "optdigits": _EVEN,
    "pendigits": _EVEN,
}
_POSITIVE: dict[str, dict[str, Sequence[int]]] = {
    "crcr": {**_CRCR},
    "confdiff": {**_CRCR, "usps": _EVEN, "letter": range(13)},
    "sconf": {
        "mnist": range(3),
        "kmnist": range(7),
        "fashion_mnist": (0, 2, 3, 6),
        "emnist_digits": range(6),
        "emnist_letters": range(16),
        "emnist_balanced": range(27),
        "cifar10": _ANIMALS,
        "svhn": range(6),
    },
}
_NAMES = sorted({name for names in _POSITIVE.values() for name in names})
_N_CLASSES = {"letter": 26, "emnist_letters": 26, "emnist_balanced": 47}
_SPLIT_AT_RANDOM = ("optdigits", "pendigits", "usps", "letter")


def fetch_benchmark(
    name: str,
    *,
    protocol: str = "crcr",
    data_home: str | PathLike[str] | None = None,
    random_state: Seed = 0,
) -> Bunch:
    """Download a benchmark, and make it the binary task of one of the papers.

    Parameters
    ----------
    name : str
        "mnist", "kmnist", "fashion_mnist" or "cifar10" under any protocol;
        "optdigits" or "pendigits" under "crcr" and "confdiff"; "usps" or "letter"
        under "confdiff"; "emnist_digits", "emnist_letters", "emnist_balanced" or
        "svhn" under "sconf".
    protocol : {"crcr", "confdiff", "sconf"}, default="crcr"
        The paper whose positive classes and split to use.
    data_home : path or None, default=None
        The cache. None is scikit-learn's, ``~/scikit_learn_data`` unless
        ``SCIKIT_LEARN_DATA`` names another.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the random part of the split.

    Returns
    -------
    Bunch
        As from :func:`split_benchmark`. Items are uint8, of shape (n_features,),
        (height, width) or (height, width, 3).

    Examples
    --------
    >>> from skweak_pairs.datasets import fetch_benchmark
    >>> data = fetch_benchmark("mnist", protocol="sconf")  # doctest: +SKIP
    >>> data.X_train.shape  # doctest: +SKIP
    (54000, 28, 28)
    """
    _check_task(name, protocol)
    rng = make_rng(random_state)
    X, y, is_test = download(name, Path(get_data_home(data_home)))
    return split_benchmark(name, X, y, is_test, protocol=protocol, random_state=rng)


def split_benchmark(
    name: str,
    X: ArrayLike,
    y: ArrayLike,
    is_test: ArrayLike | None = None,
    *,
    protocol: str = "crcr",
    random_state: Seed = 0,
) -> Bunch:
    """Make your own copy of a benchmark the binary task of one of the papers.

    Optdigits, Pendigits, USPS and Letter are pooled, and a fifth of each binary
    class is drawn for testing. The other sets keep their publishers' test sets.
    Under "sconf", a tenth of the training items is held out for validation. Every
    part keeps the order of `X`.

    Parameters
    ----------
    name : str
        The benchmark, as for :func:`fetch_benchmark`.
    X : array-like of shape (n_items, ...)
        All its items, training and test.
    y : array-like of int of shape (n_items,)
        Their original classes, counted from 0: a digit is its own class, and the
        letter A is class 0.
    is_test : array-like of bool of shape (n_items,) or None, default=None
        Which items form the publisher's test set. The pooled sets ignore it.
    protocol : {"crcr", "confdiff", "sconf"}, default="crcr"
        The paper whose positive classes and split to use.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the random part of the split.

    Returns
    -------
    Bunch
        ``X_train``, ``y_train``, ``X_test`` and ``y_test``, with labels in {0, 1},
        and ``prior``, the share of positive training items. Under "sconf", also
        ``X_validation`` and ``y_validation``.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skweak_pairs.datasets import split_benchmark
    >>> data = split_benchmark("optdigits", *load_digits(return_X_y=True))
    >>> data.X_train.shape, data.X_test.shape, round(data.prior, 2)
    ((1436, 64), (361, 64), 0.5)
    """
    _check_task(name, protocol)
    items, classes = np.asarray(X), column_or_1d(y)
    check_consistent_length(items, classes, is_test)
    n_classes = _N_CLASSES.get(name, 10)
    known = np.isin(classes, np.arange(n_classes))
    if not known.all():
        raise ValueError(
            f"y holds {classes[~known].tolist()[0]!r}, but the classes of {name} are "
            f"the integers 0 to {n_classes - 1}. Count them from 0, with A as 0."
        )
    labels = np.isin(classes, _POSITIVE[protocol][name]).astype(np.int64)
    rng = make_rng(random_state)

    if name in _SPLIT_AT_RANDOM:
        test = _hold_out(labels == 1, 0.2, rng) | _hold_out(labels == 0, 0.2, rng)
    else:
        test = _check_test_mask(is_test, name)
    parts = {"train": ~test, "test": test}
    if protocol == "sconf":
        parts["validation"] = _hold_out(~test, 0.1, rng)
        parts["train"] = ~test & ~parts["validation"]

    data = Bunch(prior=float(labels[parts["train"]].mean()))
    for part, rows in parts.items():
        data[f"X_{part}"] = np.ascontiguousarray(items[rows])
        data[f"y_{part}"] = labels[rows]
    return data


def _check_task(name: str, protocol: str) -> None:
    check_choice(name, "name", _NAMES)
    check_choice(protocol, "protocol", _POSITIVE)
    if name not in _POSITIVE[protocol]:
        other = next(other for other in _POSITIVE if name in _POSITIVE[other])
        raise ValueError(
            f"The {protocol!r} paper does not use {name}: pass protocol={other!r}."
        )


def _check_test_mask(is_test: ArrayLike | None, name: str) -> Mask:
    mask = np.asarray(is_test)
    if mask.ndim != 1 or set(mask.tolist()) != {False, True}:
        raise ValueError(
            f"{name} keeps its publisher's split, so is_test must be True for the "
            "test items and False for the training items, with some of each."
        )
    return mask.astype(bool)


def _hold_out(among: Mask, share: float, rng: np.random.Generator) -> Mask:
    """Mark a random `share` of the rows marked in `among`, rounding up."""
    rows = rng.permutation(np.flatnonzero(among))
    held = np.zeros_like(among)
    held[rows[int((1 - share) * len(rows)) :]] = True
    return held
