"""Gaussian beliefs about items, given noisy differences between them."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from .._utils import Floats, Positions, pair_keys

_MOST_STEPS = 200
_N_DRAWS = 100


class Graph:
    """The distinct pairs of items, as edges.

    Answers to one pair share an edge: belief propagation would take them for
    independent paths. Each edge has a precision, of the difference that it measures.
    """

    def __init__(self, index: Positions, n_items: int) -> None:
        self.n_items = n_items
        keys = pair_keys(index, n_items)
        keys, self.edge_of_row = np.unique(keys, return_inverse=True)
        self.ends = np.stack(np.divmod(keys, n_items))
        self._index = np.ascontiguousarray(index.T)
        self._messages = np.zeros(self.ends.shape)
        self._starts = np.searchsorted(self.ends[0], np.arange(n_items + 1))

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
        self, precisions: Floats, ridge: float, force: Floats, start: Any = None
    ) -> Floats:
        """Solve (Laplacian + ridge) x = force, by conjugate gradients."""
        shape, diagonal = (self.n_items,) * 2, self._by_item(precisions) + ridge
        # The edges are sorted, so they are one triangle of the matrix as they stand.
        upper = sparse.csr_array((precisions, self.ends[1], self._starts), shape)
        lower = upper.T
        matrix, jacobi = (
            LinearOperator(shape, product, dtype=float)
            for product in (
                lambda x: diagonal * x - upper @ x - lower @ x,
                diagonal.__rtruediv__,
            )
        )
        return cg(matrix, force, start, rtol=1e-4, maxiter=_MOST_STEPS, M=jacobi)[0]

    def sampled_variances(self, precisions: Floats, prior: float) -> Floats:
        """Give each item's variance about the mean of all, from seeded draws.

        Only the part that comes from its neighbours is drawn. The rest is exact.
        """
        rng, diagonal = np.random.default_rng(0), self._by_item(precisions) + 1 / prior
        squares, signs = np.zeros(self.n_items), np.array([[-1.0], [1.0]])
        for _ in range(_N_DRAWS):
            force = self._by_item(signs * rng.normal(0, np.sqrt(precisions)))
            force += rng.normal(0, prior**-0.5, self.n_items)
            draw = self.solve(precisions, 1 / prior, force)
            squares += (
                draw - draw.mean() - (force - draw.mean() / prior) / diagonal
            ) ** 2
        return 1 / diagonal + squares / _N_DRAWS

    def variances(self, precisions: Floats, prior: float) -> tuple[Floats, Floats]:
        """Give the variance of each item and of each row's difference.

        Each call is one more sweep of belief propagation, which converges to the exact
        values if the graph has no cycle, and nearly if it has few short ones.
        """
        cavity = (1 / prior + self._by_item(self._messages))[self.ends] - self._messages
        self._messages = (precisions * cavity / (precisions + cavity))[::-1]
        totals = 1 / prior + self._by_item(self._messages)
        elsewhere = (1 / (totals[self.ends] - self._messages)).sum(axis=0)
        return 1 / totals, (1 / (precisions + 1 / elsewhere))[self.edge_of_row]

    def _by_item(self, values: Floats) -> Floats:
        """Add up a value of each edge, or of each of its two ends."""
        sides = zip(self.ends, np.broadcast_to(values, self.ends.shape), strict=True)
        return np.add(*(np.bincount(end, side, self.n_items) for end, side in sides))
