"""Clustering items by the answers: a first guess at their classes, and how many.

Training from equal scores has no slope to follow, and from random ones it often merges
two classes and leaves another empty, which no gradient undoes.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from math import log, log1p
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from .._pairs import Rows, sort_keys
from .._utils import Floats, Positions, slices
from ..backbones._scaling import measure_columns, scale_columns
from .crowd import correlation

_COMPONENTS, _ROWS = 100, 100_000
# Components and clusters come from the items of this many pairs, or this many values.
_SOME_PAIRS, _FEW_PAIRS, _SOME_VALUES = 2500, 100, 2**24
# A ridge favours the widest directions, which is safer the fewer the answers.
_FIRM_RIDGE, _RIDGE_PER_FEATURE = 10, 20
_CLUSTERS_PER_CLASS, _LEAST_CLUSTERS = 4, 20
_PRIOR_ANSWERS = 10
# A class is mixed if its rate of "same" is below this share of the purest class's.
_MIXED = 0.8
# A lost class often keeps a few stray items: up to this part of an even share.
_STRAYS = 0.35
_DISTINCT = 1.5  # standard errors


def guess_classes(matrix: Any, rows: Rows, n_classes: int) -> Positions:
    """Cluster the items in several ways, and keep the way that the answers favour."""
    rows = rows.sample(_ROWS)
    some = _some_items(matrix, rows)
    mean, factor = measure_columns(matrix[some], np.ones(len(some)))
    if not factor.any():
        return np.zeros(matrix.shape[0], dtype=np.intp)
    components = _principal_components(matrix, mean, factor, some)
    ridge = _RIDGE_PER_FEATURE * np.count_nonzero(factor) / len(rows)
    firm, free = (
        components @ _directions(components, some, rows, r)[:, 1 - n_classes :]
        for r in (_FIRM_RIDGE, ridge)
    )
    many = max(_CLUSTERS_PER_CLASS * n_classes, _LEAST_CLUSTERS)
    # The last is for classes that no direction tells apart, such as rings.
    ways = (firm, n_classes), (free, many), (free, 2 * many), (components, 2 * many)
    guesses, merits = [], []
    for points, n_clusters in ways:
        guesses.append(_guess(points, some, n_clusters, rows, n_classes))
        shared = 1.0 * np.equal(*guesses[-1][rows.index.T])
        r2 = max(correlation(shared, rows.y, rows.weights, centred=True), 0) ** 2
        # Each cluster was free to join the class that suited these very answers.
        merits.append(-len(rows) / 2 * log1p(-0.99 * r2) - n_clusters * log(n_classes))
    return guesses[np.argmax(merits)]


def refill_classes(
    matrix: Any, rows: Rows, classes: Positions, n_classes: int
) -> Positions | None:
    """Give each nearly empty class half of one whose items are often said to differ.

    None stands for no change: the small classes, if any, are just rare or spare.
    """
    first, second = classes[rows.index.T]
    sizes = np.bincount(first, None, n_classes) * n_classes / len(rows)
    empty = [c for c in np.argsort(sizes, kind="stable") if sizes[c] < _STRAYS]
    weights = (first == second) * rows.weights / rows.weights.mean()
    asked = np.bincount(first, weights, n_classes)
    same = np.bincount(first, weights * rows.y, n_classes)
    # The few added answers give a small class the benefit of the doubt.
    lacking = _MIXED * np.max(same / (asked + 2)) * (asked + 2) - (same + 2)
    lacking[empty] = 0
    mixed = [c for c in np.argsort(-lacking, kind="stable") if lacking[c] > 0]
    if not (mixed and empty):
        return None
    guess = classes.copy()
    for old, new in zip(mixed, empty, strict=False):
        halves = guess_classes(matrix, rows[(first == old) & (second == old)], 2)
        guess[(classes == old) & (halves == 1)] = new
    return guess


def _some_items(matrix: Any, rows: Rows) -> Positions:
    """Pick items in use, in an order that owes nothing to how they were stored."""
    affordable = _SOME_VALUES // (1 if sparse.issparse(matrix) else matrix.shape[1])
    some = np.unique(rows.sample(max(min(affordable, _SOME_PAIRS), _FEW_PAIRS)).index)
    return some[np.argsort(sort_keys(matrix, some), kind="stable")]


def _principal_components(
    matrix: Any, mean: Floats, factor: Floats, some: Positions
) -> Any:
    sample = scale_columns(matrix[some], mean, factor)
    _, _, axes = randomized_svd(sample, _COMPONENTS, n_iter=2, random_state=0)
    blocks = (matrix[rows] for rows in slices(matrix.shape[0], max(len(some), 200)))
    projected = [scale_columns(block, mean, factor) @ axes.T for block in blocks]
    components = np.concatenate(projected, dtype=np.float32)
    components -= components[some].mean(axis=0)
    return components


def _directions(points: Floats, some: Positions, rows: Rows, ridge: float) -> Floats:
    """Give directions along which "same" items lie on one side, the clearest last."""
    whiten = (points[some].var(axis=0)[:, None] + ridge) ** -0.5
    excess = rows.weights * (rows.y - np.average(rows.y, weights=rows.weights))
    first, second = points[rows.index.T]
    products = (first.T * excess) @ second * (whiten * whiten.T / rows.weights.sum())
    values, vectors = np.linalg.eigh(products + products.T)
    return (whiten * vectors * np.sqrt(np.abs(values))).astype(np.float32)


def _guess(points: Floats, some: Positions, size: int, rows: Rows, least: int) -> Any:
    """Make `size` clusters, and join those most often "same" until `least` remain."""
    model = KMeans(min(size, len(some)), max_iter=20, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = model.fit(points[some]).predict(points)
    share = np.average(rows.y, weights=rows.weights)

    def distance(same: Floats, asked: Floats) -> Floats:
        return (share * asked - same) / (asked + _PRIOR_ANSWERS)

    between = replace(rows, index=clusters[rows.index])
    return _join(between, clusters.max() + 1, distance, least)[clusters]


def count_distinct(classes: Positions, rows: Rows) -> int:
    """Join the held-out `classes` of the rows' items until all the rest are distinct.

    Two are distinct if "same" is rarer between them than within either. A class of
    borderline items, or half of a class, fails that.
    """

    def distance(*totals: Floats) -> Floats:
        same, asked = totals / (1 + np.eye(len(totals[0])))
        # On this scale the variance of a share is one over its count.
        angles = 2 * np.arcsin(np.sqrt((same + 0.5) / (asked + 1)))
        variances = 1 / (asked + 1)
        gaps = (np.diag(angles) - angles) / np.sqrt(np.diag(variances) + variances)
        return np.minimum(gaps, gaps.T)

    between = replace(rows, index=classes)
    return int(_join(between, classes.max() + 1, distance, 2, _DISTINCT).max()) + 1


def _join(
    rows: Rows, size: int, distance: Callable, least: int, apart: float = np.inf
) -> Positions:
    """Join the nearest two groups, until `least` are left or all are `apart`.

    The rows compare `size` clusters, and each cluster's group is given. `distance`
    takes how often two groups were called "same" and how often they were asked about,
    as symmetric tables in which a group's own answers count twice.
    """
    weights = rows.weights / rows.weights.mean()
    groups, totals = np.arange(size), np.zeros((size, size, 2))
    np.add.at(totals, tuple(rows.index.T), np.column_stack([weights * rows.y, weights]))
    totals = totals + totals.swapaxes(0, 1)
    while len(totals) > least:
        np.fill_diagonal(gaps := distance(*totals.T), np.inf)
        if gaps.min() > apart:
            break
        kept, gone = sorted(np.unravel_index(gaps.argmin(), gaps.shape))
        groups = np.where(groups == gone, kept, groups - (groups > gone))
        totals[kept] += totals[gone]
        totals[:, kept] += totals[:, gone]
        totals = np.delete(np.delete(totals, gone, axis=0), gone, axis=1)
    return groups
