"""Reading answers and weights as numbers."""

from contextlib import suppress
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas
from numpy.typing import ArrayLike

from .._utils import Floats

ROUNDING = 1e-6
_MOST_CODES = 3
RECODED = (
    "VotingClassifier and StackingClassifier recode y like this, so fit each model on "
    "its own and average their predict_proba."
)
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
    if n_missing := np.isnan(values).reshape(n_pairs, -1).any(axis=1).sum():
        keep = "~np.isnan(y)" + ".any(axis=1)" * (values.ndim - 1)
        raise ValueError(
            f"{n_missing} of the {n_pairs} confidences are NaN (blank answers). "
            f"Drop those pairs: keep = {keep}; fit(X[keep], y[keep])."
        )
    if np.isinf(values).any():
        raise ValueError("y contains infinity. Drop those pairs, or correct them.")
    for column in values.reshape(n_pairs, -1).T:
        _refuse_codes(column)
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


def _refuse_codes(y: Floats) -> None:
    """Raise if a few values lie far beyond the others, as marks for no answer do."""
    if (size := np.abs(y)).max() < 2:
        return
    # Noise takes a few answers past 1, but not far, and not to whole numbers alone.
    is_whole, is_beyond = y == np.round(y), size > 1 + ROUNDING
    is_code = (size > 10) | (is_whole & (size > 4))
    if is_whole[is_beyond].all() and not is_whole.all():
        is_code = is_beyond
    codes, others = np.unique(y[is_code]), y[~is_code]
    are_answers = len(others) and np.ptp(others) and np.median(np.abs(others)) <= 1
    if are_answers and 0 < len(codes) <= _MOST_CODES:
        raise ValueError(
            f"y holds {', '.join(f'{code:g}' for code in codes)} in {is_code.sum()} of "
            f"{len(y)} pairs, far beyond the other answers, like a code for no answer. "
            f"Drop those pairs: keep = ~np.isin(y, {codes.tolist()}); fit(X[keep], "
            f"y[keep]). If it is a rating, convert them all. {_RESCALE}"
        )


def describe_span(values: Floats, cause: str = "") -> str:
    """Say for a message how far answers run, and by default what they look like."""
    if np.array_equal(np.unique(values), [0, 1, 2]):
        cause = "which looks like codes for first, tie and second. Pass y - 1. "
        cause += RECODED
    if not cause and np.abs(values).max() > 10:
        cause = f"which looks like percentages. Divide by 100. {_RESCALE}"
    cause = cause or f"which looks like ratings, such as 1-5. {_RESCALE}"
    return f"y runs from {values.min():g} to {values.max():g}, {cause}"


def check_row_order(values: Any, name: str, row_labels: Any) -> None:
    """Raise if a pandas column has the comparisons' rows, but in another order."""
    if row_labels is None or not hasattr(values, "iloc"):
        return
    given, asked = values.index, get_pandas().Index(row_labels)
    are_alike = given.dtype == asked.dtype and given.is_unique == asked.is_unique
    if given.equals(asked) or not are_alike:
        return
    # Rows that were only numbered afresh, as after a filter, still sort alike.
    with suppress(TypeError):  # labels of mixed types
        a, b = (np.argsort(i.to_numpy(), kind="stable") for i in (given, asked))
        if given.isin(asked).any() and not np.array_equal(a, b):
            raise ValueError(
                f"{name} is matched to the pairs by position, but its index is in "
                f"another order than that of the comparisons. Pass {name}.loc["
                f"comparisons.index], or {name}.to_numpy() if the positions are right."
            )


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
