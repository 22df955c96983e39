"""Reading answers and weights as numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._utils import Floats

_RESCALE = "Convert ratings with skweak_pairs.signals.RatingScaler."
_ENCODE = "For a column that names the winner, use encode_winners from there."


def read_answers(y: ArrayLike, n_pairs: int, columns: tuple[str, ...]) -> Floats:
    """Give `y` as floats: one for each pair, or one for each of the named `columns`."""
    if y is None:
        raise ValueError(
            "This classifier requires y to be passed, but the target y is None. Pass "
            "one confidence for each pair."
        )
    values = _as_floats(y, "y", f"{_RESCALE} {_ENCODE}")
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape[1:] != ((len(columns),) if columns else ()) or not values.ndim:
        wanted = "(n_pairs,), one value for each pair"
        if columns:
            wanted = f"(n_pairs, {len(columns)}), with columns ({', '.join(columns)})"
        raise ValueError(f"y must have shape {wanted}; got {values.shape}.")
    if len(values) != n_pairs:
        raise ValueError(
            f"X and y differ in length: {n_pairs} pairs and {len(values)} confidences. "
            "Pass one confidence for each pair."
        )
    if not n_pairs:
        raise ValueError("There are no pairs: X and y are empty.")
    _check_complete(values)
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


def describe_span(values: Floats, cause: str = "") -> str:
    """Say for a message how far answers run, and by default what they look like."""
    if not cause and np.abs(values).max() > 10:
        cause = f"which looks like percentages. Divide by 100. {_RESCALE}"
    cause = cause or f"which looks like ratings, such as 1-5. {_RESCALE}"
    return f"y runs from {values.min():g} to {values.max():g}, {cause}"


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
