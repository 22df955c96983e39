"""Boosting an objective with LightGBM."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import OneHotEncoder
from tqdm.auto import trange

from ..._utils import Floats
from .._base import as_matrix
from .._linear import Linear
from .._problem import Task

_FIXED = {
    "objective": "none",
    "metric": "none",
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
}
_STARTING_TREES = 10
# One tree without a split may only have drawn unlucky thresholds.
_MAX_FAILED_TREES = 20
_MANY_ROWS = 400


def boost(
    task: Task,
    params: dict[str, Any],
    categorical: list[int],
    n_trees: int,
    held_out: Task | None = None,
    patience: int = 0,
) -> tuple[Any, list[float]]:
    """Give the booster, and the held-out loss after each tree."""
    import lightgbm

    task = _on_own_rows(task)
    params = params | _count_limits(task, params) | _FIXED | {"seed": task.seed}
    data = lightgbm.Dataset(task.items, categorical_feature=categorical, params=params)
    booster = lightgbm.Booster(params, data)
    if held_out:
        held_out = _on_own_rows(held_out)
        booster.add_valid(data.create_valid(held_out.items, params=params), "held_out")
    derivatives = _Derivatives(task, categorical)

    def validation_loss(scores: Floats, _: Any) -> tuple[str, float, bool]:
        assert held_out is not None
        return "loss", held_out.validation_loss(scores + task.base_score), False

    losses: list[float] = []
    n_failed = 0
    # LightGBM drops constant features, and fails if none is left.
    if any(data.feature_num_bin(column) for column in range(data.num_feature())):
        for tree in trange(n_trees, unit="tree", disable=not task.verbose):
            n_failed = n_failed + 1 if booster.update(fobj=derivatives) else 0
            if held_out:
                losses.append(booster.eval_valid(validation_loss)[0][2])
            if n_failed >= _MAX_FAILED_TREES or (
                losses and tree - np.argmin(losses) >= patience
            ):
                break
    elif held_out:
        losses.append(booster.eval_valid(validation_loss)[0][2])
    return booster.free_dataset(), losses


def _count_limits(task: Task, params: dict[str, Any]) -> dict[str, Any]:
    """Relax LightGBM's least row counts if a few rows stand for many equal items."""
    n_rows, n_uses = (
        len(task.item_weights),
        task.item_weights.sum() / task.weights.min(),
    )
    share = n_rows / min(n_uses, _MANY_ROWS)
    if share > 0.99:
        return {}
    return {
        "min_child_samples": int(share * params["min_child_samples"]),
        "reg_lambda": share * params["reg_lambda"],
        "min_data_in_bin": 1,
        "min_data_per_group": max(1, int(100 * share)),
        "cat_smooth": 10 * share,
        "cat_l2": 10 * share,
    }


def _on_own_rows(task: Task) -> Task:
    task = task.compact()
    return replace(task, items=as_matrix(task.items))


class _Derivatives:
    """LightGBM's custom objective, scaled so that a typical item weighs 1."""

    def __init__(self, task: Task, categorical: list[int]) -> None:
        self.task, self.n_trees = task, 0
        self.shares = task.item_weights / task.item_weights.mean()
        self.teacher_scores = np.full(len(self.shares), task.base_score)
        self.start = None
        # Equal scores give a saddle no slope, and the teacher's method no ranking.
        if task.objective.hints.saddle_at_zero or task.objective.hints.mean_teacher:
            self.start = _additive_posteriors(task, categorical)

    def __call__(self, raw_scores: Floats, _: Any) -> tuple[Floats, Floats]:
        task, scores = self.task, raw_scores + self.task.base_score
        self.n_trees += 1
        if self.start is not None and self.n_trees <= _STARTING_TREES:
            return self.shares * (expit(scores) - self.start), self.shares / 4
        gradient = task.evaluate(scores)[1]
        curvature = task.objective.hints.hessian(scores)
        if consistency := task.objective.hints.mean_teacher:
            consistency = consistency.ramped_up(self.n_trees)
            # Trees add up, so averaging the model is averaging its scores.
            self.teacher_scores += (1 - consistency.decay) * (
                scores - self.teacher_scores
            )
            _, by_penalty = consistency(
                scores[:, None], self.teacher_scores[:, None], self.shares
            )
            gradient += by_penalty[:, 0]
            curvature = curvature + 2 * consistency.weight
        return gradient * len(scores), curvature * self.shares


def _additive_posteriors(task: Task, categorical: list[int]) -> Floats:
    """Fit a linear model of binned features, for the first trees to imitate."""
    features = task.items
    if not sparse.issparse(features):
        codes = np.array(features, dtype=np.float64)
        for position, column in enumerate(codes.T):
            known = ~np.isnan(column)
            if position not in categorical and known.any():
                edges = np.quantile(column[known], [0.2, 0.4, 0.6, 0.8], method="lower")
                column[known] = np.searchsorted(edges, column[known])
        features = OneHotEncoder().fit_transform(codes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough start will do
        model = Linear(l2=1e-3, max_iter=50)._fit(replace(task, items=features))
    return expit(model._scores(features))
