"""Boosting an objective with LightGBM, and choosing the number of trees."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import OneHotEncoder
from tqdm.auto import trange

from ..._utils import Floats, Positions, warn
from .._linear import Linear
from .._problem import Problem

_FIXED = {
    "objective": "none",
    "metric": "none",
    "verbosity": -1,
    "deterministic": True,
    "force_row_wise": True,
    "feature_pre_filter": False,
    "subsample_freq": 1,
}
# One tree without a split may only have drawn unlucky thresholds.
_MAX_FAILED_TREES = 20
_MANY_ROWS, _FEW_VALUES = 400, 32
# Parameters are reconsidered only this often, as that costs about half a tree.
_TREES_IN_A_STAGE = 5
# Only clear answers keep a fit going, so the learning rate grows between these numbers
# of trees, by a factor and to a limit.
_RAMP, _GROWTH, _FASTEST = (25, 150), 6, 0.6
_ROWS_AT_UNIT_PACE = 6000
# Gains, as shares of all that the trees have gained so far.
_NEGLIGIBLE, _CLEAR = 0.005, 0.01
_LONGEST_GAP = 10
_STARTING_TREES, _LEAST_CURVATURE, _BINS = 10, 0.04, 255
_GUARDS = {"min_data_per_group": 100, "cat_smooth": 10, "max_cat_threshold": 32}
LIFTED = {"min_data_per_group": 1, "cat_smooth": 1, "max_cat_threshold": _BINS}
_CLEARLY = 3  # standard errors
# Columns with up to this many categories are split one against the rest, unguarded.
_FEW_LEVELS = 8


class Stopping:
    """The held-out losses so far, by the number of trees added."""

    def __init__(self, held_out: Problem, patience: int) -> None:
        self.held_out, self.patience = held_out.compact(), patience
        self.losses: dict[int, float] = {}

    def has_stalled(self, booster: Any, n_trees: int, is_last: bool) -> bool:
        """Measure if it is time, and say if the last `patience` trees gained little."""
        # A calibrated loss costs several trees, so it is measured ever less often.
        last = max(self.losses, default=0)
        gap = min(1 + last // 10, _LONGEST_GAP, self.patience)
        if is_last or n_trees >= last + gap:
            scores = _kept_scores(booster.eval_valid) + self.held_out.base_score
            self.losses[n_trees] = self.held_out.validation_loss(scores)
        return self._gain_of_last(self.patience) <= _NEGLIGIBLE

    def best(self, n_estimators: int) -> tuple[int, float]:
        """Give the best number of trees and its loss. Warn if the limit cut a fall."""
        is_falling = _CLEAR < self._gain_of_last(n_estimators / 10) < np.inf
        is_falling &= self._gain_of_last(self.patience) > _NEGLIGIBLE
        if is_falling and n_estimators in self.losses:
            warn(
                f"The held-out loss was still falling at n_estimators={n_estimators} "
                "trees. Raise n_estimators or learning_rate of BoostedTrees.",
                ConvergenceWarning,
            )
        return min(self.losses.items(), key=lambda entry: entry[1])

    def _gain_of_last(self, n_trees: float) -> float:
        end, best = max(self.losses) - n_trees, min(self.losses.values())
        earlier = [loss for n, loss in self.losses.items() if n <= end]
        return (min(earlier) - best) / (earlier[0] - best or 1) if earlier else np.inf


def boost(
    problem: Problem,
    params: dict[str, Any],
    categorical: list[int],
    n_trees: int,
    pace: float,
    stopping: Stopping | None = None,
) -> tuple[Any, Floats]:
    """Give a booster of up to `n_trees`, and the compacted problem's items' scores.

    At a `pace` of 1 the learning rate follows `_RAMP`, and at 0 it stays as given.
    """
    import lightgbm

    problem, first_rate = problem.compact(), params["learning_rate"]
    rates = first_rate, max(first_rate, min(_GROWTH * first_rate, _FASTEST))
    params = _count_limits(problem, params) | _FIXED | {"seed": problem.seed}
    if problem.outputs:
        params["num_class"] = problem.outputs[0]
    if params["extra_trees"] and not sparse.issparse(problem.items):
        problem = replace(problem, items=_with_spare_bins(problem.items, categorical))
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
        gradient, hessian = derivatives(raw_scores + problem.base_score, n_added + 1)
        if n_added % _TREES_IN_A_STAGE == 0:
            stage = levels.params(gradient, hessian)
            stage["learning_rate"] = float(np.interp(pace * n_added, _RAMP, rates))
            if not stage.items() <= booster.params.items():
                # A reset would otherwise draw the same thresholds all over again.
                seed = np.random.default_rng([problem.seed, n_added]).integers(2**30)
                booster.reset_parameter(stage | {"extra_seed": int(seed)})
        return gradient, hessian

    # LightGBM drops constant features, and fails if none is left.
    can_split = any(map(data.feature_num_bin, range(data.num_feature())))
    for n_added in trange(n_trees, unit="tree", disable=not problem.verbose):
        has_failed = not can_split or booster.update(fobj=objective)
        n_failed = n_failed + 1 if has_failed else 0
        is_last = n_added + 1 == n_trees or n_failed >= _MAX_FAILED_TREES
        has_stalled = stopping and stopping.has_stalled(booster, n_added + 1, is_last)
        if is_last or has_stalled:
            break
    scores = _kept_scores(booster.eval_train) + problem.base_score
    return booster.free_dataset(), scores


def _kept_scores(evaluate: Any) -> Floats:
    """Give the scores that LightGBM keeps, which it shows only to a metric."""
    return evaluate(lambda raw, _: ("scores", raw.copy(), False))[0][2]


def pace_for(problem: Problem) -> float:
    """Say how soon the learning rate may grow: more rows make each tree surer."""
    return float(np.clip(len(problem) / _ROWS_AT_UNIT_PACE, 0.5, 3))


def _with_spare_bins(items: Floats, categorical: list[int]) -> Floats:
    """Add items in no pair, whose gaps give each column of few numbers one more bin.

    LightGBM never draws the threshold below a column's last bin, so it could not tell
    a grade of 5 from a grade of 4.
    """
    sample = np.sort(items[:: 1 + len(items) // 1000], axis=0)
    n_values = 1 + np.sum(sample[1:] > sample[:-1], axis=0)
    is_coarse = (n_values > 2) & (n_values <= _FEW_VALUES)
    is_coarse[categorical] = False
    # Several for a long table, as LightGBM makes its bins from a sample.
    spare = np.where(is_coarse, np.float32("nan"), items[: 1 + len(items) // 20_000])
    return np.concatenate([items, spare]) if is_coarse.any() else items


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


class Derivatives:
    """LightGBM's custom objective, scaled so that a typical item weighs 1."""

    def __init__(self, problem: Problem, categorical: list[int]) -> None:
        self.problem, hints = problem, problem.hints
        self.teacher, self.to_imitate = problem.base_scores(), None
        weights = [term.item_weights(len(self.teacher)) for term in problem.terms]
        shape = (-1, 1) if problem.outputs else (-1,)
        self.shares = [(w / w.mean()).reshape(shape) for w in weights]
        # LightGBM's penalties would swamp the tiny derivatives of a rare class.
        self.scale = max(1, _LEAST_CURVATURE / hints.hessian(self.teacher[:1]).mean())
        # Equal scores give a saddle no slope, and the teacher's method no ranking.
        if (hints.saddle_at_zero or hints.mean_teacher) and not hints.first_steps:
            self.to_imitate = _additive_posteriors(problem, categorical)

    def __call__(self, scores: Floats, tree: int) -> tuple[Floats, Floats]:
        """Give the gradient and the Hessian for this tree, counting from 1."""
        problem, shares = self.problem, self.shares[0]
        if tree <= _STARTING_TREES and self.to_imitate is not None:
            return shares * (expit(scores) - self.to_imitate), shares / 4
        if tree <= _STARTING_TREES and (easier := problem.hints.first_steps):
            problem = problem.with_main(objective=easier)
        gradient = problem.evaluate(scores)[1]
        hessian: Any = sum(
            term.weight * term.objective.hints.hessian(scores) * by_item
            for term, by_item in zip(problem.terms, self.shares, strict=True)
        )
        if consistency := problem.hints.mean_teacher:
            consistency, average = consistency.ramped_up(tree), self.teacher
            # Trees add up, so averaging the model is averaging its scores.
            average += (1 - consistency.decay) * (scores - average)
            _, by_penalty = consistency(scores[:, None], average[:, None], shares)
            gradient += by_penalty[:, 0]
            hessian += 2 * consistency.weight * shares
        return gradient * (self.scale * len(scores)), hessian * self.scale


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
        features = OneHotEncoder().set_output(transform="default").fit_transform(codes)
    rough = replace(problem, items=features, is_trial=True)
    return expit(Linear(l2=1e-3, max_iter=50)._fit(rough)._scores(features))


