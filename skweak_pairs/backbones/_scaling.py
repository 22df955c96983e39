"""Measuring features, so that no backbone depends on their units."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .._pairs import occupied
from .._utils import Floats, as_matrix, blocks
from ._images import channel_axis

_ENOUGH_ROWS, _ENOUGH_IMAGES = 50_000, 10_000
# Dividing by the deviation alone would blow up a rare word or pixel.
_WIDEST_RANGE = 10


@np.errstate(over="ignore", invalid="ignore")
def measure_columns(matrix: Any, item_weights: Floats) -> tuple[Floats, Floats]:
    """Give each column's mean and the factor that scales it (0 if it is constant).

    Rows count as much as their `item_weights`. The factor is one over the larger of the
    standard deviation and a tenth of the range.
    """
    rows = np.flatnonzero(item_weights)
    if sparse.issparse(matrix):
        columns, used = occupied(matrix, rows)
        mean, variance = mean_variance_axis(used, 0, weights=item_weights[rows])
        low, high = min_max_axis(used, 0)
    else:
        columns, sample = np.arange(matrix.shape[1]), rows
        if len(rows) > _ENOUGH_ROWS:
            rng = np.random.default_rng(0)
            sample = np.sort(rng.choice(rows, _ENOUGH_ROWS, replace=False))
        mean, variance, low, high = _dense_moments(matrix, sample, item_weights)
        if len(sample) < len(rows) and np.any(low == high):  # it may be merely rare
            mean, variance, low, high = _dense_moments(matrix, rows, item_weights)
    _check_measurable(variance, columns)
    spread = np.maximum(np.sqrt(variance), (high - low) / _WIDEST_RANGE)
    varies = high - low > 1e-14 * np.abs(mean)
    means, factors = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1])
    means[columns], factors[columns[varies]] = mean, 1 / spread[varies]
    return means, factors


def standardised(matrix: Any) -> Any:
    """Scale the columns that vary, and drop the others. A sparse matrix stays so."""
    return scale_columns(matrix, *measure_columns(matrix, np.ones(matrix.shape[0])))


def scale_columns(matrix: Any, mean: Floats, factor: Floats) -> Any:
    """Standardise by what was measured, perhaps on other rows."""
    varies = np.flatnonzero(factor)
    if sparse.issparse(matrix):
        return matrix[:, varies] @ sparse.diags_array(factor[varies])
    return ((matrix - mean) * factor).astype(np.float32)[:, varies]


def _check_measurable(variances: Floats, columns: Any) -> None:
    if not np.isfinite(variances).all():
        raise ValueError(
            f"Feature {columns[np.argmin(np.isfinite(variances))]} holds values too "
            "large to scale. If they mark gaps, fill those with Pairwise(SimpleImputer("
            "missing_values=...)); otherwise use smaller units."
        )


def _dense_moments(matrix: Any, rows: Any, item_weights: Floats) -> tuple[Floats, ...]:
    # Measuring from the first row keeps the variance exact under a large offset.
    origin = np.asarray(matrix[rows[0]], dtype=np.float64)
    first, second, low, high = np.zeros((4, len(origin)))
    shares = item_weights[rows] / item_weights[rows].sum()
    for block in blocks(matrix, len(rows)):
        values = matrix[rows[block]] - origin
        np.minimum(low, values.min(axis=0), out=low)
        np.maximum(high, values.max(axis=0), out=high)
        first += shares[block] @ values
        second += shares[block] @ np.square(values, out=values)
    return origin + first, np.maximum(second - first**2, 0), low, high


@np.errstate(over="ignore", invalid="ignore")
def measure_channels(images: Any, item_weights: Floats) -> tuple[Floats, Floats]:
    """Give each channel's mean and one over its deviation, shaped to broadcast."""
    rows = np.flatnonzero(item_weights)
    rows = rows[:: -(-len(rows) // _ENOUGH_IMAGES)]
    means, variances, _, _ = _dense_moments(as_matrix(images), rows, item_weights)
    _check_measurable(variances, range(len(variances)))
    shape = images.shape[1:]
    pixels = tuple(axis for axis in range(len(shape)) if axis != channel_axis(shape))
    means, variances = means.reshape(shape), variances.reshape(shape)
    mean = means.mean(pixels, keepdims=True)
    deviation = np.sqrt((variances + (means - mean) ** 2).mean(pixels, keepdims=True))
    return mean, 1 / np.where(deviation > 0, deviation, np.inf)
