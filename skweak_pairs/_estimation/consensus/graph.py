"""Gaussian beliefs about items, given noisy differences between them."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from ..._utils import Floats, Positions

_MOST_STEPS = 200
_N_DRAWS = 100


class Graph:
    """The distinct pairs of items, as edges.

    Answers to one pair share an edge: belief propagation would take them for
    independent paths. Each edge has a precision, of the difference that it measures.
    """

    def __init__(self, index: Positions, n_items: int) -> None:
        self.n_items = n_items
        keys = index.min(axis=1) * n_items + index.max(axis=1)
        keys, self.edge_of_row = np.unique(keys, return_inverse=True)
        self.ends = np.stack(np.divmod(keys, n_items))
        self._index = np.ascontiguousarray(index.T)
        self._messages = np.zeros(self.ends.shape)
        edges = np.tile(np.arange(len(keys)), 2)
        signs = np.repeat([-1.0, 1.0], len(keys))
        self._incidence = sparse.csr_array(
            (signs, (edges, self.ends.ravel())), shape=(len(keys), n_items)
        )

    def differences(self, values: Floats) -> Floats:
        """Give each row's second item less its first."""
        return values[self._index[1]] - values[self._index[0]]

    def net(self, by_row: Floats) -> Floats:
        """Add a value of each row to its second item, and take it from its first."""
        first, second = (np.bincount(i, by_row, self.n_items) for i in self._index)
        return np.asarray(second - first, float)

    def by_edge(self, by_row: Floats) -> Floats:
        """Add up the rows of each edge."""
        return np.asarray(np.bincount(self.edge_of_row, by_row), float)

    def solve(
        self, precisions: Floats, ridge: float, forces: list[Floats]
    ) -> list[Floats]:
        """Solve (Laplacian + ridge) x = force, for each of `forces`."""
        return list(map(partial(_solve, self._matrix(precisions, ridge)), forces))

    def sampled_variances(self, precisions: Floats, prior: float) -> Floats:
        """Give each item's variance about the mean of all, from seeded draws.

        Only the part that comes from its neighbours is drawn. The rest is exact.
        """
        matrix, rng = self._matrix(precisions, 1 / prior), np.random.default_rng(0)
        diagonal, squares = matrix.diagonal(), np.zeros(self.n_items)
        for _ in range(_N_DRAWS):
            force = self._incidence.T @ rng.normal(0, np.sqrt(precisions))
            draw = _solve(matrix, force + rng.normal(0, prior**-0.5, self.n_items))
            draw -= draw.mean()
            squares += (draw - matrix @ draw / diagonal) ** 2
        return 1 / diagonal + squares / _N_DRAWS

    def variances(self, precisions: Floats, prior: float) -> tuple[Floats, Floats]:
        """Give the variance of each item and of each row's difference.

        Each call is one more sweep of belief propagation, which converges to the exact
        values if the graph has no cycle, and nearly if it has few short ones.
        """
        totals = self._totals(prior)
        without_edge = totals[self.ends] - self._messages
        self._messages = (precisions * without_edge / (precisions + without_edge))[::-1]
        totals = self._totals(prior)
        elsewhere = (1 / (totals[self.ends] - self._messages)).sum(axis=0)
        return 1 / totals, (1 / (precisions + 1 / elsewhere))[self.edge_of_row]

    def _totals(self, prior: float) -> Floats:
        heard = np.bincount(self.ends.ravel(), self._messages.ravel(), self.n_items)
        return 1 / prior + np.asarray(heard, float)

    def _matrix(self, precisions: Floats, ridge: float) -> Any:
        laplacian = self._incidence.T @ (self._incidence * precisions[:, None])
        return (laplacian + ridge * sparse.eye_array(self.n_items)).tocsr()


def _solve(matrix: Any, force: Floats) -> Floats:
    jacobi = sparse.diags_array(1 / matrix.diagonal())
    return cg(matrix, force, rtol=1e-4, maxiter=_MOST_STEPS, M=jacobi)[0]
