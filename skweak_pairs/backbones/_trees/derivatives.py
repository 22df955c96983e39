"""The gradient and the Hessian that each tree is fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import OneHotEncoder

from ..._utils import Floats
from .._linear import Linear
from .._problem import Problem

_STARTING_TREES = 10
_LEAST_CURVATURE = 0.04


class Derivatives:
    """LightGBM's custom objective, scaled so that a typical item weighs 1."""

    def __init__(self, problem: Problem, categorical: list[int]) -> None:
        self.problem, self.n_trees = problem, 0
        weights = [term.item_weights(problem.items.shape[0]) for term in problem.terms]
        self.teacher = np.full((len(weights[0]), *problem.outputs), problem.base_score)
        shape = (-1, 1) if problem.outputs else (-1,)
        self.shares = [(w / w.mean()).reshape(shape) for w in weights]
        # LightGBM's penalties would swamp the tiny derivatives of a rare class.
        at_start = problem.hints.hessian(self.teacher[:1]).mean()
        self.scale = max(1, _LEAST_CURVATURE / at_start)
        self.to_imitate = self.first_steps = None
        if easier := problem.hints.first_steps:
            self.first_steps = problem.with_main(objective=easier)
        # Equal scores give a saddle no slope, and the teacher's method no ranking.
        elif problem.hints.saddle_at_zero or problem.hints.mean_teacher:
            self.to_imitate = _additive_posteriors(problem, categorical)

    def __call__(self, raw_scores: Floats) -> tuple[Floats, Floats]:
        problem, scores = self.problem, raw_scores + self.problem.base_score
        self.n_trees += 1
        shares = self.shares[0]
        if self.to_imitate is not None and self.n_trees <= _STARTING_TREES:
            return shares * (expit(scores) - self.to_imitate), shares / 4
        if self.first_steps and self.n_trees <= _STARTING_TREES:
            problem = self.first_steps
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
