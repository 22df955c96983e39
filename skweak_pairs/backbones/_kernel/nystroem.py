"""A Gaussian kernel's Nystroem features, and the search for its metric and width."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.extmath import safe_sparse_dot
from tqdm.auto import tqdm

from ..._utils import Floats, Positions, blocks, slices
from .._linear.evidence import WIDE, Evidence, principal_axes, stretched
from .._scaling import measure_columns

MOST_COLUMNS = 4096
# A landmark of which the others leave less than this unexplained adds only rounding.
_REDUNDANT = 1e-4
# More features come from more columns, and are hardly correlated.
_MOST_TURNED = 600
_SCORED_AT_ONCE, _SEARCH_LANDMARKS = 1024, 256
STEP, _WIDEST, _MOST_MOVES = 3, 0.3, 4
# The log-evidence that each column's own weight must earn, as it was fitted too.
_PER_WEIGHT = 0.25
# Axes are stretched by this power of their deviation. From 0.5 to 1 did as well.
_POWER = 0.75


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
        values = _dense_columns(matrix, self.columns)
        points = np.arcsinh((values - self.centre) / self.spread) * self.scale
        return stretched(points, self.axes, self.boost)

    def at_width(self, gamma: float, matrix: Any) -> "Metric":
        """Rescale so that the mean squared distance between these rows is `gamma`."""
        mean_square = 2 * self.points(matrix).var(axis=0).sum()
        return self._replace(scale=self.scale * np.sqrt(gamma / (mean_square or 1)))

    def scores(self, matrix: Any, landmarks: Floats, dual_coef: Floats) -> Floats:
        """Multiply the rows' kernel with the landmarks by each row of `dual_coef`."""
        scores = np.empty((matrix.shape[0], len(dual_coef)))
        for rows in slices(len(scores), _SCORED_AT_ONCE):
            scores[rows] = _kernel(self.points(matrix[rows]), landmarks) @ dual_coef.T
        return scores

    def steps(self, n_columns: int, landmarks: Floats) -> list[tuple[str, Any]]:
        """Give scikit-learn's steps from items to their kernel with the landmarks."""
        near = {"Y": landmarks.copy(), "gamma": 1.0}
        centre, scale = StandardScaler(), sparse.diags_array(self.scale).tocsr()
        centre.mean_, centre.scale_ = self.centre.copy(), self.spread.copy()
        return [
            ("select", _times(sparse.eye(n_columns).tocsr()[:, self.columns])),
            ("centre", centre),
            ("warp", FunctionTransformer(np.arcsinh)),
            ("scale", _times(stretched(scale, self.axes, self.boost))),
            ("kernel", FunctionTransformer(rbf_kernel, kw_args=near)),
        ]


def _times(matrix: Any) -> FunctionTransformer:
    """Give a step that multiplies dense or sparse items by a sparse matrix."""
    arguments = {"b": matrix, "dense_output": True}
    return FunctionTransformer(
        safe_sparse_dot, validate=True, accept_sparse=True, kw_args=arguments
    )


def _dense_columns(matrix: Any, columns: Positions) -> Floats:
    """Write out some columns of a dense or sparse matrix."""
    values = matrix[:, columns]
    return (values.toarray() if sparse.issparse(values) else values).astype(np.float64)


def _kernel(points: Floats, landmarks: Floats) -> Floats:
    """Give ``exp(-squared distance)`` in the precision of the points."""
    values = points @ (2 * landmarks.T).astype(points.dtype)
    values -= np.einsum("ij,ij->i", points, points)[:, None]
    values -= np.einsum("ij,ij->i", landmarks, landmarks).astype(points.dtype)
    # The floor keeps products from turning denormal, which is slow.
    return np.exp(values.clip(-40, 0, out=values), out=values)


class Nystroem:
    """Features whose products approximate the kernel (Williams and Seeger, 2001)."""

    def __init__(self, candidates: Floats) -> None:
        gram = _kernel(candidates, candidates)
        factor, order, rank, _ = lapack.dpstrf(gram, tol=_REDUNDANT, lower=True)
        self.landmarks = candidates[order[:rank] - 1]
        inverse = lapack.dtrtri(factor[:rank, :rank], lower=True)[0]
        self.whitening = np.tril(inverse).T.astype(np.float32)

    def features(self, points: Floats) -> Floats:
        """Give shape (n_points, n_landmarks), in single precision."""
        return _kernel(points.astype(np.float32), self.landmarks) @ self.whitening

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


