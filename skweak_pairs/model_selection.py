"""Cross-validation for pairs, and choosing among its results."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from ._pairs import assign_folds, distinct_index, split_off
from ._tables import check_length, read_column
from ._utils import Positions, Seed, check_count, check_fits_in_memory, make_rng

__all__ = ["ItemDisjointKFold", "fewest_classes"]


class ItemDisjointKFold(BaseCrossValidator):
    """K-fold cross-validation whose training and test pairs share no item.

    The classifiers' own scores are honest under any split. This one also keeps the test
    items from other estimators and scorers. Sets of pairs with no item in common go
    whole to one fold. A set too large for that (over two folds' worth) has its items
    dealt out, and each split leaves out the pairs that straddle it.

    Copies of an item count as one: equal rows, wherever they are stored, and texts that
    differ only in spacing, letter case or Unicode form. The exception is a table of a
    few discrete columns, in which unrelated items are often equal.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds, at least 2.
    random_state : int, RandomState or Generator, optional
        Seeds the dealing. None or an integer gives the same folds every time, which
        the halving searches need.

    Examples
    --------
    >>> from skweak_pairs import Pairs
    >>> from skweak_pairs.model_selection import ItemDisjointKFold
    >>> pairs = Pairs(list("abcdef"), [[0, 1], [1, 2], [3, 4], [4, 5]])
    >>> sorted(test.tolist() for _, test in ItemDisjointKFold(2).split(pairs))
    [[0, 1], [2, 3]]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 5, *, random_state: Seed = None) -> None:
        check_count(n_splits, "n_splits", 2)
        self.n_splits = n_splits
        self.random_state = random_state

    def __getattr__(self, name: str) -> Any:
        # The halving searches take an unseeded splitter to vary between calls, unless
        # its `shuffle` is false. That is for them to read, and is no setting.
        if name == "shuffle":
            return self.random_state is not None
        return object.__getattribute__(self, name)

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Positions, Positions]]:
        """Generate the positions of the training and the test pairs.

        Parameters
        ----------
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs.
        y : array-like, optional
            Ignored.
        groups : array-like of shape (n_pairs,), optional
            A name for each pair, such as its day or its rater. No group is then in both
            the training and the test pairs.

        Yields
        ------
        train : ndarray of shape (n_train,)
        test : ndarray of shape (n_test,)
        """
        index = distinct_index(X)
        if len(index) < self.n_splits:
            raise ValueError(
                f"Cannot make n_splits={self.n_splits} folds of {len(index)} pairs."
            )
        check_fits_in_memory(
            self.n_splits * index[:, 0].nbytes,
            f"Making n_splits={self.n_splits:,} splits of {len(index):,} pairs",
            "Each split lists nearly all the pairs, so lower n_splits.",
        )
        rng = make_rng(0 if self.random_state is None else self.random_state)
        codes = None
        advice = "If one item is in every pair, no split can keep it apart: use KFold."
        if groups is not None:
            names, codes = read_column(groups, "groups").distinct()
            check_length(codes, len(index), "groups must have one entry for each pair")
            advice = (
                f"The {len(names)} groups are kept whole too. To keep only the items "
                "apart, leave out groups; to keep only the groups, use GroupKFold."
            )
        folds = assign_folds(index, [1 / self.n_splits] * self.n_splits, rng, codes)
        splits = [split_off(folds, fold) for fold in range(self.n_splits)]
        if not all(len(train) and len(test) for train, test in splits):
            raise ValueError(
                f"The pairs share so many items that one of {self.n_splits} folds "
                f"would be empty, with nothing to test on. Lower n_splits. {advice}"
            )
        yield from splits

    def get_n_splits(
        self, X: Any = None, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> int:
        """Give the number of folds. `X`, `y` and `groups` are ignored."""
        return self.n_splits


def fewest_classes(cv_results: Mapping[str, Any]) -> int:
    """Pick the fewest classes that score within one standard error of the best.

    Pass it to a search over `n_classes` as ``refit=fewest_classes``. Spare classes stay
    empty, so the score levels off at the true number, and its highest value often lies
    beyond that by chance. The standard error is that of the best candidate's mean over
    the splits.

    Parameters
    ----------
    cv_results : dict of ndarrays of shape (n_candidates,)
        The ``cv_results_`` of a search with one score, on a
        :class:`~skweak_pairs.SameClassClassifier` or a Pipeline that ends in one.

    Returns
    -------
    int
        The position of the chosen candidate: the best of those with the fewest classes.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skweak_pairs import SameClassClassifier
    >>> items, kinds = make_blobs(600, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    >>> X, same = items.reshape(300, 2, 2), kinds[::2] == kinds[1::2]
    >>> grid = {"n_classes": [3, 4]}
    >>> search = GridSearchCV(SameClassClassifier(), grid, cv=3, refit=fewest_classes)
    >>> search.fit(X, same).best_params_
    {'n_classes': 3}
    """
    counts = np.array([_n_classes(params) for params in cv_results["params"]])
    splits = [key for key in cv_results if re.fullmatch(r"split\d+_test_score", key)]
    if not splits:
        raise ValueError(
            "fewest_classes chooses by one score. Give the search a single scoring, or "
            "none for the log-likelihood of the answers."
        )
    scores = np.column_stack([cv_results[key] for key in splits])
    means = np.nan_to_num(scores.mean(axis=1), nan=-np.inf)
    # Only the last round of a halving search compares its candidates on equal terms.
    rounds = np.asarray(cv_results.get("iter", np.zeros(len(counts))))
    means[rounds < rounds.max()] = -np.inf
    best = means.argmax()
    error = scores[best].std() / np.sqrt(max(len(splits) - 1, 1))
    return int(np.lexsort([-means, counts, means < means[best] - error])[0])


def _n_classes(params: Mapping[str, Any]) -> int:
    for name, value in params.items():
        if name.rpartition("__")[2] == "n_classes":
            return value
    raise ValueError(
        f"fewest_classes needs n_classes in every candidate, but one is {params}."
    )
