"""The standardised feature matrix of a linear model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ..._utils import Floats, blocks, slices

# Values worth a standardised copy, in float64 and in float32.
SMALL, MODERATE = 2**21, 2**25
# Fewer values than this stay in the cache, and gain nothing from float32.
_CACHED = 2**17
# Long enough for BLAS to thread well, short enough for float32 sums to stay accurate.
_PRODUCT_ROWS = 2**16
_FAR_OFFSET = 30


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
        self.n_parameters = len(mean) + 1
        if sparse.issparse(matrix):
            matrix = matrix.astype(np.float64, copy=False)
            self._transposed = matrix.T  # SciPy would build it for every product
        elif matrix.size <= (MODERATE if single else SMALL):
            dtype = np.float32 if single and matrix.size > _CACHED else np.float64
            copy = np.empty(matrix.shape, dtype)
            for rows in blocks(matrix):
                np.multiply(matrix[rows] - mean, factor, out=copy[rows])
            matrix, mean, factor = copy, np.zeros_like(mean), np.ones_like(factor)
        self._matrix, self._mean, self._factor = matrix, mean, factor
        self._folded = sparse.issparse(matrix) or (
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
        gradient = np.zeros((*by_score.shape[1:], self.n_parameters))
        by_coef, gradient[..., -1] = gradient[..., :-1], by_score.sum(axis=0)
        if sparse.issparse(self._matrix):
            by_coef += (self._transposed @ by_score).T
        else:
            for rows, values in self._blocks():
                by_coef += by_score[rows].T.astype(values.dtype, copy=False) @ values
        if self._folded:
            by_coef -= gradient[..., -1:] * self._mean
        by_coef *= self._factor
        return gradient

    def rows(self, positions: Any) -> Floats:
        """Write some rows out in full."""
        values = self._matrix[positions]
        rows = np.ones((len(positions), self.n_parameters))
        values = values.toarray() if sparse.issparse(values) else values
        np.multiply(values - self._mean, self._factor, out=rows[:, :-1])
        return rows

    def mean_squares(self, shares: Floats) -> Floats:
        """Average the square of each column, weighting the rows."""
        if sparse.issparse(self._matrix):
            squares = shares @ self._matrix.power(2) - self._mean**2
        else:
            squares = sum(
                shares[rows] @ (self._matrix[rows] - self._mean) ** 2
                for rows in blocks(self._matrix)
            )
        return np.append(np.maximum(squares, 0) * self._factor**2, 1.0)

    def _blocks(self) -> Iterator[tuple[slice, Any]]:
        if sparse.issparse(self._matrix):
            yield slice(None), self._matrix
        elif self._folded:
            for rows in slices(len(self._matrix), _PRODUCT_ROWS):
                yield rows, self._matrix[rows]
        else:
            for rows in blocks(self._matrix):
                yield rows, self._matrix[rows] - self._mean
