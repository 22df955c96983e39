"""Boosting an objective with LightGBM."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from tqdm.auto import trange

from ..._utils import Floats
from .._problem import Problem
from .derivatives import Derivatives
from .levels import Levels
from .stopping import Stopping

_FIXED = {
    "objective": "none",
    "metric": "none",
    "verbosity": -1,
    "deterministic": True,
    "force_row_wise": True,
    "feature_pre_filter": False,
}
# One tree without a split may only have drawn unlucky thresholds.
_MAX_FAILED_TREES = 20
_MANY_ROWS = 400
_FEW_VALUES = 32
# Parameters are reconsidered only this often, as that costs about half a tree.
_TREES_IN_A_STAGE = 5
# The learning rate grows between these numbers of trees, by a factor and to a limit.
_RAMP, _GROWTH, _FASTEST = (25, 150), 6, 0.6
_ROWS_AT_UNIT_PACE = 6000


def boost(
    problem: Problem,
    params: dict[str, Any],
    categorical: list[int],
    n_trees: int,
    *,
    pace: float = 0.0,
    stopping: Stopping | None = None,
) -> tuple[Any, Any]:
    """Add trees until `n_trees` or `stopping`.

    At a `pace` of 1 the learning rate follows `_RAMP`, and at 0 it stays as given.
    Gives the booster, and the scores of the compacted problem's items.
    """
    import lightgbm

    problem, first_rate = problem.compact(), params["learning_rate"]
    params = _count_limits(problem, params) | _FIXED | {"seed": problem.seed}
    if problem.outputs:
        params["num_class"] = problem.outputs[0]
    if params["extra_trees"]:
        problem = _with_spare_bins(problem, categorical)
    levels = Levels(problem.items, categorical, params)
    params |= levels.fixed
    data = lightgbm.Dataset(
        problem.items, categorical_feature=categorical, params=params
    )
    booster = lightgbm.Booster(params, data)
    if stopping:
        held_out = data.create_valid(stopping.held_out.items, params=data.params)
        booster.add_valid(held_out, "held_out")
    derivatives, n_failed = Derivatives(problem, categorical), 0

    def objective(raw_scores: Floats, _: Any) -> tuple[Floats, Floats]:
        n_added = derivatives.n_trees
        gradient, hessian = derivatives(raw_scores)
        if n_added % _TREES_IN_A_STAGE == 0:
            stage = levels.params(gradient, hessian)
            stage["learning_rate"] = _rate(first_rate, pace * n_added)
            _update(booster, stage, [problem.seed, n_added])
        return gradient, hessian

    # LightGBM drops constant features, and fails if none is left.
    can_split = any(map(data.feature_num_bin, range(data.num_feature())))
    for tree in trange(1, n_trees + 1, unit="tree", disable=not problem.verbose):
        has_failed = not can_split or booster.update(fobj=objective)
        n_failed = n_failed + 1 if has_failed else 0
        is_last = tree == n_trees or n_failed >= _MAX_FAILED_TREES
        if stopping and (is_last or stopping.is_due(tree)):
            stopping.measure(booster, tree)
            is_last = is_last or stopping.has_stalled()
        if is_last:
            break
    # LightGBM shows the scores that it keeps only to a metric.
    scores = booster.eval_train(lambda raw, _: ("scores", raw.copy(), False))[0][2]
    return booster.free_dataset(), scores + problem.base_score


def pace_for(problem: Problem) -> float:
    """Say how soon the learning rate may grow: more rows make each tree surer."""
    return float(np.clip(len(problem) / _ROWS_AT_UNIT_PACE, 0.5, 3))


def _rate(first: float, n_trees: float) -> float:
    """Take longer steps as a fit goes on: only clear answers keep it going."""
    last = max(first, min(_GROWTH * first, _FASTEST))
    return float(np.interp(n_trees, _RAMP, [first, last]))


def _update(booster: Any, params: dict[str, Any], seeds: list[int]) -> None:
    if not params.items() <= booster.params.items():
        # A reset would otherwise draw the same thresholds all over again.
        seed = int(np.random.default_rng(seeds).integers(2**30))
        booster.reset_parameter(params | {"extra_seed": seed})


def _with_spare_bins(problem: Problem, categorical: list[int]) -> Problem:
    """Add items in no pair, whose gaps give each column of few numbers one more bin.

    LightGBM never draws the threshold below a column's last bin, so it could not tell
    a grade of 5 from a grade of 4.
    """
    items = problem.items
    if sparse.issparse(items):
        return problem
    sample = np.sort(items[:: 1 + len(items) // 1000], axis=0)
    n_values = 1 + np.sum(sample[1:] > sample[:-1], axis=0)
    is_coarse = (n_values > 2) & (n_values <= _FEW_VALUES)
    is_coarse[categorical] = False
    if not is_coarse.any():
        return problem
    # Several for a long table, as LightGBM makes its bins from a sample.
    spare = np.where(is_coarse, np.float32("nan"), items[: 1 + len(items) // 20_000])
    return replace(problem, items=np.concatenate([items, spare]))


def _count_limits(problem: Problem, params: dict[str, Any]) -> dict[str, Any]:
    """Relax LightGBM's least row counts if a few rows stand for many equal items."""
    n_uses = problem.item_weights.sum() / problem.rows.weights.min()
    share = problem.items.shape[0] / min(n_uses, _MANY_ROWS)
    if share > 0.99:
        return params
    guards = {"min_data_per_group": max(1, int(100 * share)), "cat_smooth": 10 * share}
    relaxed = {
        "min_child_samples": int(share * params["min_child_samples"]),
        "reg_lambda": share * params["reg_lambda"],
        "min_data_in_bin": 1,
        "cat_l2": 10 * share,
    }
    return guards | params | relaxed
