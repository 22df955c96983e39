"""Choosing the kernel's metric and width by the evidence."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from ..._utils import Floats
from .._linear.evidence import Evidence
from .._linear.spectrum import WIDE, principal_axes
from .._scaling import measure_columns
from .nystroem import Metric, Nystroem, dense_columns, kernel

MOST_COLUMNS = 4096
_LANDMARKS = 256
STEP, _WIDEST, _MOST_MOVES = 3, 0.3, 4
# The log-evidence that each column's own weight must earn, as it was fitted too.
_PER_WEIGHT = 0.25
# Axes are stretched by this power of their deviation. From 0.5 to 1 did as well.
_POWER = 0.75


class Candidate(NamedTuple):
    """A metric, of this `gamma` over the mean squared distance, and its evidence."""

    log_evidence: float
    metric: Metric
    gamma: float
    # How steeply the fitted function changes along each axis of the metric.
    slopes: Callable[[], Floats]
    # How many of the metric's numbers were fitted to the answers.
    n_weights: int = 0


def warped(matrix: Any) -> Metric:
    """Give the metric in which every column that varies spreads alike."""
    factor = measure_columns(matrix, np.ones(matrix.shape[0]))[1]
    filled = np.asarray((matrix != 0).sum(axis=0)).ravel() * (factor > 0)
    most = np.clip(np.count_nonzero(filled), 1, MOST_COLUMNS)
    columns = np.sort(np.argsort(-filled, kind="stable")[:most])
    values = dense_columns(matrix, columns)
    centre = np.median(values, axis=0)
    spread = np.abs(values - centre).mean(axis=0)
    metric = Metric(columns, centre, spread + (spread == 0), np.ones(most))
    scale = measure_columns(metric.points(matrix), np.ones(len(values)))[1]
    return _at_width(metric._replace(scale=scale), matrix, 1)


def search(
    evidence: Evidence, matrix: Any, metric: Metric, gamma: Any, verbose: int
) -> Candidate:
    """Try widths, and weights for the columns, on the items that `evidence` knows."""

    def climb(best: Candidate, move: Callable, least: float = 0.0) -> Candidate:
        for _ in range(_MOST_MOVES):
            if (place := move(best))[1] < _WIDEST and gamma == "auto":
                break
            other = _attempt(evidence, matrix, *place)
            bar.update()
            if other.log_evidence <= best.log_evidence + least:
                break
            best = other
        return best

    def resized(start: Candidate) -> Candidate:
        if gamma != "auto":
            return start
        best = climb(start, lambda c: (c.metric, c.gamma * STEP))
        # So few landmarks make a wider kernel of an encoder look better than it is.
        if best is start and start.metric.axes is None:
            return climb(start, lambda c: (c.metric, c.gamma / STEP))
        return best

    metrics = [metric]
    if (n_columns := len(metric.columns)) >= WIDE:
        # An encoder's features share a unit. So wide a warp leaves them as given.
        spread = np.full(n_columns, 100 * metric.spread.max())
        metrics.append(own := metric._replace(spread=spread, scale=np.ones(n_columns)))
        if not sparse.issparse(matrix):
            points = own.points(matrix).astype(np.float32)
            axes, sizes = principal_axes(points - points.mean(axis=0))
            metrics.append(own._replace(axes=axes, boost=sizes**_POWER - 1))
    with tqdm(desc="Choosing the kernel", unit=" kernels", disable=not verbose) as bar:
        start = 1.0 if gamma == "auto" else gamma
        tried = (_attempt(evidence, matrix, metric, start) for metric in metrics)
        even = resized(max(tried, key=lambda c: c.log_evidence))
        if even.metric.axes is not None:
            return even
        best = climb(even, _reweighted, _PER_WEIGHT * n_columns)
        return even if best is even else resized(best)._replace(n_weights=n_columns)


def _reweighted(last: Candidate) -> tuple[Metric, float]:
    """Move the weights halfway to the fit's slopes (Radhakrishnan et al., 2022)."""
    scale = last.metric.scale * np.sqrt(last.slopes())
    return last.metric._replace(scale=scale), last.gamma


def _attempt(
    evidence: Evidence, matrix: Any, metric: Metric, gamma: float
) -> Candidate:
    metric = _at_width(metric, matrix, gamma)
    points = metric.points(matrix)
    nystroem = Nystroem(points[:_LANDMARKS])
    ridge = evidence(nystroem.features(points))

    def slopes() -> Floats:
        some, marks = points[:500], nystroem.landmarks
        near = kernel(some, marks)
        squares: Any = sum(
            ((near * dual) @ marks - (near @ dual)[:, None] * some) ** 2
            for dual in (nystroem.whitening @ ridge.coef).T
        )
        return np.sqrt(squares.mean(axis=0))

    return Candidate(ridge.log_evidence, metric, gamma, slopes)


def _at_width(metric: Metric, matrix: Any, gamma: float) -> Metric:
    mean_square = 2 * metric.points(matrix).var(axis=0).sum()
    return metric._replace(scale=metric.scale * np.sqrt(gamma / (mean_square or 1)))
