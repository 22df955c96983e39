"""Suggesting a round of pairs."""

from copy import copy
from math import comb, isqrt
from typing import Any

import numpy as np

from .._pairs import Pairs, sample_items
from .._unwrap import final_input, pair_classifier_in
from .._utils import (
    Mask,
    Positions,
    Seed,
    check_count,
    count_items,
    kept_items,
    make_rng,
    pair_keys,
)
from ._information import Information

# Pairs are chosen a block at a time, from this many candidates among this many items.
_BLOCK, _CANDIDATES, _ITEMS = 100, 5000, 3000
# A sample of the asked pairs shows well enough what they have taught.
_ASKED = 3000


def suggest_pairs(
    estimator: Any, asked: Pairs, n_pairs: int, *, random_state: Seed = None
) -> Pairs:
    """Choose the pairs whose answers would most improve a classifier.

    It favours the pairs that would most lower the variance of the scores near the
    boundary, allowing for those already asked or chosen. For trees and networks, a
    linear model stands in. It looks at a few thousand items for each hundred pairs,
    so a large pool costs no more than a small one.

    No pair was asked before, in either order, or pairs an item with itself. The sides
    are in random order, and an item recurs only once the items run out.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        A model of differences or winners, fitted to the answers so far.
    asked : Pairs
        Every pair that has gone out, answered or not. Its ``items`` are the pool to
        choose from, so leave out any that are kept for a test.
    n_pairs : int
        How many to choose. Several small rounds teach more than one large one.
    random_state : int, RandomState or Generator, optional
        Seeds the choice.

    Returns
    -------
    Pairs
        `n_pairs` pairs over ``asked.items``, marked as ``suggested``.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier, Pairs
    >>> items = np.random.default_rng(0).normal(size=(500, 2))
    >>> p = 1 / (1 + np.exp(-6 * items[:, 0]))  # what raters know and we do not
    >>> asked = Pairs(items, np.arange(100).reshape(50, 2))
    >>> model = ConfidenceMatchingClassifier().fit(asked, np.diff(p[asked.index])[:, 0])
    >>> Pairs.concat([asked, suggest_pairs(model, asked, 20, random_state=0)])
    Pairs(n_pairs=70, n_items=500)
    """
    if not isinstance(asked, Pairs):
        raise TypeError(
            "asked must be Pairs(items, index), whose items are the pool to choose "
            f"from; got {type(asked).__name__}."
        )
    n_pairs, rng = check_count(n_pairs, "n_pairs"), make_rng(random_state)
    index = choose(estimator, asked, n_pairs, rng)
    chosen = copy(asked)
    chosen.index = rng.permuted(index, axis=1)
    chosen.raters = chosen.judgements = chosen._row_labels = None
    chosen.suggested = np.ones(n_pairs, dtype=bool)
    return chosen


def choose(
    estimator: Any,
    asked: Pairs,
    n_pairs: int,
    rng: np.random.Generator,
    offered: Positions | None = None,
) -> Positions:
    """Give the index of new pairs. A replay of a study lists those `offered`."""
    n_items = count_items(asked.items)
    taken = np.unique(pair_keys(asked.index, n_items))
    _check_supply(n_pairs, n_items, taken)
    # These hold enough new pairs even if all the asked ones lie among them.
    size = max(_ITEMS, 10 * n_pairs, 2 * isqrt(len(taken) + n_pairs) + 2)
    pool = sample_items(n_items, size, rng) if offered is None else np.unique(offered)
    information, places = _inform(estimator, asked, pool, rng)

    is_free, blocks = np.ones(n_items, dtype=bool), []
    while n_pairs:
        if offered is None:
            candidates = _draw_pairs(pool[is_free[pool]], rng)
        else:
            candidates = offered[is_free[offered].all(axis=1)]
        keys, first = np.unique(pair_keys(candidates, n_items), return_index=True)
        candidates = candidates[first[_are_new(keys, taken)]]
        if not len(candidates):
            is_free[:] = True
            continue
        block = candidates[
            information.pick(places[candidates], min(n_pairs, _BLOCK), rng)
        ]
        is_free[block], n_pairs = False, n_pairs - len(block)
        keys = np.sort(pair_keys(block, n_items))
        taken = np.insert(taken, np.searchsorted(taken, keys), keys)
        blocks.append(block)
    return np.concatenate(blocks)


def _inform(
    estimator: Any, asked: Pairs, pool: Positions, rng: np.random.Generator
) -> tuple[Information, Positions]:
    """Run the model on the pool and the asked items, and give their places there."""
    classifier = pair_classifier_in(estimator)
    if not classifier._answer_kind.names_classes:
        raise ValueError(
            "suggest_pairs chooses pairs for differences and winners, but this "
            f"{type(classifier).__name__} learns from similarities. Draw its pairs at "
            "random, with sample_pairs."
        )
    n_items = count_items(asked.items)
    index = asked.index[sample_items(len(asked), _ASKED, rng)]
    is_seen = np.zeros(n_items, dtype=bool)
    is_seen[pool] = is_seen[index] = True
    items, places = kept_items(asked.items, is_seen)
    information = Information(
        classifier,
        final_input(estimator, items),
        places[pool],
        np.bincount(asked.index.ravel(), minlength=n_items)[is_seen],
    )
    information.add(places[index], len(asked) / max(len(index), 1))
    return information, places


def _are_new(keys: Positions, taken: Positions) -> Mask:
    return np.searchsorted(taken, keys) == np.searchsorted(taken, keys, side="right")


def _check_supply(n_pairs: int, n_items: int, taken: Positions) -> None:
    n_left = comb(n_items, 2) - np.count_nonzero(taken // n_items != taken % n_items)
    if n_pairs > n_left:
        raise ValueError(
            f"Cannot suggest n_pairs={n_pairs}: of the pairs of these {n_items} items, "
            f"{n_left} have not been asked. Lower n_pairs, or add items to asked.items."
        )


def _draw_pairs(items: Positions, rng: np.random.Generator) -> Positions:
    if comb(len(items), 2) <= _CANDIDATES:
        return items[np.column_stack(np.triu_indices(len(items), 1))]
    items = items[sample_items(len(items), _ITEMS, rng)]
    index = rng.choice(items, (_CANDIDATES, 2))
    return index[index[:, 0] != index[:, 1]]
