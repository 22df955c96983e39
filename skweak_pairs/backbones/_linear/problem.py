"""An objective as a function of a linear model's parameters."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from ..._pairs import slices
from ..._utils import Floats, one_blas_thread
from ...objectives._base import Objective
from .._problem import Task
from .design import Design
from .lbfgs import Solution, Transform, minimise

# Above this many parameters, a full Hessian costs more than the steps that it saves.
_MAX_FULL_HESSIAN = 1000
_WORTH_THREADS = 2**23
_HESSIAN_ROWS = 20_000


class LinearProblem:
    """A task on standardised features, with ``l2 / 2`` times the squared weights."""

    def __init__(self, task: Task, mean: Floats, factor: Floats) -> None:
        self.task = task
        self.design = Design(task.items, mean, factor)
        self.penalty = np.zeros(self.design.n_parameters)
        self.linear_term = np.zeros(self.design.n_parameters)
        self.width = 0.0

    def at(self, l2: float, width: float, risk_width: float | None = None) -> Self:
        """Give the same problem under another penalty and Huber smoothing."""
        other = self.under(
            self.task.objective.smoothed(width, risk_width), self.linear_term
        )
        other.penalty = np.append(np.full(len(self.penalty) - 1, l2), 0.0)
        other.width = width
        return other

    def under(self, objective: Objective, linear_term: Floats) -> Self:
        """Change the objective, and add ``linear_term @ parameters`` to it."""
        other = copy(self)
        other.task, other.linear_term = (
            replace(self.task, objective=objective),
            linear_term,
        )
        return other

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """Give the value and the gradient."""
        value, by_score = self.task.evaluate(self.design.scores(parameters))
        by_penalty = self.penalty * parameters
        value += float((by_penalty / 2 + self.linear_term) @ parameters)
        return value, self.design.backward(by_score) + by_penalty + self.linear_term

    def solve(self, start: Floats, tol: float, max_iter: int) -> Solution:
        """Minimise from `start`."""
        # For a sparse matrix, size counts the stored values.
        with one_blas_thread(self.task.items.size < _WORTH_THREADS):
            return minimise(self, self.preconditioner, start, tol, max_iter)

    def is_smoothed_at(self, parameters: Floats) -> bool:
        """Whether the smoothing changes the value here."""
        exact = self.under(self.task.objective.smoothed(0), self.linear_term)
        return exact(parameters)[0] != self(parameters)[0]

    def start(self) -> Floats:
        """Give parameters to start from."""
        if self.task.objective.hints.saddle_at_zero:
            return self._negative_curvature()
        parameters = np.zeros(self.design.n_parameters)
        parameters[-1] = self.task.base_score
        if easier := self.task.objective.hints.warm_start:
            first = self.under(easier, self.linear_term).at(l2=1e-3, width=0.1)
            return first.solve(parameters, 1e-2, 50).parameters
        return parameters

    def preconditioner(self, parameters: Floats) -> Transform:
        """Give a symmetric map under which the curvature is about 1 everywhere."""
        sample = self.task.sample(_HESSIAN_ROWS)
        second = self._second_derivatives(sample, parameters)
        if len(parameters) > _MAX_FULL_HESSIAN:
            typical = max(np.abs(np.trace(second)).sum(), 1e-3)
            squares = self.design.mean_squares(
                self.task.item_weights / self.task.item_weights.sum()
            )
            diagonal = (typical * squares + self.penalty + 1e-12) ** -0.5
            return lambda vector: diagonal * vector
        hessian = np.diag(self.penalty)
        for piece in slices(len(sample), 2048):
            rows = [self.design.rows(column) for column in sample.index[piece].T]
            for left, by_left in zip(rows, second[:, :, piece], strict=True):
                terms = zip(by_left, rows, strict=True)
                hessian += left.T @ sum(h[:, None] * right for h, right in terms)
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        # Negative curvature still tells the scale; flat directions must stay finite.
        values = np.maximum(np.abs(values), 1e-8 * np.abs(values).max() + 1e-10)
        root = (vectors / np.sqrt(values)) @ vectors.T
        return lambda vector: root @ vector

    def _second_derivatives(self, sample: Task, parameters: Floats) -> Floats:
        """Difference the gradient: (item, item, row) derivatives of each row."""
        item_scores = self.design.scores(parameters)
        scores, sums = item_scores[sample.index], sample.sums(item_scores)
        step = max(self.width, 1e-4)

        def gradient(shift: Floats) -> Floats:
            return sample.objective.gradient(
                scores + shift, sample.y, sample.weights, sums
            ).T

        shifts = step * np.eye(scores.shape[1])
        return np.array([gradient(s) - gradient(-s) for s in shifts]) / (2 * step)

    def _negative_curvature(self) -> Floats:
        """Follow the most negative curvature at zero, by power iteration."""
        shares = self.task.item_weights / self.task.item_weights.sum()
        squares = self.design.mean_squares(shares) + 1e-12
        direction = np.random.default_rng(0).normal(size=len(squares))
        for _ in range(30):
            scores = self.design.scores(direction)
            size = np.sqrt(shares @ scores**2)
            direction, scores = direction / size, scores / size
            descent = -self.design.backward(self.task.evaluate(1e-3 * scores)[1])
            descent /= squares + 0.1
            # Keeping part of the old direction damps those of positive curvature.
            step = np.sqrt(shares @ self.design.scores(descent) ** 2)
            direction = direction / 2 + descent / max(step, 1e-300)
        return direction