class Levels:
    """Lets trees split a categorical column finely, only while the data call for it.

    LightGBM groups categories by their gradients, which finds a pattern in any noise.
    Its guard ignores small categories and groups, which also misses real effects. So
    the guard is lifted for the columns whose categories differ by more than chance.
    """

    def __init__(self, items: Any, categorical: list[int], params: dict[str, Any]):
        self.n_features = items.shape[1]
        self.guards = {name: params.get(name, value) for name, value in _GUARDS.items()}
        self.columns = {}
        for position in categorical:
            codes = np.nan_to_num(items[:, position] + 1).astype(np.intp)
            if codes.max() > _FEW_LEVELS:
                self.columns[position] = codes, np.bincount(codes)
        self.fixed = {"max_cat_to_onehot": _FEW_LEVELS + 1}  # gaps have a bin too
        # A rare category needs a bin too, unless that would give one to each id.
        if categorical and all(len(n) <= _BINS for _, n in self.columns.values()):
            self.fixed["min_data_in_bin"] = 1

    def params(self, gradient: Floats, hessian: Floats) -> dict[str, Any]:
        """Give the parameters for trees that are to fit these derivatives."""
        if not self.columns:
            return {}
        residuals = gradient - hessian * (gradient.sum(axis=0) / hessian.sum(axis=0))
        residuals = np.atleast_2d(residuals.T)
        squares = residuals * residuals
        outputs = list(zip(residuals, squares, squares * squares, strict=True))
        allowed = [1.0] * self.n_features
        for position, column in self.columns.items():
            allowed[position] = float(any(_matters(*column, of) for of in outputs))
        if not any(allowed[position] for position in self.columns):
            return self.guards | {"feature_contri": [1.0] * self.n_features}
        # The guard is one for all columns, so the others sit these trees out.
        smoothing = min(1, self.guards["cat_smooth"])
        return LIFTED | {"cat_smooth": smoothing, "feature_contri": allowed}


def _matters(codes: Positions, sizes: Positions, powers: tuple[Floats, ...]) -> bool:
    """Test whether residuals of one category agree more than independent ones would."""
    is_shared = sizes > 1
    total, second, fourth = (np.bincount(codes, power)[is_shared] for power in powers)
    products = (total**2 - second) / sizes[is_shared]
    variances = 2 * (second**2 - fourth) / sizes[is_shared] ** 2
    return bool(products.sum() > _CLEARLY * np.sqrt(abs(variances.sum())))
