"""Spreading a teacher's near-certain posteriors over [0, 1]."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from .._utils import Floats, check_number

_GRID_POINTS = 4096


class PosteriorSpreader(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Spread posteriors that crowd at 0 and 1, as the CRCR paper does.

    A trained teacher is nearly certain of most items, and people are not. This maps
    each posterior's log doubt, ``log(min(p, 1 - p) + e**-10)``, linearly onto [0, 0.5]
    where p < 0.5 and onto [1, 0.5] elsewhere. None crosses 0.5 or changes order, though
    those beyond the fitted range tie. The results are no longer calibrated.

    It follows the text of Section 4.2 of Dai, Li and Li (ICML 2025). Their Equation 12
    rescales only the outliers, and their Equation 13 is negative.

    Parameters
    ----------
    outlier_fraction : float, default=0.02
        Share of the posteriors, those of lowest Gaussian kernel density, that have
        no say in the range. They are still mapped, and clipped.

    Attributes
    ----------
    log_range_ : tuple of (float, float)
        The log doubts that map to certainty and to 0.5. If they are equal there is
        nothing to spread, and posteriors pass unchanged.

    Examples
    --------
    >>> posteriors = [0.0001, 0.001, 0.01, 0.5, 0.99, 0.9999]
    >>> PosteriorSpreader(outlier_fraction=0).fit_transform(posteriors).round(2)
    array([0.  , 0.12, 0.26, 0.5 , 0.74, 1.  ])
    """

    def __init__(self, outlier_fraction: float = 0.02) -> None:
        self.outlier_fraction = outlier_fraction

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Find the range of the posteriors that are not outliers.

        Parameters
        ----------
        X : array-like of shape (n,)
            Probabilities of the positive class.
        y : None
            Ignored.
        """
        fraction = check_number(self.outlier_fraction, "outlier_fraction", 0, 1)
        posteriors = _check_posteriors(X)
        density = _relative_density(posteriors)
        doubt = _log_doubt(posteriors[density >= np.quantile(density, fraction)])
        self.log_range_ = (float(doubt.min()), float(doubt.max()))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Rescale posteriors, within [0, 1].

        Parameters
        ----------
        X : array-like of shape (n,)
            Probabilities of the positive class.

        Returns
        -------
        ndarray of shape (n,)
        """
        check_is_fitted(self, "log_range_")
        posteriors = _check_posteriors(X)
        low, high = self.log_range_
        # p and 1 - p have the same doubt, but only up to rounding.
        if high - low < 1e-9:
            return posteriors.copy()
        doubt = ((_log_doubt(posteriors) - low) / (high - low)).clip(0, 1) / 2
        return np.where(posteriors <= 0.5, doubt, 1 - doubt)


def _check_posteriors(X: ArrayLike) -> Floats:
    posteriors = check_array(X, ensure_2d=False, dtype=np.float64, input_name="X")
    if posteriors.ndim != 1:
        raise ValueError(
            f"Expected posteriors of shape (n,), got {posteriors.shape}. Pass the "
            "positive class's column, predict_proba(X)[:, 1]."
        )
    if posteriors.min() < 0 or posteriors.max() > 1:
        raise ValueError(
            f"Posteriors must lie in [0, 1]; these run from {posteriors.min():g} to "
            f"{posteriors.max():g}."
        )
    return posteriors


def _log_doubt(posteriors: Floats) -> Floats:
    return np.log(np.minimum(posteriors, 1 - posteriors) + np.exp(-10))


def _relative_density(values: Floats) -> Floats:
    """Estimate each value's kernel density, up to a factor, by Scott's bandwidth."""
    span = np.ptp(values)
    if span == 0:
        return np.ones_like(values)
    # Smoothing a histogram takes linear time, where the exact sum is quadratic.
    position = (values - values.min()) / span * (_GRID_POINTS - 1)
    counts = np.bincount(position.round().astype(np.intp)).astype(np.float64)
    bandwidth = position.std(ddof=1) * len(values) ** -0.2
    smooth = gaussian_filter1d(counts, bandwidth, mode="constant")
    return np.interp(position, np.arange(_GRID_POINTS), smooth)
