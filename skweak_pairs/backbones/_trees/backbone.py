"""The boosted-trees backbone."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self
from weakref import WeakKeyDictionary, ref

import numpy as np
from scipy import sparse

from ..._utils import (
    Floats,
    Positions,
    as_matrix,
    check_choice,
    check_count,
    check_number,
    is_frame,
    require,
    with_parameters,
)
from .._base import Backbone, ExportSpec, numeric_items
from .._problem import Problem
from .boosting import LIFTED, Stopping, boost, pace_for
from .categories import as_quantities, encode_frame, find_categories, lists_most_items
from .standalone import standalone_booster

# The training items of a fit and their scores, which would take a sixth of its time to
# predict again. They are kept out of the backbone, so as never to be saved with it.
_JUST_SCORED: WeakKeyDictionary[Backbone, tuple] = WeakKeyDictionary()


@with_parameters
class BoostedTrees(Backbone):
    """Gradient-boosted trees, through LightGBM's custom objective.

    Missing values need no filling, and a DataFrame's categorical and text columns no
    encoding. Letter case, spacing and a final full stop do not change a category, and
    one not seen in `fit` counts as missing. Needs the ``trees`` extra.

    Parameters
    ----------
    n_estimators : int, default=1000
        Most trees. If the held-out loss is still clearly falling there, `fit` warns.
    learning_rate : float, default=0.1
        Shrinkage of the first trees. With early stopping it then grows, sooner if there
        are many pairs, to at most six times this and not beyond 0.6.
    num_leaves : int, default=31
        Most leaves in a tree.
    max_depth : int, default=-1
        Greatest depth of a tree; -1 is no limit.
    min_child_samples : int, default=10
        Fewest items in a leaf.
    extra_trees : bool, default=True
        Try one random threshold for each feature. A pair does not say which of its
        items an error belongs to, and exact thresholds overfit that doubt.
    subsample, colsample_bytree : float, default=1.0
        Shares of the items, and of the features, that each tree sees.
    reg_alpha, reg_lambda : float, default=0.0 and 1.0
        L1 and L2 penalties on the leaves' values.
    early_stopping : bool, default=True
        Choose the number of trees on held-out pairs that share no item with the rest,
        then fit that many on all the pairs.
    validation_fraction : float, default=0.2
        Share of the pairs to hold out (of the items, if most pairs are linked).
    patience : int, default=30
        Stop once this many trees have added under 0.5% to the held-out improvement.
    n_jobs : int, optional
        Threads. None follows OpenMP, which a parallel search limits for each worker.

    Attributes
    ----------
    booster_ : lightgbm.Booster
        The trees, before calibration. :func:`~skweak_pairs.export.to_lightgbm` gives
        the whole model.
    n_iter_ : int
        Their number. With more than two classes, each class has this many.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the total gain.
    validation_loss_ : float or None
        The held-out loss at that number of trees.

    Examples
    --------
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> from skweak_pairs.backbones import BoostedTrees
    >>> ConfidenceMatchingClassifier(backbone=BoostedTrees(num_leaves=15)).backbone
    BoostedTrees(num_leaves=15)
    """

    _exporter = "to_lightgbm"
    _takes_gaps = True

    _: KW_ONLY
    n_estimators: int = 1000
    learning_rate: float = 0.1
    num_leaves: int = 31
    max_depth: int = -1
    min_child_samples: int = 10
    extra_trees: bool = True
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    reg_alpha: float = 0.0
    reg_lambda: float = 1.0
    early_stopping: bool = True
    validation_fraction: float = 0.2
    patience: int = 30
    n_jobs: int | None = None

    @property
    def _capacity(self) -> float:
        return max(self.n_iter_, 1)

    def _check_params(self) -> None:
        require("lightgbm", "trees")
        self._lightgbm_params()
        check_choice(self.early_stopping, "early_stopping", [True, False])
        check_count(self.n_estimators, "n_estimators")
        check_count(self.patience, "patience")
        share = self.validation_fraction
        check_number(share, "validation_fraction", 0, 1, closed="neither")

    def _lightgbm_params(self) -> dict[str, Any]:
        check_choice(self.extra_trees, "extra_trees", [True, False])
        params: dict[str, Any] = {"extra_trees": bool(self.extra_trees)}
        least = {"num_leaves": 2, "max_depth": -1, "min_child_samples": 1}
        for name, low in least.items():
            params[name] = check_count(getattr(self, name), name, low)
        for name in ("learning_rate", "subsample", "colsample_bytree"):
            params[name] = check_number(getattr(self, name), name, 0, 1, closed="right")
        for name in ("reg_alpha", "reg_lambda"):
            params[name] = check_number(getattr(self, name), name)
        return params | {"num_threads": self._n_threads()}

    def _n_threads(self) -> int:
        return 0 if self.n_jobs is None else check_count(self.n_jobs, "n_jobs", -1)

    def _encode(self, items: Any, *, reset: bool) -> Any:
        if reset:
            self._categories = find_categories(items) if is_frame(items) else {}
        if is_frame(items):
            items = encode_frame(items, self._categories)
        elif self._categories:
            raise ValueError(
                "This model was fitted on a DataFrame with categorical columns. Pass "
                "a DataFrame with the same columns."
            )
        array = numeric_items(items, allow_nan=True)
        if sparse.issparse(array):
            # LightGBM reads only SciPy's matrix type, and does not add up duplicates.
            array = sparse.csr_matrix(array, dtype=np.float64, copy=True)
            array.sum_duplicates()
        # LightGBM would round wide integers, such as timestamps, to float32.
        is_wide = array.dtype.kind in "iu" and array.dtype.itemsize > 2
        return array.astype(np.float64) if is_wide else array

    def _as_quantities(self, matrix: Any) -> Any:
        return as_quantities(matrix, list(self._categories))

    def _fit(self, problem: Problem) -> Self:
        problem = replace(problem, items=as_matrix(problem.items))
        params, categorical = self._lightgbm_params(), list(self._categories)
        if is_listing := lists_most_items(problem, categorical):
            # One row stands for many items, so it is no reason to ignore a category.
            params |= LIFTED | {"cat_smooth": 0, "min_child_samples": 0}
        n_trees, pace, self.validation_loss_ = self.n_estimators, 0.0, None
        if problem.tuning:
            # A trial gets as far by half as many trees, with steps twice as long.
            n_trees = -(-int(problem.tuning.capacity) // 2)
            params["learning_rate"] = min(2 * self.learning_rate, 1)
            pace = 2 * self.early_stopping * pace_for(problem)
        elif self.early_stopping:
            train, held_out = problem.holdout(self.validation_fraction, is_listing)
            if held_out:
                stopping, pace = Stopping(held_out, self.patience), pace_for(problem)
                boost(train, params, categorical, n_trees, pace, stopping)
                n_trees, self.validation_loss_ = stopping.best(n_trees)
        self.booster_, scores = boost(problem, params, categorical, n_trees, pace)
        _JUST_SCORED[self] = ref(problem.items), problem.item_weights > 0, scores
        self._base_score = problem.base_score
        self.n_iter_ = self.booster_.current_iteration()
        gains = self.booster_.feature_importance("gain")
        self.feature_importances_ = gains / (gains.sum() or 1)
        return self

    def _scores_at(self, items: Any, index: Positions) -> Floats:
        if known := _JUST_SCORED.pop(self, None):
            trained_on, is_used, scores = known
            if trained_on() is items and is_used[index].all():
                return scores[np.cumsum(is_used)[index] - 1]
        return super()._scores_at(items, index)

    def _scores(self, items: Any) -> Floats:
        matrix, n_threads = as_matrix(items), self._n_threads()
        scores = self.booster_.predict(matrix, raw_score=True, num_threads=n_threads)
        return scores + self._base_score

    def _standalone(self, spec: ExportSpec) -> Any:
        booster, base_score = self.booster_, self._base_score
        return standalone_booster(booster, base_score, self._categories, spec)
