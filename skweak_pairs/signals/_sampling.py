"""Drawing pairs from single items."""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._answers import split_labels
from .._pairs import Pairs
from .._utils import (
    Floats,
    Mask,
    Positions,
    Seed,
    check_choice,
    check_count,
    check_fits_in_memory,
    check_prior,
    count_items,
    make_rng,
)

# The classes that a pair's first and second item can have, and those a kind keeps.
_CLASS_PAIRS = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])
_KEPT = {
    "all": [True, True, True, True],
    "similar": [True, False, False, True],
    "dissimilar": [False, True, True, False],
    "pcomp": [True, False, True, True],
}
# The memory that a draw takes at its peak.
_BYTES_PER_PAIR, _BYTES_PER_ITEM = 75, 17


def sample_pairs(
    X: Any,
    y: ArrayLike | None = None,
    *,
    n_pairs: int | None = None,
    prior: float | None = None,
    replace: bool = False,
    kind: str = "all",
    random_state: Seed = None,
) -> Pairs:
    """Draw random pairs of items.

    A draw that uses labels is stratified: each combination of classes gets its
    expected number of pairs, to within one.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
        Single items.
    y : array-like of shape (n_items,), optional
        Labels of two classes, for `prior` and `kind`. The one that sorts last is
        positive.
    n_pairs : int, optional
        By default as many as use no item twice, or with `replace` half the number of
        items. Each takes about 75 bytes, and more than the memory holds is an error.
    prior : float, optional
        Share of positives in the population that the pairs come from, before `kind`
        discards any; by default that in `y`. Give the same `prior` to the signal.
    replace : bool, default=False
        Whether an item may be in several pairs. It is never paired with itself.
    kind : {"all", "similar", "dissimilar", "pcomp"}, default="all"
        Which independent draws to keep: all, those of one class, those of different
        classes, or all but a positive followed by a negative. In "pcomp" pairs the
        second item is thus the more likely positive, and their `y` is all +1.
    random_state : int, Generator or RandomState, optional
        Seeds the draw.

    Returns
    -------
    Pairs
        Over `X` as given, so ``np.asarray(y)[pairs.index]`` holds each pair's labels.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.arange(400).reshape(200, 2), np.arange(200) % 2
    >>> pairs = sample_pairs(X, y, n_pairs=50, prior=0.2, random_state=0)
    >>> pairs, float(y[pairs.index].mean())
    (Pairs(n_pairs=50, n_items=200), 0.2)
    """
    check_choice(kind, "kind", _KEPT)
    check_choice(replace, "replace", [False, True])
    if isinstance(X, Pairs):
        raise ValueError("sample_pairs takes single items: pass pairs.items.")
    if (n_items := count_items(X)) < 2:
        raise ValueError(f"A pair takes two items, but X holds {n_items}.")
    wanted = None if n_pairs is None else check_count(n_pairs, "n_pairs")
    # Without `replace`, more than the items can give gets its own message below.
    size = wanted if wanted and (replace or wanted < n_items // 2) else n_items // 2
    check_fits_in_memory(
        _BYTES_PER_PAIR * size + _BYTES_PER_ITEM * n_items,
        f"Drawing {size:,} pairs from {n_items:,} items",
        "Lower n_pairs, or draw from a part of the items at a time.",
    )

    if kind == "all" and prior is None:
        check_consistent_length(range(n_items), y)
        # Labels play no part, which is the same as every item being positive.
        labels, share, supply = np.ones(n_items, np.intp), 1.0, f"{n_items} items"
    elif y is None:
        needs = "prior" if kind == "all" else f"kind={kind!r}"
        raise ValueError(f"Drawing with {needs} needs the items' labels: pass y.")
    else:
        labels = split_labels(X, y)[1]
        share = float(labels.mean()) if prior is None else check_prior(prior)
        supply = (
            f"{labels.sum()} positive and {n_items - labels.sum()} negative items, at "
            f"prior {share:.3g} and with kind={kind!r},"
        )

    chances = np.where(_CLASS_PAIRS, share, 1 - share).prod(axis=1) * _KEPT[kind]
    most = n_items // 2 if replace else _most_pairs(chances, np.bincount(labels))
    if not replace and (wanted or 1) > most:
        fewer = f"Ask for n_pairs={most} or fewer, or pass" if most else "Pass"
        raise ValueError(
            f"{supply} give at most {most} pairs that use no item twice. {fewer} "
            "replace=True."
        )

    rng = make_rng(random_state)
    classes = rng.permutation(_CLASS_PAIRS.repeat(_quotas(chances, wanted or most), 0))
    index = np.empty_like(classes)
    for label in np.unique(classes):
        members, slots = np.flatnonzero(labels == label), classes == label
        if replace:
            index[slots] = members[_draw_members(len(members), slots, rng)]
        else:
            index[slots] = rng.choice(members, np.count_nonzero(slots), replace=False)
    return Pairs(X, index)


def _quotas(chances: Floats, n_pairs: int) -> Positions:
    # Rounding the running total keeps each class's demand monotonic in n_pairs.
    totals = np.floor(chances.cumsum() / chances.sum() * n_pairs + 0.5)
    return np.diff(totals, prepend=0).astype(np.intp)


def _most_pairs(chances: Floats, class_sizes: Positions) -> int:
    def runs_out(n_pairs: int) -> bool:
        positives = _quotas(chances, n_pairs) @ _CLASS_PAIRS.sum(axis=1)
        return bool(np.any([2 * n_pairs - positives, positives] > class_sizes))

    return bisect_left(range(1, class_sizes.sum() // 2 + 1), True, key=runs_out)


def _draw_members(n_members: int, slots: Mask, rng: np.random.Generator) -> Positions:
    """Fill a class's slots with replacement, but never a pair's two with one member."""
    chosen = rng.integers(n_members, size=slots.shape)
    if (both := slots.all(axis=1)).any():
        if n_members < 2:
            raise ValueError(
                "One class has a single item, which cannot be paired with itself. "
                "Give more items of it, or draw with kind='dissimilar'."
            )
        steps = rng.integers(1, n_members, size=np.count_nonzero(both))
        chosen[both, 1] = (chosen[both, 0] + steps) % n_members
    return chosen[slots]