def warped(matrix: Any) -> Metric:
    """Give the metric in which every column that varies spreads alike."""
    ones = np.ones(matrix.shape[0])
    varies = measure_columns(matrix, ones)[1] > 0
    filled = np.asarray((matrix != 0).sum(axis=0)).ravel() * varies
    most = np.clip(np.count_nonzero(filled), 1, MOST_COLUMNS)
    columns = np.sort(np.argsort(-filled, kind="stable")[:most])
    values = _dense_columns(matrix, columns)
    centre = np.median(values, axis=0)
    spread = np.abs(values - centre).mean(axis=0)
    metric = Metric(columns, centre, spread + (spread == 0), np.ones(most))
    scale = measure_columns(metric.points(matrix), ones)[1]
    return metric._replace(scale=scale).at_width(1, matrix)


class _Candidate:
    """A metric at the width `gamma`, and the likeliest fit on its features."""

    def __init__(self, evidence: Evidence, matrix: Any, metric: Metric, gamma: float):
        self.metric, self.gamma = metric.at_width(gamma, matrix), gamma
        points = self.metric.points(matrix)
        nystroem = Nystroem(points[:_SEARCH_LANDMARKS])
        self.log_evidence, coef, _ = evidence(nystroem.features(points))
        self._duals = (nystroem.whitening @ coef).T
        self._points, self._landmarks = points[:500].copy(), nystroem.landmarks

    def reweighted(self) -> Metric:
        """Move the weights halfway to the fit's slopes (Radhakrishnan et al., 2022)."""
        near = _kernel(self._points, self._landmarks)
        slopes = (
            (near * dual) @ self._landmarks - (near @ dual)[:, None] * self._points
            for dual in self._duals
        )
        squares = np.mean(sum(slope**2 for slope in slopes), axis=0)
        return self.metric._replace(scale=self.metric.scale * squares**0.25)


def search(
    evidence: Evidence, matrix: Any, metric: Metric, gamma: Any, verbose: int
) -> tuple[Metric, float, int]:
    """Try widths, and weights for the columns, on the items that `evidence` knows.

    Gives the best metric, its `gamma`, and how many weights were fitted to the answers.
    """

    def climb(best: _Candidate, move: Callable, least: float = 0.0) -> _Candidate:
        for _ in range(_MOST_MOVES):
            if (place := move(best))[1] < _WIDEST and gamma == "auto":
                break
            other = _Candidate(evidence, matrix, *place)
            bar.update()
            if other.log_evidence <= best.log_evidence + least:
                break
            best = other
        return best

    def resized(start: _Candidate) -> _Candidate:
        if gamma != "auto":
            return start
        best = climb(start, lambda c: (c.metric, c.gamma * STEP))
        # So few landmarks make a wider kernel of an encoder look better than it is.
        if best is start and start.metric.axes is None:
            return climb(start, lambda c: (c.metric, c.gamma / STEP))
        return best

    metrics, first = [metric], 1.0 if gamma == "auto" else gamma
    if (n_columns := len(metric.columns)) >= WIDE:
        # An encoder's features share a unit. So wide a warp leaves them as given.
        spread = np.full(n_columns, 100 * metric.spread.max())
        metrics.append(own := metric._replace(spread=spread, scale=np.ones(n_columns)))
        if not sparse.issparse(matrix):
            points = own.points(matrix).astype(np.float32)
            axes, sizes = principal_axes(points - points.mean(axis=0))
            metrics.append(own._replace(axes=axes, boost=sizes**_POWER - 1))
    with tqdm(desc="Choosing the kernel", unit=" kernels", disable=not verbose) as bar:
        tried = (_Candidate(evidence, matrix, metric, first) for metric in metrics)
        best = even = resized(max(tried, key=lambda c: c.log_evidence))
        if even.metric.axes is None:
            least = _PER_WEIGHT * n_columns
            best = climb(even, lambda c: (c.reweighted(), c.gamma), least)
        best, n_weights = (even, 0) if best is even else (resized(best), n_columns)
    return best.metric, best.gamma, n_weights
