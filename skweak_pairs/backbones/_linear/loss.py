"""A problem as a function of a linear model's parameters."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._utils import Floats, blocks, one_blas_thread, slices
from .._problem import Problem, Term
from .lbfgs import Solution, Transform, minimise

# Values worth a standardised copy, in float64 and in float32, and worth BLAS's threads.
SMALL, MODERATE, _WORTH_THREADS = 2**21, 2**25, 2**23
# Fewer values than this stay in the cache, and gain nothing from float32.
_CACHED = 2**17
# Long enough for BLAS to thread well, short enough for float32 sums to stay accurate.
_PRODUCT_ROWS = 2**16
_FAR_OFFSET = 30
# A full Hessian costs about a step for every few parameters. Up to the first number it
# is always worth that, and above the second never.
_CHEAP_HESSIAN, _MAX_FULL_HESSIAN = 100, 1000
_HESSIAN_ROWS, _SOME_ITEMS = 20_000, 3000


class Design:
    """Stands for ``[(matrix - mean) * factor, 1]``; parameters end in the intercept.

    With several outputs the parameters have a row, and the scores a column, for each.
    A small matrix is standardised in a copy, in float32 if `single` allows it. For any
    other, the scaling is folded into the parameters, and rows are centred block by
    block only if an offset would swamp them or BLAS cannot take their type.
    """

    def __init__(
        self, matrix: Any, mean: Floats, factor: Floats, single: bool = False
    ) -> None:
        self._is_sparse = sparse.issparse(matrix)
        if self._is_sparse:
            matrix = matrix.astype(np.float64, copy=False)
            self._transposed = matrix.T  # SciPy would build it for every product
        elif matrix.size <= (MODERATE if single else SMALL):
            dtype = np.float32 if single and matrix.size > _CACHED else np.float64
            scaled = np.empty(matrix.shape, dtype)
            for rows in blocks(matrix):
                np.multiply(matrix[rows] - mean, factor, out=scaled[rows])
            matrix, mean, factor = scaled, np.zeros_like(mean), np.ones_like(factor)
        self._matrix, self._mean, self._factor = matrix, mean, factor
        self._folded = self._is_sparse or (
            matrix.dtype in (np.float32, np.float64)
            and matrix.flags.forc
            and np.max(np.abs(mean) * factor, initial=0) < _FAR_OFFSET
        )

    def scores(self, parameters: Floats) -> Floats:
        """Score every row."""
        coef = (parameters[..., :-1] * self._factor).T
        scores = np.empty((self._matrix.shape[0], *coef.shape[1:]))
        for rows, values in self._blocks():
            scores[rows] = values @ coef.astype(values.dtype, copy=False)
        scores += parameters[..., -1] - (self._mean @ coef if self._folded else 0)
        return scores

    def backward(self, by_score: Floats) -> Floats:
        """Turn a gradient by the rows' scores into one by the parameters."""
        gradient = np.zeros((*by_score.shape[1:], len(self._mean) + 1))
        by_coef, gradient[..., -1] = gradient[..., :-1], by_score.sum(axis=0)
        for rows, values in self._blocks():
            transposed = self._transposed if self._is_sparse else values.T
            by_coef += (transposed @ by_score[rows].astype(values.dtype, copy=False)).T
        if self._folded:
            by_coef -= gradient[..., -1:] * self._mean
        by_coef *= self._factor
        return gradient

    def rows(self, positions: Any) -> Floats:
        """Write some rows out in full."""
        values = self._matrix[positions]
        values = values.toarray() if self._is_sparse else values
        rows = np.ones((len(positions), len(self._mean) + 1))
        np.multiply(values - self._mean, self._factor, out=rows[:, :-1])
        return rows

    def mean_squares(self, problem: Problem) -> Floats:
        """Average the square of each column over a problem's items."""
        matrix, shares = self._matrix, problem.item_weights / problem.item_weights.sum()
        if self._is_sparse:
            squares = shares @ matrix.power(2) - self._mean**2
        else:
            parts = (shares[b] @ (matrix[b] - self._mean) ** 2 for b in blocks(matrix))
            squares = sum(parts)
        return np.append(np.maximum(squares, 0) * self._factor**2, 1.0)

    def mean_products(self, problem: Problem) -> Floats:
        """Average the product of every two columns over some of a problem's items."""
        some = problem.rows.sample(_SOME_ITEMS).index.ravel()
        positions, counts = np.unique(some, return_counts=True)
        rows = self.rows(positions) * np.sqrt(counts / len(some))[:, None]
        return rows.T @ rows

    def _blocks(self) -> Iterator[tuple[slice, Any]]:
        matrix = self._matrix
        if self._is_sparse:
            return iter([(slice(None), matrix)])
        if self._folded:
            return ((rows, matrix[rows]) for rows in slices(len(matrix), _PRODUCT_ROWS))
        return ((rows, matrix[rows] - self._mean) for rows in blocks(matrix))


