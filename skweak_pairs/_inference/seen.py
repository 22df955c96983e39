"""Judging a model on items that it was trained on, as if they were new.

A plain split of pairs puts most items on both sides. So a fit keeps a hash of each of
its items, with the score that a model trained without that item gave it.
"""

from math import isclose, prod
from typing import Any

import numpy as np

from .._pairs import Pairs, are_names, deal_items, distinct_index, item_codes
from .._utils import Floats, used_items
from .answer_model import Fitted
from .cross_fitting import out_of_fold
from .fitting import ENOUGH_ROWS

# A linear model remembers next to nothing with this many items for each feature, over
# the share of the answers that it explains, or over this least share.
_FORGETS, _LEAST_R2 = 20, 0.1
# Shares of the items of pairs: those that recur, from which a flexible model is fitted
# again, and those that were seen, up to which it can still be judged without that.
_RECURRING, _TOLERATED = 0.1, 0.3
# Beyond this many pairs of items that do not recur, their hashes would dwarf a model.
_MOST_PAIRS = 100_000


def remember(pairs: Pairs, weights: Floats, fitted: Fitted) -> tuple[Any, Any]:
    """Give what `recall` needs, and each item's held-out score.

    Neither is needed if its items cannot flatter the model. The scores are also None
    if they would cost too much.
    """
    model, (backbone, problem, *_, r2, _) = fitted.model, fitted.fit
    given, is_flexible = model.given, backbone._is_flexible
    used, size = np.flatnonzero(given.item_weights), prod(given.items.shape[1:])
    # An item is the better remembered, the more pairs it is in.
    least = _FORGETS * size * prod(problem.outputs) * min(2 * len(given) / len(used), 3)
    forgets = len(used) * max(r2, _LEAST_R2) > least
    if (forgets and not is_flexible) or are_names(given.items, used):
        return None, None
    codes, index = _codes(pairs), given.distinct_index()
    n_distinct = len(np.unique(codes[0][pairs.index]))
    # In a coarse table, equal rows are unrelated items.
    is_repeated = n_distinct < np.count_nonzero(np.bincount(pairs.index.ravel()))
    if is_repeated and n_distinct < 0.9 * len(np.unique(distinct_index(pairs))):
        return None, None
    recur = np.mean(np.bincount(index.ravel())[index] > 1) > _RECURRING
    is_wanted = recur or not is_flexible or model.method.kind.family == "classes"
    scores = None
    if model.held_out is not None and fitted.learnt_from == "answers":
        own = backbone._scores_at(given.items, used[:: 1 + len(used) // ENOUGH_ROWS])
        scores = own.mean() + own.std() * model.held_out
    elif is_wanted and backbone._capacity is not None:
        n_folds = (3 if backbone._trains_in_batches else 4) if recur else 2
        folds = np.full(given.items.shape[0], -1)
        folds[given.rows.index] = deal_items(index, n_folds, np.random.default_rng(0))
        scores = out_of_fold(fitted.fit, folds, used)
    if not recur and len(pairs) > _MOST_PAIRS:
        return None, scores
    seen, asked = {"items": codes[:, used]}, _pair_codes(pairs, codes)
    if scores is None:
        return seen | {"pairs": asked}, None
    kept = scores[used].astype(np.float32)
    return seen | {"scores": kept, "checksum": np.sum(weights * asked)}, scores


def recall(seen: dict[str, Any], pairs: Pairs, weights: Any) -> tuple[Any, Floats]:
    """Give the entries of `pairs.index` that were trained on, and their fair scores.

    Given their `weights`, the very pairs of the fit have none: a training score.
    """
    codes, places = _codes(pairs), np.full(pairs.index.shape, -1)
    for own, known in zip(codes, seen["items"], strict=False):
        order, own = np.argsort(known), own[pairs.index]
        nearest = order[np.searchsorted(known, own, sorter=order) % len(known)]
        places = np.where(known[nearest] == own, nearest, places)
    asked = _pair_codes(pairs, codes)
    if "scores" not in seen:
        share = np.mean((places >= 0) & ~np.isin(asked, seen["pairs"])[:, None])
        if share > _TOLERATED and weights is not None:
            raise ValueError(
                f"The model was trained on {share:.0%} of the items of these pairs, "
                "which would flatter it. Score pairs of new items, or split all the "
                "pairs afresh, as cross_val_score does."
            )
        return np.nonzero(places < -1), np.zeros(0)
    if weights is not None and isclose(
        np.sum(weights * asked), seen["checksum"], rel_tol=1e-13
    ):
        places[:] = -1
    return np.nonzero(places >= 0), seen["scores"][places[places >= 0]]


def _codes(pairs: Pairs) -> Any:
    """Hash the items in use as they are, and as they were before any `Pairwise`."""
    items, index = used_items(pairs.items, pairs.index)
    codes = np.zeros(pairs.index.max() + 1, np.uint64)
    codes[pairs.index] = item_codes(items)[index]
    before = [] if pairs._codes is None else [pairs._codes[: len(codes)]]
    return np.array([codes, *before])


def _pair_codes(pairs: Pairs, codes: Any) -> Any:
    return (codes[-1][pairs.index].sum(axis=1) >> 32).astype(np.uint32)
