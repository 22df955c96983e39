"""Running ordinary transformers on pairs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin, clone
from sklearn.feature_extraction import text
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags, metadata_routing
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted

from ._pairs import (
    Pairs,
    as_pairs,
    for_taught_items,
    holds_pairs,
    is_taught,
    item_codes,
    needed_items,
    originals_of,
    text_pairs_advice,
    with_items,
)
from ._utils import count_items, is_frame, item_rank, kept_items

__all__ = ["Pairwise"]

# These read a frame's column names as its documents. A subclass may know better.
_VECTORIZERS = (text.CountVectorizer, text.HashingVectorizer, text.TfidfVectorizer)
_ONE_COLUMN = "A text vectorizer takes one column: pass frame['text'] as the items."


class Pairwise(  # type: ignore[call-arg]
    MetaEstimatorMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):
    """Apply a transformer to each item once, given pairs or single items.

    The transformer is fitted on the items that are in a pair or have a label, and on
    no others, so held-out items do not leak into it. It sees no answer or label. Other
    items are dropped, except for a sample that gives the prior if pairs were suggested.

    With scikit-learn's metadata routing, the transformer gets the metadata that it
    requests for `fit`. An item's `sample_weight` is then the mean over its pairs. Other
    metadata, such as `groups`, must be the same in all of an item's pairs.

    A DataFrame is always single items, one in each row. If its two columns hold the
    texts of each pair, pass ``frame.to_numpy()``.

    Parameters
    ----------
    transformer : transformer
        Any scikit-learn transformer, or a Pipeline of them. It is cloned.

    Attributes
    ----------
    transformer_ : transformer
        The fitted clone.
    n_features_in_ : int
        Number of features of an item, if the transformer records it.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if the transformer records them.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from skweak_pairs import Pairs, Pairwise
    >>> pairs = Pairs(["good film", "bad film", "unused text"], [[0, 1]])
    >>> step = Pairwise(TfidfVectorizer())
    >>> step.fit_transform(pairs).shape, step.transform(["good"]).shape
    ((1, 2, 3), (1, 3))
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: Any, y: ArrayLike | None = None, **params: Any) -> Self:
        """Fit the transformer on the items.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs or single items.
        y : array-like, optional
            Ignored.
        **params : dict
            For the transformer's `fit`, such as `sample_weight`. With pairs, each array
            has one entry for each pair.
        """
        items, pairs = X, None
        if holds_pairs(X):
            pairs = as_pairs(X)
            items, _ = kept_items(pairs.items, is_taught(pairs))
        params = self._for_items(pairs, params)
        with _explaining_frames(self.transformer, X, items):
            self.transformer_ = clone(self.transformer).fit(items, None, **params)
        self._item_rank = item_rank(items)
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None, **params: Any) -> Any:
        """Fit, then give what :meth:`transform` would, in one pass over the items.

        Parameters
        ----------
        X, y, **params
            As for :meth:`fit`.
        """
        items, pairs = _unpack(X, None)
        one_pass = hasattr(self.transformer, "fit_transform")
        if not one_pass or (pairs is not None and _needs_two_passes(X, pairs)):
            return self.fit(X, **params).transform(X)
        transformer, params = clone(self.transformer), self._for_items(pairs, params)
        with _explaining_frames(transformer, X, items):
            transformed = transformer.fit_transform(items, None, **params)
        self.transformer_, self._item_rank = transformer, item_rank(items)
        return _repack(X, items, transformed, pairs)

    def _for_items(self, pairs: Pairs | None, params: dict[str, Any]) -> dict[str, Any]:
        if params and get_config()["enable_metadata_routing"]:
            routed = metadata_routing.process_routing(self, "fit", **params)
            params = routed["transformer"]["fit"]
        if pairs is None:
            return params
        return {name: for_taught_items(pairs, name, params[name]) for name in params}

    def get_metadata_routing(self) -> MetadataRouter:
        """Say which metadata the transformer has requested for its `fit`."""
        router = MetadataRouter(owner=type(self).__name__)
        # A transformer that says nothing need not decline the classifier's weights.
        if _requests_any(metadata_routing.get_routing_for_object(self.transformer)):
            mapping = MethodMapping().add(caller="fit", callee="fit")
            mapping.add(caller="fit_transform", callee="fit")
            router.add(transformer=self.transformer, method_mapping=mapping)
        return router

    def transform(self, X: Any) -> Any:
        """Transform each item.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs or single items.

        Returns
        -------
        Pairs, ndarray of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            The form of `X`, except that an array of pairs becomes `Pairs` when it
            holds texts or the transformer gives a frame or a sparse matrix.
        """
        check_is_fitted(self, "transformer_")
        items, pairs = _unpack(X, self._item_rank)
        with _explaining_frames(self.transformer_, X, items):
            transformed = self.transformer_.transform(items)
        return _repack(X, items, transformed, pairs)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of the transformed items.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            Passed to the transformer.
        """
        if transform is not None:
            self.transformer.set_output(transform=transform)
            if hasattr(self, "transformer_"):
                self.transformer_.set_output(transform=transform)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Name the features of a transformed item.

        Parameters
        ----------
        input_features : array-like of str of shape (n_features_in_,), optional
            Passed to the transformer.

        Returns
        -------
        ndarray of shape (n_features_out,)
        """
        check_is_fitted(self, "transformer_")
        return self.transformer_.get_feature_names_out(input_features)

    @property
    def n_features_in_(self) -> int:
        return self.transformer_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.transformer_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.transformer).input_tags
        return tags


