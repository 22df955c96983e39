"""A problem as a function of a linear model's parameters."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from ..._utils import Floats, one_blas_thread, slices
from .._problem import Problem, Term
from .design import Design
from .lbfgs import Solution, Transform, minimise

# A full Hessian costs about a step for every few parameters. Up to the first number it
# is always worth that, and above the second never.
_CHEAP_HESSIAN, _MAX_FULL_HESSIAN = 100, 1000
_WORTH_THREADS = 2**23
_HESSIAN_ROWS, _SOME_ITEMS = 20_000, 3000


class LinearLoss:
    """A problem on standardised features, with ``l2 / 2`` times the squared weights."""

    def __init__(
        self, problem: Problem, mean: Floats, factor: Floats, single: bool = False
    ) -> None:
        self.problem = problem
        self.design = Design(problem.items, mean, factor, single)
        self._measured: dict[str, Floats] = {}  # one for all the copies
        self.penalty = np.zeros(self.design.n_parameters)
        self.width = 0.0
        self.inverse: Transform | None = None

    def of(self, terms: list[Term]) -> Self:
        """Give the loss of other terms on the same items."""
        other = copy(self)
        other.problem = replace(self.problem, terms=terms)
        return other

    def at(self, l2: float, width: float, risk_width: float | None = None) -> Self:
        """Give the same loss under another penalty and Huber smoothing."""
        other = self.of([t.smoothed(width, risk_width) for t in self.problem.terms])
        other.penalty = np.full(len(self.penalty), float(l2))
        other.penalty[-1] *= self.problem.hints.penalises_intercept
        other.width = width
        return other

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """Give the value and the gradient."""
        value, by_score = self.problem.evaluate(self.design.scores(parameters))
        by_penalty = self.penalty * parameters
        value += float(np.vdot(by_penalty / 2, parameters))
        return value, self.design.backward(by_score) + by_penalty

    def solve(
        self, start: Floats, tol: float, max_iter: int, like: Self | None = None
    ) -> Solution:
        """Minimise from `start`, by the curvature last measured on `like` if given."""

        def preconditioner(parameters: Floats, n_iter: int) -> Transform:
            if like and like.inverse:
                return like.inverse
            self.inverse = self.preconditioner(parameters, n_iter)
            return self.inverse

        # For a sparse matrix, size counts the stored values.
        with one_blas_thread(self.problem.items.size < _WORTH_THREADS):
            return minimise(self, preconditioner, start, tol, max_iter)

    def is_smoothed_at(self, parameters: Floats) -> bool:
        """Whether the smoothing changes the value here."""
        exact = self.at(self.penalty[0], width=0)
        return exact(parameters)[0] != self(parameters)[0]

    def start(self) -> Floats:
        """Give parameters to start from."""
        parameters = np.zeros((*self.problem.outputs, self.design.n_parameters))
        parameters[..., -1] = self.problem.base_score
        if easier := self.problem.hints.warm_start:
            first = self.of(self.problem.with_main(objective=easier).terms)
            return first.at(l2=1e-3, width=0.1).solve(parameters, 1e-2, 50).parameters
        if self.problem.hints.saddle_at_zero:
            return self._negative_curvature()
        return parameters

    def preconditioner(self, parameters: Floats, n_iter: int) -> Transform:
        """Give a positive estimate of the inverse Hessian, as a map of gradients.

        It is diagonal until the `n_iter` steps so far have cost what a full one would.
        """
        scores = self.design.scores(parameters)
        if self.problem.outputs:
            return self._shared_preconditioner(scores, n_iter)
        terms = self.problem.sample(_HESSIAN_ROWS).terms
        seconds = [self._second_derivatives(term, scores) for term in terms]
        if len(parameters) > min(max(_CHEAP_HESSIAN, 5 * n_iter), _MAX_FULL_HESSIAN):
            typical = max(sum(np.abs(np.trace(s)).sum() for s in seconds), 1e-6)
            return self._diagonal(typical)
        hessian = np.diag(self.penalty)
        for term, second in zip(terms, seconds, strict=True):
            for piece in slices(len(term.rows), 2048):
                sides = [self.design.rows(side) for side in term.rows.index[piece].T]
                for left, by_left in zip(sides, second[:, :, piece], strict=True):
                    products = zip(by_left, sides, strict=True)
                    hessian += left.T @ sum(h[:, None] * right for h, right in products)
        inverse = _positive_inverse(hessian)
        return lambda vector: inverse @ vector

    def _shared_preconditioner(self, scores: Floats, n_iter: int) -> Transform:
        """Give all the outputs one curvature: a typical item's, times the features'."""
        typical = sum(
            term.weight * term.objective.hints.hessian(scores[:_SOME_ITEMS]).mean()
            for term in self.problem.terms
        )
        if self.design.n_parameters > _MAX_FULL_HESSIAN:
            return self._diagonal(typical)
        if "products" not in self._measured:
            some = self.problem.rows.sample(_SOME_ITEMS).index.ravel()
            positions, counts = np.unique(some, return_counts=True)
            rows = self.design.rows(positions) * np.sqrt(counts / len(some))[:, None]
            self._measured["products"] = rows.T @ rows
        hessian = typical * self._measured["products"] + np.diag(self.penalty)
        inverse = _positive_inverse(hessian)
        return lambda vectors: vectors @ inverse

    def _diagonal(self, typical: float) -> Transform:
        diagonal = 1 / (typical * self._squares() + self.penalty + 1e-12)
        return lambda vector: diagonal * vector

    def _squares(self) -> Floats:
        if "squares" not in self._measured:
            weights = self.problem.item_weights
            self._measured["squares"] = self.design.mean_squares(
                weights / weights.sum()
            )
        return self._measured["squares"]

    def _second_derivatives(self, term: Term, item_scores: Floats) -> Floats:
        """Difference the gradient: (item, item, row) derivatives of each row."""
        rows, objective, sums = term.rows, term.objective, term.sums(item_scores)
        scores, step = item_scores[rows.index], max(self.width, 1e-4)

        def gradient(shift: Floats) -> Floats:
            activated = objective.activate(scores + shift)
            found = objective.gradient(activated, rows.y, rows.weights, sums)
            return term.weight * objective.backward(activated, found).T

        shifts = step * np.eye(scores.shape[1])
        return np.array([gradient(s) - gradient(-s) for s in shifts]) / (2 * step)

    def _negative_curvature(self) -> Floats:
        """Follow the most negative curvature at zero, by power iteration."""
        shares = self.problem.item_weights / self.problem.item_weights.sum()
        squares = self._squares() + 1e-12
        direction = np.random.default_rng(0).normal(size=len(squares))
        for _ in range(30):
            scores = self.design.scores(direction)
            size = np.sqrt(shares @ scores**2)
            direction, scores = direction / size, scores / size
            descent = -self.design.backward(self.problem.evaluate(1e-3 * scores)[1])
            descent /= squares + 0.1
            # Keeping part of the old direction damps those of positive curvature.
            step = np.sqrt(shares @ self.design.scores(descent) ** 2)
            direction = direction / 2 + descent / max(step, 1e-300)
        return direction


def _positive_inverse(hessian: Floats) -> Floats:
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    # Negative curvature still tells the scale; flat directions must stay finite.
    values = np.maximum(np.abs(values), 1e-8 * np.abs(values).max() + 1e-10)
    return (vectors / values) @ vectors.T
