"""Checking confidences, labels and weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._utils import Floats

_ROUNDING = 1e-6
_RESCALE = "Convert ratings with skweak_pairs.signals.RatingScaler."


def check_confidences(y: ArrayLike, n_pairs: int, supervision: str) -> Floats:
    """Give `y` as floats of shape (n_pairs,), or (n_pairs, 2) for "both"."""
    if y is None:
        raise ValueError(
            "This classifier requires y to be passed, but the target y is None. Pass "
            "one confidence for each pair."
        )
    values = _as_floats(y, "y", _RESCALE)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape[1:] != ((2,) if supervision == "both" else ()) or not values.ndim:
        wanted = (
            "(n_pairs, 2), with columns (similarity, difference)"
            if supervision == "both"
            else "(n_pairs,), one value for each pair"
        )
        raise ValueError(f"y must have shape {wanted}; got {values.shape}.")
    if len(values) != n_pairs:
        raise ValueError(
            f"X and y differ in length: {n_pairs} pairs and {len(values)} confidences. "
            "Pass one confidence for each pair."
        )
    if not n_pairs:
        raise ValueError("There are no pairs: X and y are empty.")
    _check_complete(values)
    columns = values.T if supervision == "both" else [values]
    if supervision == "both" and values[:, 0].min() < -_ROUNDING <= values[:, 1].min():
        raise ValueError(
            "The columns of y must be (similarity, difference), but the first holds "
            "negative values and the second none. Exchange them: y[:, ::-1]."
        )
    for check, column in zip(_CHECKS[supervision], columns, strict=True):
        check(column)
    return values


def _as_floats(values: Any, name: str, advice: str) -> Floats:
    """Convert to floats, with NaN for every kind of gap."""
    if hasattr(values, "isna") and np.any(values.isna()):
        values = values.astype(object).where(values.notna(), None)
    try:
        array = np.asanyarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"got {array.dtype}")
        return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers ({error}). {advice}") from error


def _check_complete(values: Floats) -> None:
    n_missing = np.count_nonzero(np.isnan(values).reshape(len(values), -1).any(axis=1))
    if n_missing:
        keep = "~np.isnan(y)" + ".any(axis=1)" * (values.ndim - 1)
        raise ValueError(
            f"{n_missing} of the {len(values)} confidences are NaN (blank answers). "
            f"Drop those pairs: keep = {keep}; fit(X[keep], y[keep])."
        )
    if np.isinf(values).any():
        raise ValueError("y contains infinity. Drop those pairs, or correct them.")


def _span(values: Floats) -> str:
    return f"y runs from {values.min():g} to {values.max():g}"


def _off_scale(values: Floats) -> str:
    if np.abs(values).max() > 10:
        return f"which looks like percentages. Divide by 100. {_RESCALE}"
    return f"which looks like ratings, such as 1-5. {_RESCALE}"


def _check_differences(values: Floats) -> None:
    size = np.abs(values)
    if size.max() <= 1 + _ROUNDING:
        return
    # Noise takes some differences past 1, but not most, and not to whole numbers.
    whole = np.all(values == np.round(values))
    if whole or size.min() >= 1 or np.median(size) > 1.5 or size.mean() > 3:
        raise ValueError(
            "Confidence differences p(second) - p(first) lie in [-1, 1], apart from "
            f"noise, but {_span(values)}, {_off_scale(values)}"
        )


def _check_similarities(values: Floats) -> None:
    if values.min() < -_ROUNDING:
        cause = (
            "which looks like differences. Use ConfDiffClassifier, CRCRClassifier or "
            "signal='difference' for those; clip noisy similarities to [0, 1]."
        )
    elif values.max() >= 2:
        cause = _off_scale(values)
    elif values.max() > 1 + _ROUNDING:
        cause = "so clip it: np.clip(y, 0, 1)."
    else:
        return
    raise ValueError(f"Similarities lie in [0, 1], but {_span(values)}, {cause}")


def _check_order(values: Floats) -> None:
    if np.any(np.abs(values) != 1):
        raise ValueError(
            "y must be +1 where the second item is more likely positive and -1 where "
            f"the first is, but it holds {_other(values, [-1, 1]):g}. Recode 0/1 as "
            "2 * y - 1, and drop ties. Graded differences suit "
            "ConfidenceMatchingClassifier."
        )


def _check_same_class(values: Floats) -> None:
    if np.any((values != 0) & (values != 1)):
        raise ValueError(
            "y must be 1 for a pair of the same class and 0 for different classes, but "
            f"it holds {_other(values, [0, 1]):g}. Recode it; graded similarities suit "
            "SconfClassifier."
        )


def _other(values: Floats, allowed: list[int]) -> float:
    return values[~np.isin(values, allowed)][0]


_CHECKS = {
    "difference": [_check_differences],
    "similarity": [_check_similarities],
    "both": [_check_similarities, _check_differences],
    "order": [_check_order],
    "same_class": [_check_same_class],
}


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Give one finite, non-negative weight for each row."""
    given = 1.0 if sample_weight is None else sample_weight
    weights = _as_floats(given, "sample_weight", "Pass one weight for each row of X.")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have shape ({n_rows},), one weight for each row of X; "
            f"got {weights.shape}."
        )
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError("sample_weight must not be negative, NaN or infinite.")
    if not weights.any():
        raise ValueError("sample_weight is all zero. Give some rows a positive weight.")
    return weights


def check_labels(y: ArrayLike) -> NDArray[np.intp]:
    """Give the labels of single items as 0 and 1."""
    labels = np.ravel(y)
    if not any(set(labels.tolist()) <= {negative, 1} for negative in (0, -1)):
        raise ValueError(
            "Labels of single items must be 1 for the positive class and 0 (or -1) for "
            "the other. Compare other labels first, as in y == 'spam'."
        )
    return (labels == 1).astype(np.intp)