def _needs_two_passes(X: Any, pairs: Pairs) -> bool:
    # In an array only its values show a recurring item, so they must be repeatable.
    if isinstance(X, np.ndarray) and len(pairs) and item_rank(pairs.items):
        return len(np.unique(item_codes(pairs.items))) < len(pairs.items)
    return not is_taught(pairs).all()


def _requests_any(routing: Any) -> bool:
    if isinstance(routing, MetadataRouter):
        return any(_requests_any(route.router) for _, route in routing)
    return any(routing.fit.requests.values())


def _unpack(X: Any, rank: int | None) -> tuple[Any, Pairs | None]:
    if not holds_pairs(X, rank):
        return X, None
    pairs = needed_items(as_pairs(X))
    return pairs.items, pairs


@contextmanager
def _explaining_frames(transformer: Any, X: Any, items: Any) -> Iterator[None]:
    """Say what to do with a frame that was given in place of texts."""
    while isinstance(transformer, Pipeline) and transformer.steps:
        transformer = transformer.steps[0][1]
    if type(transformer) in _VECTORIZERS and _is_table(transformer, items):
        raise ValueError(
            f"{type(transformer).__name__} was given a whole table. {_ONE_COLUMN}"
            + text_pairs_advice(X)
        )
    try:
        yield
    except (AttributeError, TypeError, ValueError) as error:
        # A wider table is far more likely to be items that fail for another reason.
        if is_frame(X) and X.shape[1] == 2 and (advice := text_pairs_advice(X)):
            raise ValueError(f"{error}\n{advice.strip()}") from error
        raise


def _is_table(vectorizer: Any, items: Any) -> bool:
    # With functions of the user's own, it may take a list of words for each item.
    steps = vectorizer.analyzer, vectorizer.preprocessor, vectorizer.tokenizer
    return is_frame(items) or (item_rank(items) == 1 and not any(map(callable, steps)))


def _repack(X: Any, items: Any, transformed: Any, pairs: Pairs | None) -> Any:
    # A text vectorizer reads a frame's column names as its documents.
    countable = pairs is not None or is_frame(items)
    if countable and count_items(transformed) != count_items(items):
        raise ValueError(
            f"The transformer gave {count_items(transformed)} rows for "
            f"{count_items(items)} items; it must give one for each. {_ONE_COLUMN}"
            + text_pairs_advice(X)
        )
    if pairs is None:
        return transformed
    was_stacked = not isinstance(X, Pairs) and item_rank(items) > 0
    if was_stacked and isinstance(transformed, np.ndarray) and transformed.ndim > 1:
        return transformed.reshape(len(pairs), 2, *transformed.shape[1:])
    repacked = with_items(pairs, transformed)
    if pairs._originals is None:
        repacked._originals = originals_of(items)
    if pairs._codes is None:
        repacked._codes = item_codes(items)
    return repacked
