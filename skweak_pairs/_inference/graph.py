"""Gaussian beliefs about items, given noisy differences between them."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from .._utils import Floats, Positions, pair_keys

_MOST_STEPS = 1000
_N_DRAWS, _FEW_ITEMS = 100, 1000


class Graph:
    """The distinct pairs of items, as edges.

    Answers to one pair share an edge: belief propagation would take them for
    independent paths. Each edge has a precision, of the difference that it measures.
    """

    def __init__(self, index: Positions, n_items: int) -> None:
        self.n_items, self._shape = n_items, (n_items, n_items)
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
        shape, diagonal = self._shape, self._by_item(precisions) + ridge
        lower = (upper := self._upper(precisions)).T
        matrix = LinearOperator(
            shape, lambda x: diagonal * x - upper @ x - lower @ x, dtype=float
        )
        jacobi = LinearOperator(shape, lambda x: x / diagonal, dtype=float)
        return cg(matrix, force, start, rtol=1e-4, maxiter=_MOST_STEPS, M=jacobi)[0]

    def groups(self) -> Positions:
        """Give each item a number, shared by all those that pairs link it to."""
        links = self._upper(np.ones(self.ends.shape[1]))
        return connected_components(links, directed=False)[1]

    def spread(self, precisions: Floats, prior: float) -> tuple[Floats, Any]:
        """Give each item's variance about its group's mean, short cycles included.

        Also gives draws of all the items' errors together, one in each row.
        """
        groups, diagonal = self.groups(), self._by_item(precisions) + 1 / prior
        sizes, rng = np.bincount(groups)[groups], np.random.default_rng(0)
        if self.n_items <= _FEW_ITEMS:
            upper = self._upper(precisions).toarray()
            exact = np.linalg.inv(np.diag(diagonal) - upper - upper.T)
            normals = rng.normal(size=(20 * _N_DRAWS, self.n_items))
            return np.diag(exact) - prior / sizes, normals @ np.linalg.cholesky(exact).T
        # Of the variance, only the part that comes from an item's neighbours is drawn.
        signs = np.array([[-1.0], [1.0]])
        found = (1 - (2 - 1 / prior / diagonal) / sizes) / diagonal
        for draw in (draws := np.empty((_N_DRAWS, self.n_items), np.float32)):
            force = self._by_item(signs * rng.normal(0, np.sqrt(precisions)))
            force += rng.normal(0, prior**-0.5, self.n_items)
            force -= np.bincount(groups, force)[groups] / sizes
            draw[:] = self.solve(precisions, 1 / prior, force)
            found += (draw - force / diagonal) ** 2 / _N_DRAWS
        return found, draws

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

    def _upper(self, values: Floats) -> Any:
        """The edges are sorted, so they are one triangle of a matrix as they stand."""
        return sparse.csr_array((values, self.ends[1], self._starts), self._shape)

    def _by_item(self, values: Floats) -> Floats:
        """Add up a value of each edge, or of each of its two ends."""
        sides = zip(self.ends, np.broadcast_to(values, self.ends.shape), strict=True)
        return np.add(*(np.bincount(end, side, self.n_items) for end, side in sides))
