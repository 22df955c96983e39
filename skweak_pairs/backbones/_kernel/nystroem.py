"""A Gaussian kernel on warped features, and its Nystroem approximation."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.extmath import safe_sparse_dot

from ..._utils import Floats, Positions, blocks
from .._linear.spectrum import Spectrum

# A landmark of which the others leave less than this unexplained adds only rounding.
_REDUNDANT = 1e-4
# More features come from more columns, and are hardly correlated.
_MOST_TURNED = 600


class Metric(NamedTuple):
    """Puts items at ``scale * arcsinh((x - centre) / spread)``, with shorter tails.

    Any `axes` are then stretched by one plus their `boost`.
    """

    columns: Positions
    centre: Floats
    spread: Floats
    scale: Floats
    axes: Any = None
    boost: Any = None

    def points(self, matrix: Any) -> Floats:
        """Place some rows, so that the kernel is ``exp(-squared distance)``."""
        values = dense_columns(matrix, self.columns)
        points = np.arcsinh((values - self.centre) / self.spread) * self.scale
        return self._stretched(points)

    def _stretched(self, points: Any) -> Any:
        if self.axes is None:
            return points
        return Spectrum(self.scale, self.axes, self.boost).stretched(points)

    def steps(self, n_columns: int, landmarks: Floats) -> list[tuple[str, Any]]:
        """Give scikit-learn's steps from items to their kernel with the landmarks."""
        near = {"Y": landmarks.copy(), "gamma": 1.0}
        centre = StandardScaler()
        centre.mean_, centre.scale_ = self.centre.copy(), self.spread.copy()
        return [
            ("select", _times(sparse.eye(n_columns).tocsr()[:, self.columns])),
            ("centre", centre),
            ("warp", FunctionTransformer(np.arcsinh)),
            ("scale", _times(self._stretched(sparse.diags_array(self.scale).tocsr()))),
            ("kernel", FunctionTransformer(rbf_kernel, kw_args=near)),
        ]


def _times(matrix: Any) -> FunctionTransformer:
    """Give a step that multiplies dense or sparse items by a sparse matrix."""
    arguments = {"b": matrix, "dense_output": True}
    return FunctionTransformer(
        safe_sparse_dot, validate=True, accept_sparse=True, kw_args=arguments
    )


def dense_columns(matrix: Any, columns: Positions) -> Floats:
    """Write out some columns of a dense or sparse matrix."""
    values = matrix[:, columns]
    return (values.toarray() if sparse.issparse(values) else values).astype(np.float64)


def kernel(points: Floats, landmarks: Floats) -> Floats:
    """Give ``exp(-squared distance)`` in the precision of the points."""
    values = points @ (2 * landmarks.T).astype(points.dtype)
    values -= np.einsum("ij,ij->i", points, points)[:, None]
    values -= np.einsum("ij,ij->i", landmarks, landmarks).astype(points.dtype)
    # The floor keeps products from turning denormal, which is slow.
    return np.exp(values.clip(-40, 0, out=values), out=values)


class Nystroem:
    """Features whose products approximate the kernel (Williams and Seeger, 2001)."""

    def __init__(self, candidates: Floats) -> None:
        gram = kernel(candidates, candidates)
        factor, order, rank, _ = lapack.dpstrf(gram, tol=_REDUNDANT, lower=True)
        self.landmarks = candidates[order[:rank] - 1]
        inverse = lapack.dtrtri(factor[:rank, :rank], lower=True)[0]
        self.whitening = np.tril(inverse).T.astype(np.float32)

    def features(self, points: Floats) -> Floats:
        """Give shape (n_points, n_landmarks), in single precision."""
        return kernel(points.astype(np.float32), self.landmarks) @ self.whitening

    def decorrelate(self, points: Floats) -> tuple[Floats, float]:
        """Turn to the principal axes, and give the mean and the total variance.

        That changes no model, and lets the solver get by with a diagonal curvature.
        """
        some = self.features(points)
        some -= (mean := some.mean(axis=0))
        if len(mean) <= _MOST_TURNED:
            axes = np.linalg.eigh(some.T @ some)[1]
            self.whitening, mean = self.whitening @ axes, mean @ axes
        return mean.astype(np.float64), float(np.vdot(some, some)) / len(some)

    def features_of(self, matrix: Any, metric: Metric) -> Floats:
        """Give the features of any number of items, with no other large array."""
        found = np.empty((matrix.shape[0], len(self.landmarks)), np.float32)
        for rows in blocks(max(found, matrix, key=lambda wide: wide.shape[1])):
            found[rows] = self.features(metric.points(matrix[rows]))
        return found