class LinearLoss:
    """A problem on standardised features, with ``l2 / 2`` times the squared weights."""

    def __init__(
        self, problem: Problem, mean: Floats, factor: Floats, single: bool = False
    ) -> None:
        self.problem, self.design = problem, Design(problem.items, mean, factor, single)
        self.penalty, self.width = np.zeros(len(mean) + 1), 0.0
        self.inverse: Transform | None = None
        # Each is measured when first needed, once for all the copies that `at` makes.
        self._squares = cache(partial(self.design.mean_squares, problem))
        self._products = cache(partial(self.design.mean_products, problem))

    def at(self, l2: float, width: float, risk_width: float | None = None) -> Self:
        """Give the same loss under another penalty and Huber smoothing."""
        other, terms = copy(self), []
        for t in self.problem.terms:
            terms.append(replace(t, objective=t.objective.smoothed(width, risk_width)))
        other.problem, other.width = replace(self.problem, terms=terms), width
        other.penalty = np.full(len(self.penalty), float(l2))
        other.penalty[-1] *= self.problem.hints.penalises_intercept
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
        known = like.inverse if like else None
        preconditioner: Any = (lambda *_: known) if known else self.preconditioner
        # For a sparse matrix, size counts the stored values.
        with one_blas_thread(self.problem.items.size < _WORTH_THREADS):
            return minimise(self, preconditioner, start, tol, max_iter)

    def start(self) -> Floats:
        """Give parameters to start from."""
        parameters = np.zeros((*self.problem.outputs, len(self.penalty)))
        parameters[..., -1] = self.problem.base_score
        if easier := self.problem.hints.warm_start:
            first = copy(self)
            first.problem = self.problem.with_main(objective=easier)
            return first.at(l2=1e-3, width=0.1).solve(parameters, 1e-2, 50).parameters
        is_saddle = self.problem.hints.saddle_at_zero
        return self._negative_curvature() if is_saddle else parameters

    def preconditioner(self, parameters: Floats, n_iter: int) -> Transform:
        """Give a positive estimate of the inverse Hessian, as a map of gradients.

        It is diagonal until the `n_iter` steps so far have cost what a full one would.
        Several outputs share one: a typical item's curvature times the features'.
        """
        scores, most = self.design.scores(parameters), _MAX_FULL_HESSIAN
        terms = self.problem.sample(_HESSIAN_ROWS).terms
        if is_shared := bool(self.problem.outputs):
            typical = sum(
                term.weight * term.objective.hints.hessian(scores[:_SOME_ITEMS]).mean()
                for term in terms
            )
        else:
            seconds = [self._second_derivatives(term, scores) for term in terms]
            typical = max(sum(np.abs(np.trace(s)).sum() for s in seconds), 1e-6)
            most = min(max(_CHEAP_HESSIAN, 5 * n_iter), most)
        if len(self.penalty) > most:
            diagonal = 1 / (typical * self._squares() + self.penalty + 1e-12)
            self.inverse = lambda gradient: gradient * diagonal
            return self.inverse
        if is_shared:
            hessian = typical * self._products() + np.diag(self.penalty)
        else:
            hessian = sum(map(self._hessian, terms, seconds)) + np.diag(self.penalty)
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        # Negative curvature still tells the scale; flat directions must stay finite.
        values = np.maximum(np.abs(values), 1e-8 * np.abs(values).max() + 1e-10)
        inverse = (vectors / values) @ vectors.T
        self.inverse = lambda gradient: gradient @ inverse
        return self.inverse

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

    def _hessian(self, term: Term, second: Floats) -> Any:
        """Turn a term's second derivatives by scores into those by the parameters."""
        hessian: Any = 0
        for piece in slices(len(term.rows), 2048):
            sides = [self.design.rows(side) for side in term.rows.index[piece].T]
            for left, by_left in zip(sides, second[:, :, piece, None], strict=True):
                hessian += left.T @ sum(map(np.multiply, by_left, sides))
        return hessian

    def _negative_curvature(self) -> Floats:
        """Follow the most negative curvature at zero, by power iteration."""
        shares = self.problem.item_weights / self.problem.item_weights.sum()
        direction = np.random.default_rng(0).normal(size=len(self.penalty))
        for _ in range(30):
            scores = self.design.scores(direction)
            size = np.sqrt(shares @ scores**2)
            by_score = self.problem.evaluate(1e-3 * scores / size)[1]
            descent = -self.design.backward(by_score) / (self._squares() + 0.1)
            # Keeping part of the old direction damps those of positive curvature.
            step = np.sqrt(shares @ self.design.scores(descent) ** 2)
            direction = direction / size / 2 + descent / max(step, 1e-300)
        return direction
