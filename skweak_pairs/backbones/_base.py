"""The interface between backbones and classifiers."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_array

from .._pairs import name_columns
from .._tables.frames import numeric_frame
from .._utils import (
    Floats,
    Positions,
    as_array,
    as_matrix,
    is_frame,
    item_rank,
    looks_like_image,
    slices,
)
from ._problem import Problem
from ._scaling import standardised

_SCORED_AT_ONCE = 2048


class Diverged(ValueError):
    """Training ran, and gave scores or losses that are not finite."""


class ExportSpec(NamedTuple):
    """What a classifier knows of the items, and what it does to a backbone's scores."""

    item_shape: tuple[int, ...]
    columns: list[Any]
    scale: float
    offset: float
    order: Positions | slice


class Backbone(BaseEstimator, ABC):
    """A model of each item's scores, and the way to minimise an objective on them.

    Classifiers call these methods on a copy: `_encode` with ``reset=True``, then
    `_fit`, and from then on `_encode` and `_scores`.
    """

    # The problem's criterion on held-out rows, if the fit held any out.
    validation_loss_: float | None
    # The function of `skweak_pairs.export` that takes this backbone.
    _exporter = "joblib.dump"
    # Whether the model is this package's, and so takes items of any layout and width.
    _is_built_in = True
    # Whether it can bend, and so learn its training answers by heart.
    _is_flexible = True
    # Whether the linear solver fits it, which is quick, and shrinks the scores.
    _is_penalised = False
    # Whether the fit scales each feature by its spread, which wild values set.
    _standardises: Any = False
    _takes_gaps = _trains_in_batches = False

    @property
    def _chosen_l2(self) -> float | None:
        """The penalty, if the fit chose one, which `Problem.tuning` can pass on."""
        return self._capacity if getattr(self, "l2", None) == "auto" else None

    @property
    def _capacity(self) -> float | None:
        """The fit's penalty, trees or epochs, if a trial can repeat it by those."""
        return getattr(self, "l2_", None)

    def _chosen(self, problem: Problem) -> "Backbone":
        """Settle which features to use, so that fits to other problems keep them."""
        return self

    def _encode(self, items: Any, *, reset: bool) -> Any:
        """Check items, and give them as a numeric array or a CSR matrix."""
        return numeric_items(items, allow_nan=False)

    def _as_quantities(self, matrix: Any) -> Any:
        """Give encoded items as a linear model could take them."""
        return matrix

    def _embedding(self, items: Any) -> Any:
        """Give a matrix of features of encoded items, for a linear model like this."""
        return standardised(self._as_quantities(as_matrix(items)))

    def _standalone(self, spec: ExportSpec) -> Any:
        """Give the whole classifier as an object of the library that trained it."""
        raise NotImplementedError

    @abstractmethod
    def _check_params(self) -> None:
        """Raise if a parameter is invalid, or an extra is missing."""

    @abstractmethod
    def _fit(self, problem: Problem) -> Self:
        """Minimise the problem, and return this backbone, fitted."""

    @abstractmethod
    def _scores(self, items: Any) -> Floats:
        """Score encoded items, giving shape (n_items, *outputs)."""

    def _scores_at(self, items: Any, index: Positions) -> Floats:
        """Score each item in `index` once, a few at a time, laid out as the index."""
        # Counting is several times as fast as sorting.
        is_used = np.bincount(index.ravel()) > 0
        positions = np.flatnonzero(is_used)
        pieces = slices(len(positions), _SCORED_AT_ONCE)
        scores = np.concatenate([self._scores(items[positions[p]]) for p in pieces])
        return scores[np.cumsum(is_used)[index] - 1]


def numeric_items(items: Any, *, allow_nan: bool) -> Any:
    """Check that items are numbers, keeping their precision and avoiding a copy."""
    if hasattr(items, "to_numpy") and item_rank(items) == 0:
        items = items.to_list()  # a Series may hold a whole array in each entry
    names = []
    if is_frame(items):
        items, names = numeric_frame(items, _advice), list(items.columns)
    elif not sparse.issparse(items):
        if np.ma.is_masked(items):
            items = items.astype(np.float64).filled(np.nan)
        items = np.asarray(as_array(items))
        if items.dtype.kind in "SUT":
            raise ValueError(f"The items are texts or hold text. {_advice(items)}")
    array = _as_numbers(items)
    try:
        if not allow_nan:
            assert_all_finite(array)
    except ValueError:
        raise ValueError(
            f"The items contain NaN or infinity, in {_locate_gaps(array, names)}. Fill "
            "the gaps with Pairwise(SimpleImputer()) in a Pipeline, or use "
            "backbone='trees', which takes NaN."
        ) from None
    return array


def _advice(items: Any) -> str:
    """Say how to turn these items into numbers."""
    first: Any = [] if sparse.issparse(items) else np.asarray(items[:1], object).flat
    if any(map(looks_like_image, first)):
        return (
            "They look like paths of images, so put Pairwise(ImageEncoder()), from "
            "skweak_pairs.encoders, before the classifier in a Pipeline."
        )
    return (
        "Turn them into numbers first: put Pairwise(TextEncoder()) from skweak_pairs."
        "encoders, Pairwise(TfidfVectorizer()) or Pairwise(ColumnTransformer(...)) "
        "before the classifier in a Pipeline."
    )


def _as_numbers(items: Any) -> Any:
    # For one item, `check_array` would take longer than a network does.
    is_plain = type(items) is np.ndarray and items.dtype.kind in "fiu"
    if is_plain and items.ndim > 1 and items.size:
        return items
    try:
        array = check_array(
            items, accept_sparse="csr", allow_nd=True, ensure_all_finite=False
        )
        array = array.astype(np.float64) if array.dtype.kind == "O" else array
    except TypeError as error:
        advice = _advice(items)
        raise TypeError(f"The items are not numbers ({error}). {advice}") from error
    except ValueError as error:
        if "could not convert" not in str(error):
            raise
        raise ValueError(f"The items hold text ({error}). {_advice(items)}") from error
    if array.dtype.kind in "mM":
        raise ValueError(f"The items hold dates or durations. {_advice(items)}")
    return array


def _locate_gaps(array: Any, names: list[Any]) -> str:
    if sparse.issparse(array):
        return name_columns(np.unique(array.indices[~np.isfinite(array.data)]), names)
    is_gap = ~np.isfinite(array)
    if array.ndim > 2:
        return f"item {np.argmax(as_matrix(is_gap).any(axis=1))}"
    return name_columns(np.flatnonzero(is_gap.any(axis=0)), names)
