"""What every classifier does with its backbone, whatever it learns from."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import KW_ONLY
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _saved
from .._inference import Link
from .._inference.findings import check_items
from .._pairs import Rows, holds_pairs
from .._utils import (
    Floats,
    Seed,
    announce,
    as_matrix,
    check_count,
    is_frame,
    make_rng,
    with_parameters,
)
from ..backbones._base import Backbone, Diverged, ExportSpec
from ..backbones._outliers import GapCode, clean, mark_gaps
from ..backbones._problem import Criterion, Problem, Term
from ..backbones._shorthands import SHORTHANDS, make_backbone


@with_parameters
class BackboneClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier whose score is ``scale * backbone's score + offset``.

    `fit` works on a draft, so refused input leaves the estimator as it was. A training
    that is interrupted or diverges leaves it unfitted.

    Parameters
    ----------
    backbone : str or backbone, default="auto"
        The model: "linear", "kernel", "trees", "mlp", "resnet18", "resnet34" or an
        object from :mod:`skweak_pairs.backbones`. "auto" is linear for vectors, the MLP
        for grey images and ResNet-18 for colour images. "best" is the same, but takes
        the kernel if held-out answers favour it, and trees for categories or gaps.
    random_state : int, RandomState or Generator, optional
        Seeds networks and trees. The linear and kernel backbones need no seed.
    verbose : int, default=0
        Show a progress bar while a model is chosen, or a network or trees train.

    Attributes
    ----------
    backbone_ : backbone
        The fitted model, whose type shows what "best" chose.
    classes_ : ndarray of shape (2,)
        ``[0, 1]``.
    n_features_in_ : int
        Number of values in an item.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names, if the items were a DataFrame.
    """

    _: KW_ONLY
    backbone: str | Backbone = "auto"
    random_state: Seed = None
    verbose: int = 0
    _is_multi_class = False

    @abstractmethod
    def _train(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        """Fit in place, which `_fit_a_draft` has a copy do."""

    def _fit_a_draft(self, *data: Any) -> Self:
        draft = copy(self)
        draft._clear_fitted()
        draft._check_params()
        try:
            draft._train(*data)
        except (KeyboardInterrupt, Diverged):
            self._clear_fitted()  # lest an earlier model pass for the new one
            raise
        self._clear_fitted()
        self.__dict__.update(vars(draft))
        return self

    def _check_params(self) -> None:
        if not isinstance(self.verbose, np.bool_):
            check_count(self.verbose, "verbose", 0)

    def _clear_fitted(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._link = Link()
        self._gap_codes: list[GapCode] = []
        # Why the model can rank items but not give them classes, if so.
        self._why_no_classes: str | None = None
        self._seen: dict[str, Any] | None = None

    @property
    def _link(self) -> Link:
        return Link(self._scale, self._offset, self._order)

    @_link.setter
    def _link(self, link: Link) -> None:
        self._scale, self._offset, self._order = link

    def _accept_items(self, items: Any) -> Any:
        """Make the backbone, and check and record the training items. Encode them."""
        self.backbone_ = make_backbone(self.backbone, items)
        encoded = self.backbone_._encode(items, reset=True)
        self._item_shape = encoded.shape[1:]
        self._columns = list(items.columns) if is_frame(items) else []
        validate_data(self, items, skip_check_array=True)
        self.n_features_in_ = prod(self._item_shape)
        self.classes_: NDArray[Any] = np.arange(2)
        return encoded

    def _problem(
        self, items: Any, term: Term, criterion: Criterion, labels: Rows | None = None
    ) -> Problem:
        if self.backbone_._standardises and items.ndim == 2:
            weights = term.item_weights(items.shape[0])
            if labels:
                weights[labels.index] += term.rows.weights.mean()
            flag = self.backbone_._is_built_in
            items, self._gap_codes, wildest = clean(items, weights, flag=flag)
            # A short text has far larger weights than a long one, and rightly.
            wildest = {} if sparse.issparse(items) else wildest
            announce(check_items(self._gap_codes, wildest, self._columns))
        seed = int(make_rng(self.random_state).integers(2**31 - 2))
        return Problem(items, [term], criterion, seed, int(self.verbose))

    def _mark_gaps(self, items: Any) -> Any:
        return mark_gaps(items, self._gap_codes, flag=self.backbone_._is_built_in)

    def _holds_pairs(self, X: Any) -> bool:
        check_is_fitted(self)
        return holds_pairs(X, len(self._item_shape))

    def decision_function(self, X: Any) -> Floats:
        """Give the log-odds that each item is positive.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
            Single items, each like one item of a pair in `fit`.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_classes)
            For more than two classes, their logits in the order of `classes_`.
        """
        if self._holds_pairs(X):
            raise ValueError(
                "Predictions are for single items, but X holds pairs. Pass the items, "
                "such as X[:, 0] or pairs.items. In a search or cross-validation on "
                "pairs, leave scoring unset: the default score needs no labels."
            )
        if is_frame(X) and list(X.columns) != self._columns:
            validate_data(self, X, reset=False, skip_check_array=True)
            # scikit-learn checks only names that are strings.
            if set(X.columns) == set(self._columns):
                raise ValueError(
                    "The columns must be in the same order as they were in fit, which "
                    f"began {self._columns[:5]}."
                )
        items = self.backbone_._encode(X, reset=False)
        if len(self._item_shape) == 1 == items.ndim - 1 and not is_frame(X):
            validate_data(self, items, reset=False, skip_check_array=True)
        if items.shape[1:] != self._item_shape:
            raise ValueError(
                f"X has shape {items.shape}, but the model was fitted on items of "
                f"shape {self._item_shape}. Pass an array of such items, even for one."
            )
        scores = self._link(self.backbone_._scores(self._mark_gaps(items)))
        if np.isnan(scores).any():
            raise ValueError(
                f"The score of item {np.argwhere(np.isnan(scores))[0, 0]} is NaN. "
                "Check that its values are on the scale of the training items."
            )
        return scores

    def _to_probabilities(self, scores: Floats) -> Floats:
        if len(self.classes_) > 2:
            return softmax(scores, axis=-1)
        positive = expit(scores)
        return np.stack([1 - positive, positive], axis=-1)

    def _embedding(self, X: Any) -> Any:
        """Give features of single items in which the score is about linear."""
        items = self.backbone_._encode(X, reset=False)
        return self.backbone_._embedding(self._mark_gaps(items))

    def _quantities(self, X: Any) -> Any:
        """Give single items as a plain linear model would take them."""
        items = self._mark_gaps(self.backbone_._encode(X, reset=False))
        return self.backbone_._as_quantities(as_matrix(items))

    def _standalone(self) -> Any:
        """Give the fitted model as an object of its backbone's library."""
        spec = ExportSpec(self._item_shape, self._columns, *self._link)
        return self.backbone_._standalone(spec)

    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
            Single items.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
        """
        self._check_has_classes()
        return self._to_probabilities(self.decision_function(X))

    def _check_has_classes(self) -> None:
        check_is_fitted(self)
        if self._why_no_classes:
            raise ValueError(self._why_no_classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """Give the likeliest class of single items.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
            Single items.

        Returns
        -------
        ndarray of shape (n_items,)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def coef_(self) -> Floats:
        """Weights of the linear backbone, calibrated, of shape (1, n_features).

        With more than two classes, each has a row. A code for gaps is weighed apart.
        """
        coef = self._from_backbone("coef_")[self._order, : self.n_features_in_]
        return coef * self._scale

    @property
    def intercept_(self) -> Floats:
        """Constant term of the linear backbone, calibrated, for each row of `coef_`."""
        return self._link(self._from_backbone("intercept_"))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the trees' total gain, of shape (n_features,)."""
        return self._from_backbone("feature_importances_")

    @property
    def n_iter_(self) -> int:
        """Iterations, epochs or trees of the backbone."""
        return self._from_backbone("n_iter_")

    @property
    def module_(self) -> Any:
        """A network backbone's torch module, before calibration or naming."""
        return self._from_backbone("module_")

    @property
    def history_(self) -> Any:
        """A network backbone's losses, epoch by epoch."""
        return self._from_backbone("history_")

    def _from_backbone(self, name: str) -> Any:
        check_is_fitted(self)
        if name in ("coef_", "intercept_") and not hasattr(self.backbone_, name):
            raise AttributeError(
                f"{name} needs the linear backbone, and this model's is "
                f'{type(self.backbone_).__name__}. Fit with backbone="linear", or see '
                "which features matter with skweak_pairs.inspection."
            )
        return getattr(self.backbone_, name)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and return the classifier.

        Parameters
        ----------
        **params : dict
            The new values. ``backbone__...`` also works on a backbone given by name.
        """
        backbone = params.get("backbone", self.backbone)
        if isinstance(backbone, str) and any("backbone__" in key for key in params):
            if backbone not in SHORTHANDS:
                raise ValueError(
                    f"backbone={backbone!r} has no parameters to set. Choose one, such "
                    "as backbone='linear' or backbone=MLP()."
                )
            params["backbone"] = SHORTHANDS[backbone]()
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._is_multi_class
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        if isinstance(backbone := self.backbone, str) and backbone in SHORTHANDS:
            backbone = SHORTHANDS[backbone]()
        tags.input_tags.allow_nan = getattr(backbone, "_takes_gaps", backbone == "best")
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": _saved.FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_saved.upgrade(state))


@with_parameters
class BestByDefault(BackboneClassifier):
    """A classifier that no paper ties to a model.

    Parameters
    ----------
    backbone : str or backbone, default="best"
        The model: "linear", "kernel", "trees", "mlp", "resnet18", "resnet34" or an
        object from :mod:`skweak_pairs.backbones`. "best" is linear for numbers, unless
        held-out answers favour the kernel; trees for categories or gaps; the MLP for
        grey images, ResNet-18 for colour ones. "auto" keeps to linear for all vectors.
    """

    _: KW_ONLY
    backbone: str | Backbone = "best"
