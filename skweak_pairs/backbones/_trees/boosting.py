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
from .._linear import Linear
from .._problem import Problem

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
    problem: Problem,
    params: dict[str, Any],
    categorical: list[int],
    start: Any,
    n_trees: int,
    held_out: Problem | None = None,
    patience: int = 0,
) -> tuple[Any, list[float]]:
    """Add trees to the booster `start`, if any; give the held-out loss after each."""
    import lightgbm

    problem = problem.compact()
    params = params | _count_limits(problem, params) | _FIXED | {"seed": problem.seed}
    data = lightgbm.Dataset(
        problem.items, categorical_feature=categorical, params=params
    )
    if start is None:
        booster = lightgbm.Booster(params, data)
    else:
        # Only `train` can resume a booster. With no gradient, it adds no tree.
        idle = params | {"objective": lambda raw, _: (0 * raw, 0 * raw + 1)}
        booster = lightgbm.train(
            idle, data, 1, init_model=start, keep_training_booster=True
        )
    if held_out:
        held_out = held_out.compact()
        booster.add_valid(data.create_valid(held_out.items, params=params), "held_out")
    derivatives = _Derivatives(problem, categorical, start)

    def validation_loss(scores: Floats, _: Any) -> tuple[str, float, bool]:
        assert held_out is not None
        return "loss", held_out.validation_loss(scores + problem.base_score), False

    losses: list[float] = []
    n_failed = 0
    # LightGBM drops constant features, and fails if none is left.
    if any(data.feature_num_bin(column) for column in range(data.num_feature())):
        for tree in trange(n_trees, unit="tree", disable=not problem.verbose):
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


def _count_limits(problem: Problem, params: dict[str, Any]) -> dict[str, Any]:
    """Relax LightGBM's least row counts if a few rows stand for many equal items."""
    n_uses = problem.item_weights.sum() / problem.rows.weights.min()
    share = problem.items.shape[0] / min(n_uses, _MANY_ROWS)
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


class _Derivatives:
    """LightGBM's custom objective, scaled so that a typical item weighs 1."""

    def __init__(self, problem: Problem, categorical: list[int], start: Any) -> None:
        self.problem, self.n_trees = problem, 0
        weights = [term.item_weights(problem.items.shape[0]) for term in problem.terms]
        self.shares = [by_item / by_item.mean() for by_item in weights]
        self.teacher = np.full(len(weights[0]), problem.base_score)
        self.to_imitate = None
        if start is not None:
            self.teacher += start.predict(problem.items, raw_score=True)
        # Equal scores give a saddle no slope, and the teacher's method no ranking.
        elif problem.hints.saddle_at_zero or problem.hints.mean_teacher:
            self.to_imitate = _additive_posteriors(problem, categorical)

    def __call__(self, raw_scores: Floats, _: Any) -> tuple[Floats, Floats]:
        problem, scores = self.problem, raw_scores + self.problem.base_score
        self.n_trees += 1
        shares = self.shares[0]
        if self.to_imitate is not None and self.n_trees <= _STARTING_TREES:
            return shares * (expit(scores) - self.to_imitate), shares / 4
        gradient = problem.evaluate(scores)[1]
        hessian: Any = sum(
            term.weight * term.objective.hints.hessian(scores) * by_item
            for term, by_item in zip(problem.terms, self.shares, strict=True)
        )
        if consistency := problem.hints.mean_teacher:
            consistency, average = consistency.ramped_up(self.n_trees), self.teacher
            # Trees add up, so averaging the model is averaging its scores.
            average += (1 - consistency.decay) * (scores - average)
            _, by_penalty = consistency(scores[:, None], average[:, None], shares)
            gradient += by_penalty[:, 0]
            hessian += 2 * consistency.weight * shares
        return gradient * len(scores), hessian


def _additive_posteriors(problem: Problem, categorical: list[int]) -> Floats:
    """Fit a linear model of binned features, for the first trees to imitate."""
    features = problem.items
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
        model = Linear(l2=1e-3, max_iter=50)._fit(replace(problem, items=features))
    return expit(model._scores(features))
