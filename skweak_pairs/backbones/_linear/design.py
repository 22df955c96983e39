"""The standardised feature matrix of a linear model, without a copy of the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ..._pairs import blocks, slices
from ..._utils import Floats

_SMALL = 2**21
# Long enough for BLAS to thread well, short enough for float32 sums to stay accurate.
_PRODUCT_ROWS = 2**16
_FAR_OFFSET = 30


class Design:
    """Stands for ``[(matrix - mean) * factor, 1]``; parameters end in the intercept.

    The scaling is folded into the parameters. Rows are centred only if that is cheap,
    or block by block if an offset would swamp them or BLAS cannot take their type.
    """

    def __init__(self, matrix: Any, mean: Floats, factor: Floats) -> None:
        self.factor = factor
        self.n_parameters = len(mean) + 1
        if sparse.issparse(matrix):
            matrix = matrix.astype(np.float64, copy=False)
        elif matrix.size <= _SMALL:
            matrix, mean = np.subtract(matrix, mean, order="C"), np.zeros_like(mean)
        self._matrix, self._mean = matrix, mean
        self._folded = sparse.issparse(matrix) or (
            matrix.dtype in (np.float32, np.float64)
            and matrix.flags.forc
            and np.max(np.abs(mean) * factor) < _FAR_OFFSET
        )

    def scores(self, parameters: Floats) -> Floats:
        """Score every row."""
        coef = parameters[:-1] * self.factor
        scores = np.empty(self._matrix.shape[0])
        for rows, values in self._blocks():
            scores[rows] = values @ coef.astype(values.dtype, copy=False)
        scores += parameters[-1] - (self._mean @ coef if self._folded else 0)
        return scores

    def backward(self, by_score: Floats) -> Floats:
        """Turn a gradient by the rows' scores into one by the parameters."""
        total = by_score.sum()
        by_coef = -total * self._mean if self._folded else np.zeros_like(self._mean)
        for rows, values in self._blocks():
            by_coef += by_score[rows].astype(values.dtype, copy=False) @ values
        return np.append(by_coef * self.factor, total)

    def rows(self, positions: Any) -> Floats:
        """Write some rows out in full."""
        values = self._matrix[positions]
        rows = np.ones((len(positions), self.n_parameters))
        rows[:, :-1] = values.toarray() if sparse.issparse(values) else values
        rows[:, :-1] -= self._mean
        rows[:, :-1] *= self.factor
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
        return np.append(np.maximum(squares, 0) * self.factor**2, 1.0)

    def _blocks(self) -> Iterator[tuple[slice, Any]]:
        if sparse.issparse(self._matrix):
            yield slice(None), self._matrix
        elif self._folded:
            for rows in slices(len(self._matrix), _PRODUCT_ROWS):
                yield rows, self._matrix[rows]
        else:
            for rows in blocks(self._matrix):
                yield rows, self._matrix[rows] - self._mean
