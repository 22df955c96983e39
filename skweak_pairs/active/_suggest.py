"""Suggesting the pairs whose answers would add most to what a model knows."""

from copy import copy
from math import comb, isqrt
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from .._pairs import Pairs, sample_items
from .._unwrap import final_input, pair_classifier_in
from .._utils import (
    Floats,
    Positions,
    Seed,
    check_count,
    count_items,
    kept_items,
    make_rng,
    pair_keys,
)

# Pairs are chosen a block at a time, from this many candidates among this many items.
_BLOCK, _CANDIDATES, _ITEMS = 100, 5000, 3000
# A sample of the asked pairs shows well enough what they have taught.
_ASKED = 3000
# Wider features are cut down to this many of their principal components.
_WIDEST, _COMPONENTS = 512, 256
# Log-odds beyond this are as good as certain.
_CERTAIN = 15.0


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
    chosen = copy(asked)
    chosen.index = rng.permuted(choose(estimator, asked, n_pairs, rng), axis=1)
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
    n_left = comb(n_items, 2) - np.count_nonzero(taken // n_items != taken % n_items)
    if n_pairs > n_left:
        raise ValueError(
            f"Cannot suggest n_pairs={n_pairs}: of the pairs of these {n_items} items, "
            f"{n_left} have not been asked. Lower n_pairs, or add items to asked.items."
        )
    if not (classifier := pair_classifier_in(estimator))._answer_kind.names_classes:
        raise ValueError(
            "suggest_pairs chooses pairs for differences and winners, but this "
            f"{type(classifier).__name__} learns from similarities. Draw its pairs at "
            "random, with sample_pairs."
        )
    # These hold enough new pairs even if all the asked ones lie among them.
    size = max(_ITEMS, 10 * n_pairs, 2 * isqrt(len(taken) + n_pairs) + 2)
    pool = sample_items(n_items, size, rng) if offered is None else np.unique(offered)
    sample = asked.index[sample_items(len(asked), _ASKED, rng)]
    is_seen = np.zeros(n_items, dtype=bool)
    is_seen[pool] = is_seen[sample] = True
    items, places = kept_items(asked.items, is_seen)
    items = final_input(estimator, items)
    n_answers = np.bincount(asked.index.ravel(), minlength=n_items)[is_seen]
    information = Information(classifier, items, places[pool], n_answers)
    information.add(places[sample], len(asked) / max(len(sample), 1))

    is_free, blocks = np.ones(n_items, dtype=bool), []
    while n_pairs:
        if offered is None:
            candidates = _draw_pairs(pool[is_free[pool]], rng)
        else:
            candidates = offered[is_free[offered].all(axis=1)]
        keys, first = np.unique(pair_keys(candidates, n_items), return_index=True)
        is_new = taken.searchsorted(keys) == taken.searchsorted(keys, side="right")
        if not is_new.any():
            is_free[:] = True
            continue
        keys, candidates = keys[is_new], candidates[first[is_new]]
        rows = information.pick(places[candidates], min(n_pairs, _BLOCK), rng)
        blocks.append(candidates[rows])
        is_free[candidates[rows]], n_pairs = False, n_pairs - len(rows)
        keys = np.sort(keys[rows])
        taken = np.insert(taken, taken.searchsorted(keys), keys)
    return np.concatenate(blocks)


def _draw_pairs(items: Positions, rng: np.random.Generator) -> Positions:
    if comb(len(items), 2) <= _CANDIDATES:
        return items[np.column_stack(np.triu_indices(len(items), 1))]
    index = rng.choice(items[sample_items(len(items), _ITEMS, rng)], (_CANDIDATES, 2))
    return index[index[:, 0] != index[:, 1]]


class Information:
    """The precision of the weights of a linear model that stands for a classifier.

    A pair's gain is the fall in ``trace(focus @ covariance)`` that its answer would
    bring, where `focus` weights the `pool` by its nearness to the boundary.
    """

    def __init__(
        self, classifier: Any, items: Any, pool: Positions, n_answers: Positions
    ) -> None:
        scores = classifier.decision_function(items).clip(-_CERTAIN, _CERTAIN)
        features = _principal_features(classifier._embedding(items))
        self.kind, self.n_answers = classifier._answer_kind, n_answers
        backbone = classifier.backbone_
        # A kernel can fit odd items, and is itself the model that stands for it.
        self.greed = 8 if backbone._is_flexible and backbone._is_penalised else 2
        self.scores = classifier._as_perceived(scores)
        self.features = np.column_stack([features, np.ones(len(scores), np.float32)])
        slopes = expit(scores[pool]) * expit(-scores[pool])
        nearness = np.sqrt(slopes / slopes.sum(), dtype=np.float32)
        near = self.features[pool] * nearness[:, None]
        self.focus = (near.T @ near).astype(np.float64)
        # The prior under which the scores would vary half as widely as they do.
        self.precision = 4 * np.eye(len(self.focus)) / max(self.scores.var(), 0.1)

    def add(self, index: Positions, weight: float = 1.0) -> None:
        """Count the answers to some pairs."""
        first, second = self._slopes(index)[:, :, None] * self.features[index.T]
        gradients = (second - first).astype(np.float64)
        self.precision += weight * (gradients.T @ gradients)

    def pick(
        self, index: Positions, n_pairs: int, rng: np.random.Generator
    ) -> Positions:
        """Give the rows of up to `n_pairs` candidates that share no item, and add them.

        Each is drawn by a power of its gain. Always taking the best would favour odd
        items, and lead astray a model that cannot fit them.
        """
        # In this basis the covariance starts as the identity, and focus is diagonal.
        focus, basis = eigh(self.focus, self.precision)
        items, places = np.unique(index, return_inverse=True)
        first, second = places.reshape(index.shape).T
        features = self.features[items] @ basis.astype(np.float32)
        by_first, by_second = self._slopes(index)
        gradients = by_second[:, None] * features[second]
        gradients -= by_first[:, None] * features[first]
        weights = np.array([np.ones(len(focus)), focus], np.float32)
        variances, falls = weights @ (gradients * gradients).T
        # An item's own quirks are in all its answers, so a new item says more.
        freshness = np.mean(1 / (1 + self.n_answers[index]), axis=1)
        steps, picked = np.zeros((n_pairs, len(focus))), []
        for step in steps:
            if not freshness.any():
                break
            gains = freshness * np.maximum(falls / (1 + np.abs(variances)), 1e-30)
            chances = (gains / gains.max()) ** self.greed
            picked.append(row := rng.choice(len(index), p=chances / chances.sum()))
            for end in (first[row], second[row]):
                freshness[(first == end) | (second == end)] = 0
            # The covariance is the identity less the outer product of each step.
            direction = gradients[row] - (steps @ gradients[row]) @ steps
            direction /= np.sqrt(1 + abs(direction @ gradients[row]))
            pull = focus * direction
            vectors = np.array([direction, pull - (steps @ pull) @ steps], np.float32)
            # It is faster to multiply each item's features than each pair's gradient.
            along, across = (
                by_second * values[second] - by_first * values[first]
                for values in (features @ vector for vector in vectors)
            )
            falls += along * (along * (direction @ pull) - 2 * across)
            variances -= along * along
            step[:] = direction
        self.add(index[picked])
        self.n_answers[index[picked]] += 1
        return np.array(picked)

    def _slopes(self, index: Positions) -> Floats:
        return self.kind.sensitivity(self.scores[index]).T.astype(np.float32)


def _principal_features(features: Any) -> Any:
    """Give dense, centred features of unit total variance, and not too many."""
    if features.shape[1] > _WIDEST:
        left, sizes, _ = randomized_svd(features, _COMPONENTS, n_iter=1, random_state=0)
        features = left * sizes
    features = features.toarray() if sparse.issparse(features) else features
    features = (features - features.mean(axis=0)).astype(np.float32)
    return features / (np.linalg.norm(features) / len(features) ** 0.5 or 1)
